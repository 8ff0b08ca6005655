"""Answers a confidence request: reads the rules, counts them and estimates their confidence."""

from collections.abc import Sequence
from typing import NamedTuple

from lacuna.confidence.bases import Headliner, only_counts_apply
from lacuna.confidence.measures import ScoredRule, measure, propensity_warnings, with_bounds
from lacuna.confidence.models import ConfidenceReply, ConfidenceRequest, Propensity
from lacuna.confidence.recursion import find_recursive, recursive_in
from lacuna.confidence.rescoring import measure_on_snapshot
from lacuna.confidence.results import label_rules, results_of
from lacuna.confidence.stated.in_force import InForce, in_force_on
from lacuna.errors import LimitError
from lacuna.kb.catalog import Catalog
from lacuna.kb.store import StaleReadError, Store
from lacuna.profile.building import current_profile
from lacuna.progress import Progress, silent
from lacuna.rules.cypher_coverage import cover_rules
from lacuna.rules.reading import read_rules
from lacuna_cypher import Rule

RULE_FILE = "rule_file"
"""The `source` of a fault in the request's rule file."""

SNAPSHOT_RULES = 1000
"""From this many rules on, loading all facts costs less than planning their queries."""


class _Scores(NamedTuple):
    catalog: Catalog
    rules: list[ScoredRule]
    warnings: list[str]


def score_rules(store: Store, request: ConfidenceRequest, progress: Progress = silent) -> ConfidenceReply:
    """Every count and propensity in the reply comes from one revision of the KB."""
    read = read_rules(store, store.catalog(), request.rules, request.rule_file, RULE_FILE)
    in_bulk = len(read.rules) >= SNAPSHOT_RULES
    scorer = _score_on_snapshot if in_bulk else _score_in_cypher
    catalog, scored, warnings = scorer(store, read.rules, request.propensity, progress)
    labels = label_rules(store, scored)
    return ConfidenceReply(
        revision=catalog.revision,
        source="snapshot" if in_bulk else "cypher",
        results=results_of(scored, catalog, labels),
        skipped_empty=read.skipped_empty,
        warnings=[*read.warnings, *warnings],
        labels=labels,
    )


def _score_on_snapshot(
    store: Store, rules: Sequence[Rule], setting: Propensity | None, progress: Progress
) -> _Scores:
    in_force, measures = in_force_on(store, current_profile(store), setting), {}
    for number, outcome in measure_on_snapshot(
        in_force, rules, store.settings.query_timeout_seconds, progress
    ):
        if isinstance(outcome, LimitError):
            raise outcome
        measures[number] = outcome
    in_order = [measures[number] for number in range(len(rules))]
    return _headline(store, in_force, with_bounds(rules, in_order, recursive_in(in_force.profile, rules)))


def _score_in_cypher(
    store: Store, rules: Sequence[Rule], setting: Propensity | None, progress: Progress
) -> _Scores:
    if setting is None and only_counts_apply(store, {rule.head.predicate for rule in rules}):
        covered = cover_rules(store, rules, progress)
        measures = [measure(rule, each.coverage) for rule, each in zip(rules, covered.results, strict=True)]
        return _Scores(covered.catalog, with_bounds(rules, measures, find_recursive(store, rules)), [])

    def at_one_revision(catalog: Catalog) -> tuple[InForce, list[ScoredRule]]:
        # A faulty setting is refused here, before the long work.
        in_force = in_force_on(store, current_profile(store, catalog), setting)
        covered = cover_rules(store, rules, progress)
        if not catalog.same_facts(covered.catalog):
            raise StaleReadError
        measures = [
            measure(rule, each.coverage, in_force.of(rule.head.predicate))
            for rule, each in zip(rules, covered.results, strict=True)
        ]
        return in_force, with_bounds(rules, measures, recursive_in(in_force.profile, rules))

    return _headline(store, *store.read(at_one_revision))


def _headline(store: Store, in_force: InForce, rules: list[ScoredRule]) -> _Scores:
    scored = Headliner(store, in_force).headline(rules)
    return _Scores(in_force.profile.snapshot.catalog, scored, propensity_warnings(in_force, scored))
