"""Rules for people to read: with labels for their terms, and in plain words."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from lacuna.kb.terms import RDF_TYPE, STANDARD_PREFIXES, resource, shorten
from lacuna.model import Labels
from lacuna.profile.naming import plain_name
from lacuna_cypher import Argument, Atom, Rule
from lacuna_cypher.rule import variables_of

_IDENTIFIER = re.compile(r"[a-z]+(?:[A-Z][a-z]+)+|_?[a-z]+(?:_[a-z]+)+")
_VERB = re.compile(r"^[a-z]+(?:[^isu]s|ed)\b|^(?:is|won)\b| (?:of|in|to|by|at|for|with|from|on|as)$")


def describe_rule(rule: Rule, labels: Labels, prefixes: Mapping[str, str] = STANDARD_PREFIXES) -> str:
    """One sentence. Variables are capitals, and every name is quoted, since it may be a noun or a verb.

    If A “married to” C and C has “residence” B, then A has “residence” B.

    A name that two of the rule's terms share is followed by the term, in brackets.
    """
    bound = variables_of((rule.head, *rule.body))
    links = {atom.predicate: link_of(atom.predicate, labels.get(atom.predicate)) for atom in rule.atoms}
    names = {term: f"“{labels.get(term) or plain_name(term)}”" for term in rule.constants}
    for words in (links, names):
        words.update({term: f"{words[term]} [{shorten(term, prefixes)}]" for term in _namesakes(words)})

    def name(end: Argument) -> str:
        if isinstance(end, str):
            return names[end]
        if end not in bound:
            return "anything"
        if end.name.startswith("_"):
            return "something" if sum(atom.arguments.count(end) for atom in rule.atoms) == 1 else str(end)
        # Capitals must not make one of two variables.
        clash = sum(other.name.upper() == end.name.upper() for other in bound) > 1
        return str(end) if clash else end.name.upper()

    def clause(atom: Atom) -> str:
        return f"{name(atom.subject)} {links[atom.predicate]} {name(atom.object)}"

    conditions = list(map(clause, rule.body))
    if len(rule.inequalities) > 1 and rule == replace(rule, inequalities=()).all_different():
        conditions.append("all of these differ")
    else:
        conditions += [f"{name(left)} is not {name(right)}" for left, right in rule.inequalities]
    conditions += [f"it is not recorded that {clause(atom)}" for atom in rule.negated]
    listed = " and ".join(filter(None, [", ".join(conditions[:-1]), conditions[-1]]))
    return f"If {listed}, then {clause(rule.head)}."


def with_labels(rule: Rule, labels: Labels) -> Rule:
    """The rule with labels in place of its terms, where they say more and do not make one of two terms."""
    if not labels:
        return rule
    predicates, constants = (
        {term: _shown(term, labels.get(term)) for term in terms}
        for terms in ((rule.head.predicate, *rule.predicates), rule.constants)
    )
    for shown in (predicates, constants):
        shown.update({term: term for term in _namesakes(shown)})

    def atom(old: Atom) -> Atom:
        return old._replace(predicate=predicates[old.predicate])

    body, negated = tuple(map(atom, rule.body)), tuple(map(atom, rule.negated))
    labelled = Rule(atom(rule.head), body, negated, rule.inequalities)
    return labelled.map(lambda old: constants[old] if isinstance(old, str) else old)


def _namesakes(names: Mapping[str, str]) -> list[str]:
    """The terms that share their name with another."""
    if len(set(names.values())) == len(names):
        return []
    uses = Counter(names.values())
    return [term for term, name in names.items() if uses[name] > 1]


@lru_cache(4096)
def _shown(term: str, label: str | None) -> str:
    return term if label is None or label == plain_name(term) else resource(label)


@lru_cache(4096)
def link_of(predicate: str, label: str | None) -> str:
    """What stands between a subject and an object."""
    if predicate == RDF_TYPE:
        return "is of the class"
    words = label or plain_name(predicate)
    if _IDENTIFIER.fullmatch(words):
        words = re.sub(r"_|(?=[A-Z])", " ", words).strip().lower()
    return f"“{words}”" if _VERB.search(words) else f"has “{words}”"
