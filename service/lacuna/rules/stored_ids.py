"""Short names for rules that stay the same however a rule is spelt."""

import json
from base64 import b32encode
from hashlib import blake2b

from lacuna_cypher import Argument, Rule, Variable

ID_LENGTH = 10
"""50 bits: among 100,000 rules, two share an id in about one KB of 200,000."""

_Condition = tuple[str, str, Argument, Argument]


def rule_id(rule: Rule) -> str:
    """The same for rules that differ only in their variables' names or in the order of their conditions.

    Ids are stored and users keep them, so what is hashed here must never change.
    """
    conditions: set[_Condition] = {("+", *atom) for atom in rule.body}
    conditions.update(("-", *atom) for atom in rule.negated)
    conditions.update(("!", "", *ends) for pair in rule.inequalities for ends in (pair, pair[::-1]))
    names = _name_arguments(rule, conditions)
    spelt = sorted(
        (kind, predicate, names[left], names[right]) for kind, predicate, left, right in conditions
    )
    text = json.dumps([rule.head.predicate, names[rule.head.subject], names[rule.head.object], spelt])
    return b32encode(blake2b(text.encode(), digest_size=10).digest())[:ID_LENGTH].decode().lower()


def _name_arguments(rule: Rule, conditions: set[_Condition]) -> dict[Argument, str]:
    """Numbers the inner variables one by one, each time the one that comes first by its surroundings."""
    ends = {end for _, _, left, right in conditions for end in (left, right)}.union(rule.head.arguments)
    names: dict[Argument, str] = {end: f"={end}" for end in ends if isinstance(end, str)}
    names.setdefault(rule.head.subject, "a")
    names.setdefault(rule.head.object, "b")
    inner = sorted((end for end in ends if end not in names), key=str)
    while inner:
        first = (
            inner[0] if len(inner) == 1 else min(inner, key=_colours(conditions, names, inner).__getitem__)
        )
        names[first] = str(len(inner))
        inner.remove(first)
    return names


def _colours(
    conditions: set[_Condition], names: dict[Argument, str], inner: list[Argument]
) -> dict[Argument, str]:
    """Colour refinement. Variables that it cannot tell apart are interchangeable, short of regular graphs."""
    colours = names | dict.fromkeys(inner, "?")
    for _ in inner:
        seen: dict[Argument, list[tuple[str, str, int, str]]] = {variable: [] for variable in inner}
        for kind, predicate, left, right in conditions:
            for place, (end, other) in enumerate([(left, right), (right, left)]):
                if isinstance(end, Variable) and end in seen:
                    seen[end].append((kind, predicate, place, "" if other == end else colours[other]))
        ranks = sorted(sorted(around) for around in seen.values())
        colours |= {variable: f"?{ranks.index(sorted(around))}" for variable, around in seen.items()}
        if len({colours[variable] for variable in inner}) == len(inner):
            break
    return colours
