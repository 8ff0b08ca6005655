"""Answers a confidence request: reads the rules, counts them and estimates their confidence."""

from collections.abc import Sequence
from typing import NamedTuple

from lacuna.confidence.measures import Measurer, ScoredRule, propensity_warnings, score
from lacuna.confidence.mechanisms import Mechanism, mechanism_for, reads_other_facts
from lacuna.confidence.models import ConfidenceReply, ConfidenceRequest, Propensity
from lacuna.confidence.recursion import find_recursive, recursive_in
from lacuna.confidence.rescoring import measure_on_snapshot, mechanism_in
from lacuna.confidence.results import label_rules, results_of
from lacuna.errors import LimitError
from lacuna.kb.catalog import Catalog
from lacuna.kb.store import StaleReadError, Store
from lacuna.profile.building import current_profile
from lacuna.progress import Progress, silent
from lacuna.rules.cypher_coverage import Covered, cover_rules
from lacuna.rules.reading import read_rules
from lacuna_cypher import Rule

RULE_FILE = "rule_file"
"""The `source` of a fault in the request's rule file."""

SNAPSHOT_RULES = 1000
"""From this many rules on, loading all facts costs less than planning their queries."""


class _Scores(NamedTuple):
    catalog: Catalog
    rules: list[ScoredRule]
    mechanism: Mechanism | None


def score_rules(store: Store, request: ConfidenceRequest, progress: Progress = silent) -> ConfidenceReply:
    """Every count and propensity in the reply comes from one revision of the KB."""
    read = read_rules(store, store.catalog(), request.rules, request.rule_file, RULE_FILE)
    in_bulk = len(read.rules) >= SNAPSHOT_RULES
    scorer = _score_on_snapshot if in_bulk else _score_in_cypher
    catalog, scored, mechanism = scorer(store, read.rules, request.propensity, progress)
    labels = label_rules(store, scored)
    return ConfidenceReply(
        revision=catalog.revision,
        source="snapshot" if in_bulk else "cypher",
        results=results_of(scored, catalog, labels),
        skipped_empty=read.skipped_empty,
        warnings=[*read.warnings, *propensity_warnings(mechanism, scored, catalog)],
        labels=labels,
    )


def _score_on_snapshot(
    store: Store, rules: Sequence[Rule], setting: Propensity | None, progress: Progress
) -> _Scores:
    profile = current_profile(store)
    mechanism, measures = mechanism_in(profile, setting), {}
    seconds = store.settings.query_timeout_seconds
    for number, outcome in measure_on_snapshot(profile.snapshot, rules, mechanism, seconds, progress):
        if isinstance(outcome, LimitError):
            raise outcome
        measures[number] = outcome
    scored = score(rules, [measures[n] for n in range(len(rules))], recursive_in(profile, rules))
    return _Scores(profile.snapshot.catalog, scored, mechanism)


def _score_in_cypher(
    store: Store, rules: Sequence[Rule], setting: Propensity | None, progress: Progress
) -> _Scores:
    covered, mechanism = _count(store, rules, setting, progress)
    measure = Measurer(mechanism).measure
    measures = [measure(rule, each.coverage) for rule, each in zip(rules, covered.results, strict=True)]
    return _Scores(covered.catalog, score(rules, measures, find_recursive(store, rules)), mechanism)


def _count(
    store: Store, rules: Sequence[Rule], setting: Propensity | None, progress: Progress
) -> tuple[Covered, Mechanism | None]:
    if setting is None:
        return cover_rules(store, rules, progress), None
    if not reads_other_facts(setting):
        _mechanism(store, store.catalog(), setting)  # A faulty setting is refused before the long work.
        covered = cover_rules(store, rules, progress)
        return covered, _mechanism(store, covered.catalog, setting)

    def at_one_revision(catalog: Catalog) -> tuple[Covered, Mechanism]:
        mechanism = _mechanism(store, catalog, setting)
        covered = cover_rules(store, rules, progress)
        if not catalog.same_facts(covered.catalog):
            raise StaleReadError
        return covered, mechanism

    return store.read(at_one_revision)


def _mechanism(store: Store, catalog: Catalog, setting: Propensity) -> Mechanism:
    def find_terms(texts: list[str]) -> dict[str, int]:
        return {text: term.id for text, term in store.find_terms(catalog, texts).items()}

    return mechanism_for(setting, catalog, lambda: current_profile(store, catalog), find_terms)
