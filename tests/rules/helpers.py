"""Reading rules against a KB that is in no database."""

from dataclasses import replace

from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import STANDARD_PREFIXES
from lacuna.rules.printing import print_rule
from lacuna.rules.reading import RuleReader

PREFIXES = {**STANDARD_PREFIXES, "ex": "http://example.org/"}
FACTS = [("Ann", predicate, "USA") for predicate in ("p", "q", "r", "livesIn")]


def read(*texts, file=None, facts=()):
    snapshot = Snapshot.from_triples([*FACTS, *facts])
    catalog = replace(snapshot.catalog, prefixes=PREFIXES)
    reader = RuleReader(catalog, set(snapshot.terms).intersection, max_atoms=12)
    return reader.read(texts, file, "rules.txt")


def printed(*texts, **options):
    return [print_rule(rule, PREFIXES) for rule in read(*texts, **options).rules]
