"""One query for many bodies that are paths of two atoms, as most mined rules are.

Neo4j takes longer to plan such a body than to run it. This query is planned once: it lists each term's
neighbours by predicate and direction, and pairs up the lists that some body asks for.
"""

from collections.abc import Sequence
from typing import Any

from lacuna_cypher.compiler import Schema
from lacuna_cypher.named import query
from lacuna_cypher.rule import Atom, Rule, Variable

_A, _B, _MIDDLE = map(Variable, "abc")


def is_short_path(rule: Rule) -> bool:
    """Whether a canonical rule joins `?a` to `?b` through `?c`, in any directions, and asks nothing else."""
    ends = {frozenset(atom.arguments) for atom in rule.body}
    return (
        rule.head.arguments == (_A, _B)
        and len(rule.body) == 2
        and ends == {frozenset((_A, _MIDDLE)), frozenset((_B, _MIDDLE))}
        and not (rule.negated or rule.inequalities)
    )


def compile_paths(rules: Sequence[Rule], schema: Schema, max_paths: int) -> tuple[str, dict[str, Any]]:
    """The text and parameters of a query for canonical rules that pass `is_short_path`.

    A row has the positions in `rules` of those with one body, and its distinct pairs as `a * 2**32 + b`. The
    list is empty if the body has more than `max_paths` paths. A body without any has no row.
    """

    def leg(atom: Atom) -> str:
        return schema.type_name(atom.predicate) + (">" if atom.subject == _MIDDLE else "<")

    bodies: dict[str, list[int]] = {}
    for number, rule in enumerate(rules):
        to_a, to_b = sorted(rule.body, key=lambda atom: _B in atom.arguments)
        bodies.setdefault(leg(to_a) + leg(to_b), []).append(number)
    legs = sorted({leg(atom) for rule in rules for atom in rule.body})
    text = query("rules.short_paths")
    for placeholder, direction in (("OUTWARD", ">"), ("INWARD", "<")):
        # A pattern needs a type. Lists that no body asks for are dropped later.
        types = [each[:-1] for each in legs if each.endswith(direction)] or [legs[0][:-1]]
        text = text.replace(f"[fact:<{placeholder}>]", f"[fact:{'|'.join(types)}]")
    return text, {"bodies": bodies, "max_paths": max_paths}
