"""Writes a rule in the printed form."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from lacuna.kb.terms import expand, is_literal, resource_name, shorten
from lacuna_cypher import Argument, Atom, Rule, Variable
from lacuna_cypher.rule import variables_of

_ANONYMOUS = re.compile(r"_\d+")  # The names that the parser gives to each `?_`.
_PLAIN = re.compile(r"(?!(?i:not)$)[\w:][\w:./#%&+~@'-]*")
_UNSAFE = "\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"  # These break or reorder a line.
_ESCAPED_IN_NAME = re.compile(f"[>{_UNSAFE}]")
_ESCAPED_IN_LITERAL = re.compile(f"[{_UNSAFE}]")


def print_rule(rule: Rule, prefixes: Mapping[str, str]) -> str:
    """One line that parses back to `rule`. IRIs are shortened where a prefix fits.

    >>> a, b = Variable("a"), Variable("b")
    >>> print_rule(Rule(Atom("livesIn", a, "New York"), (Atom("knows", a, b),)), {})
    'livesIn(?a, <New York>) :- knows(?a, ?b)'
    """
    bound = variables_of((rule.head, *rule.body))
    all_different = len(rule.inequalities) > 1 and rule == replace(rule, inequalities=()).all_different()
    spelled_out = () if all_different else rule.inequalities
    uses = Counter(end for parts in (rule.atoms, spelled_out) for part in parts for end in part.arguments)

    def argument(value: Argument) -> str:
        if isinstance(value, Variable):
            was_anonymous = uses[value] == 1 and _ANONYMOUS.fullmatch(value.name)
            return "?_" if was_anonymous or value not in bound else str(value)
        return print_term(value, prefixes)

    def atom(value: Atom) -> str:
        return f"{argument(value.predicate)}({argument(value.subject)}, {argument(value.object)})"

    if all_different:
        inequalities = ["all different"]
    else:
        inequalities = [f"{argument(left)} != {argument(right)}" for left, right in rule.inequalities]
    conditions = [*map(atom, rule.body), *inequalities, *(f"not {atom(each)}" for each in rule.negated)]
    return f"{atom(rule.head)} :- {', '.join(conditions)}"


def print_term(term: str, prefixes: Mapping[str, str]) -> str:
    """A predicate or a constant as a rule spells it."""
    if is_literal(term):
        value, quote, suffix = term.rpartition('"')
        return _ESCAPED_IN_LITERAL.sub(lambda match: f"\\u{ord(match[0]):04X}", value) + quote + suffix
    short = shorten(term, prefixes)
    if _PLAIN.fullmatch(short) and "//" not in short and expand(short, prefixes) == term:
        return short
    return f"<{_ESCAPED_IN_NAME.sub(_escape, resource_name(term))}>"


def _escape(match: re.Match[str]) -> str:
    return ">>" if match[0] == ">" else f">{{{ord(match[0]):x}}}"
