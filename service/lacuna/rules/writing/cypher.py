"""Writes each rule as a Cypher statement that lists its predictions in Lacuna's database."""

import re
from collections.abc import Sequence
from typing import IO

from lacuna.kb.catalog import Catalog
from lacuna.rules.bindings import schema_of
from lacuna.rules.writing.counted import CountedRule, WrittenRules
from lacuna.rules.writing.spelling import InexpressibleError, comment, spell_each, write_lines
from lacuna_cypher import Argument, Atom, Rule, Schema, Variable
from lacuna_cypher.rule import variables_of

# A `u` after a backslash is escaped too, since Unicode escapes are expanded before strings are read.
_NEEDS_ESCAPE = re.compile(r"[\\'\0-\x1f\x7f-\x9f\u2028\u2029]|(?<=\\)u")


def write_cypher(results: Sequence[CountedRule], stream: IO[bytes], catalog: Catalog) -> WrittenRules:
    schema = schema_of(catalog)

    def statement(result: CountedRule) -> str:
        return f"// {comment(result, catalog)}\n{_query(result.rule.canonical(), schema)};\n"

    statements, report = spell_each(results, statement, "Cypher", catalog)
    write_lines(statements.values(), stream)
    return report


def _query(rule: Rule, schema: Schema) -> str:
    """Each atom has its own `MATCH`, so that one fact may serve two atoms."""
    if not schema.tables.keys() >= set(rule.predicates):
        raise InexpressibleError("a body predicate without facts")
    bound = variables_of(rule.body)

    def node(argument: Argument) -> str:
        if isinstance(argument, Variable):
            return argument.name if argument in bound else ""
        label, key, value = schema.node(argument)
        return f":{label} {{{key}: {_quote(value)}}}"

    def pattern(atom: Atom) -> str:
        return f"({node(atom.subject)})-[:{schema.type_name(atom.predicate)}]->({node(atom.object)})"

    tests = [
        *(_differ(left, right) for left, right in rule.inequalities),
        *(f"NOT EXISTS {{ {pattern(atom)} }}" for atom in rule.negated),
    ]
    predicate, subject, object_ = map(_term, rule.head)
    return "\n".join(
        [
            *(f"MATCH {pattern(atom)}" for atom in rule.body),
            *([f"WHERE {' AND '.join(tests)}"] if tests else []),
            f"RETURN DISTINCT {subject} AS subject, {predicate} AS predicate, {object_} AS object",
        ]
    )


def _differ(left: Argument, right: Argument) -> str:
    if isinstance(left, Variable) and isinstance(right, Variable):
        return f"{left.name} <> {right.name}"
    return f"{_term(left)} <> {_term(right)}"  # A constant may have no node.


def _term(argument: Argument) -> str:
    if isinstance(argument, Variable):
        return f"coalesce({argument.name}.uri, {argument.name}.term)"
    return _quote(argument)


def _quote(text: str) -> str:
    """A string literal. Users' text enters a statement in no other way."""

    def escape(match: re.Match[str]) -> str:
        return f"\\{match[0]}" if match[0] in "\\'" else f"\\u{ord(match[0]):04X}"

    return f"'{_NEEDS_ESCAPE.sub(escape, text)}'"
