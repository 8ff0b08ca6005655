"""Writes all rules as one SPARQL CONSTRUCT query, which gives their predictions over the KB's RDF export."""

import re
from collections.abc import Sequence
from textwrap import indent
from typing import IO

from lacuna.exchange.names import iri_for_term
from lacuna.kb.catalog import Catalog
from lacuna.kb.terms import as_literal, is_blank, is_literal, resource
from lacuna.rules.writing.counted import CountedRule, WrittenRules
from lacuna.rules.writing.spelling import InexpressibleError, comment, spell_each, write_lines
from lacuna_cypher import Argument, Atom, Rule, Variable

_UNION_WIDTH = 20
"""Engines recurse once for each branch of a union, so a long one is written as a tree."""

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# A `u` after a backslash is escaped too, since Unicode escapes are expanded before strings are read.
_NEEDS_ESCAPE = re.compile(r'[\\"\0-\x1f\x7f-\x9f\u2028\u2029]|(?<=\\)[uU]')


def write_sparql(results: Sequence[CountedRule], stream: IO[bytes], catalog: Catalog) -> WrittenRules:
    def branch(result: CountedRule) -> str:
        return _group("\n".join([f"# {comment(result, catalog)}", *_patterns(result.rule.canonical())]))

    branches, report = spell_each(results, branch, "SPARQL", catalog)
    lines = [
        "CONSTRUCT { ?subject ?predicate ?object }",
        f"WHERE {_union(list(branches.values()))}",
    ]
    write_lines(lines, stream)
    return report


def _patterns(rule: Rule) -> list[str]:
    predicate, subject, object_ = rule.head
    if isinstance(subject, str) and is_literal(subject):
        raise InexpressibleError("a literal as the subject of a prediction")
    return [
        *(f"{_triple(atom)} ." for atom in rule.body),
        # The operator != compares values, and so takes 1 and 01 for the same.
        *(f"FILTER (!sameTerm({_term(left)}, {_term(right)}))" for left, right in rule.inequalities),
        *(f"FILTER NOT EXISTS {{ {_triple(atom)} }}" for atom in rule.negated),
        f"BIND ({_term(subject)} AS ?subject) BIND ({_term(predicate)} AS ?predicate) "
        f"BIND ({_term(object_)} AS ?object)",
    ]


def _union(groups: list[str]) -> str:
    if len(groups) <= _UNION_WIDTH:
        return _group("\nUNION\n".join(groups))
    return _union([_union(groups[at : at + _UNION_WIDTH]) for at in range(0, len(groups), _UNION_WIDTH)])


def _group(text: str) -> str:
    return f"{{\n{indent(text, '  ')}\n}}"


def _triple(atom: Atom) -> str:
    return f"{_term(atom.subject)} {_term(atom.predicate)} {_term(atom.object)}"


def _term(argument: Argument) -> str:
    """Users' text enters a pattern in no other way."""
    if isinstance(argument, Variable):
        return str(argument)
    if is_blank(argument):
        raise InexpressibleError("a blank node as a constant")
    if not (parts := as_literal(argument)):
        return f"<{iri_for_term(argument)}>"
    value, datatype, language = parts
    if language and "--" in language:
        raise InexpressibleError("a literal's text direction")
    text = _NEEDS_ESCAPE.sub(lambda match: _ESCAPES.get(match[0], f"\\U{ord(match[0]):08X}"), value)
    suffix = f"@{language}" if language else f"^^<{iri_for_term(resource(datatype))}>" if datatype else ""
    return f'"{text}"{suffix}'
