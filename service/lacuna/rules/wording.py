"""Rules for people to read: with labels for their terms, and in plain words."""

import re
from dataclasses import replace
from functools import lru_cache

from lacuna.kb.terms import RDF_TYPE, resource
from lacuna.model import Labels
from lacuna.profile.naming import plain_name
from lacuna_cypher import Argument, Atom, Rule
from lacuna_cypher.rule import variables_of

_IDENTIFIER = re.compile(r"[a-z]+(?:[A-Z][a-z]+)+|_?[a-z]+(?:_[a-z]+)+")
_VERB = re.compile(r"^[a-z]+(?:[^isu]s|ed)\b|^(?:is|won)\b| (?:of|in|to|by|at|for|with|from|on|as)$")


def describe_rule(rule: Rule, labels: Labels) -> str:
    """One sentence. Variables are capitals, and every name is quoted, since it may be a noun or a verb.

    If A “married to” C and C has “residence” B, then A has “residence” B.
    """
    bound = variables_of((rule.head, *rule.body))

    def name(end: Argument) -> str:
        if isinstance(end, str):
            return f"“{labels.get(end) or plain_name(end)}”"
        if end not in bound:
            return "anything"
        if end.name.startswith("_"):
            return "something" if sum(atom.arguments.count(end) for atom in rule.atoms) == 1 else str(end)
        # Capitals must not make one of two variables.
        clash = sum(other.name.upper() == end.name.upper() for other in bound) > 1
        return str(end) if clash else end.name.upper()

    def clause(atom: Atom) -> str:
        link = _link(atom.predicate, labels.get(atom.predicate))
        return f"{name(atom.subject)} {link} {name(atom.object)}"

    conditions = list(map(clause, rule.body))
    if len(rule.inequalities) > 1 and rule == replace(rule, inequalities=()).all_different():
        conditions.append("all of these differ")
    else:
        conditions += [f"{name(left)} is not {name(right)}" for left, right in rule.inequalities]
    conditions += [f"it is not recorded that {clause(atom)}" for atom in rule.negated]
    listed = " and ".join(filter(None, [", ".join(conditions[:-1]), conditions[-1]]))
    return f"If {listed}, then {clause(rule.head)}."


def with_labels(rule: Rule, labels: Labels) -> Rule:
    """The rule with labels in place of its terms, where they say more than the terms do."""

    def argument(old: Argument) -> Argument:
        return _shown(old, labels.get(old)) if isinstance(old, str) else old

    def atom(old: Atom) -> Atom:
        return old._replace(predicate=_shown(old.predicate, labels.get(old.predicate)))

    if not labels:
        return rule
    body, negated = tuple(map(atom, rule.body)), tuple(map(atom, rule.negated))
    return Rule(atom(rule.head), body, negated, rule.inequalities).map(argument)


@lru_cache(4096)
def _shown(term: str, label: str | None) -> str:
    return term if label is None or label == plain_name(term) else resource(label)


@lru_cache(4096)
def _link(predicate: str, label: str | None) -> str:
    """What stands between a subject and an object."""
    if predicate == RDF_TYPE:
        return "is of the class"
    words = label or plain_name(predicate)
    if _IDENTIFIER.fullmatch(words):
        words = re.sub(r"_|(?=[A-Z])", " ", words).strip().lower()
    return f"“{words}”" if _VERB.search(words) else f"has “{words}”"
