"""Rules, and their translation to Cypher. Nothing here talks to a database."""

from lacuna_cypher.rule import Argument, Atom, Inequality, Rule, Variable

__all__ = ["Argument", "Atom", "Inequality", "Rule", "Variable"]
