"""Rules, and their translation to Cypher. Nothing here talks to a database."""

from lacuna_cypher.compiler import Node, Query, Schema, Table, compile_rule, compile_small
from lacuna_cypher.rule import Argument, Atom, Inequality, Rule, Variable

__all__ = [
    "Argument",
    "Atom",
    "Inequality",
    "Node",
    "Query",
    "Rule",
    "Schema",
    "Table",
    "Variable",
    "compile_rule",
    "compile_small",
]
