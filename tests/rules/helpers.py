"""Reading and writing rules against a KB that is in no database."""

from dataclasses import replace
from io import BytesIO

from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import STANDARD_PREFIXES, literal, resource
from lacuna.rules.printing import print_rule
from lacuna.rules.reading import RuleReader
from lacuna.rules.writing import CountedRule, write_rules
from lacuna_cypher import Atom, Rule, Variable

PREFIXES = {**STANDARD_PREFIXES, "ex": "http://example.org/"}
FACTS = [("Ann", predicate, "USA") for predicate in ("p", "q", "r", "livesIn")]

_TEXTS = [
    *("New York", "a,_b_(c)", "two  blanks ", "#1", "=1+1", "?a", "X", "a => b", "c :- d", "e) <= f(g"),
    *(
        "'}) DETACH DELETE a //",
        '" } #',
        "back\\",
        "\\u0027 \\u000A \\U00000022",
        "a\n\tb;\r\x1b\u2028",
        "😀",
    ),
]
_NAMES = list(map(resource, _TEXTS))
_TERMS = [*_NAMES, *map(literal, _TEXTS)]
_A, _B = Variable("a"), Variable("b")
HOSTILE_FACTS = [
    *((f"s{n % 3}", "p", term) for n, term in enumerate(_TERMS)),
    *((name, name, "s0") for name in _NAMES),
]
HOSTILE_RULES = [
    *(Rule(Atom("p", _A, term), (Atom("p", _A, term),)) for term in _TERMS),
    *(Rule(Atom(name, name, _B), (Atom(name, name, _B),)).all_different() for name in _NAMES),
]


def read(*texts, file=None, facts=()):
    snapshot = Snapshot.from_triples([*FACTS, *facts])
    catalog = replace(snapshot.catalog, prefixes=PREFIXES)
    reader = RuleReader(catalog, set(snapshot.terms).intersection, max_atoms=12)
    return reader.read(texts, file, "rules.txt")


def printed(*texts, **options):
    return [print_rule(rule, PREFIXES) for rule in read(*texts, **options).rules]


def export(rules, format, catalog, **options):
    """The text and the report, with the same counts for every rule."""
    counted = [CountedRule(rule, 3, 4, 3, "subject", 0.5, 0.8125, {"words": "=words"}) for rule in rules]
    report = write_rules(counted, stream := BytesIO(), format, catalog, **options)
    return stream.getvalue().decode(), report
