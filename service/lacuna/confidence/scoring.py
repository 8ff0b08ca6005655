"""Answers a confidence request: reads the rules, counts them in Neo4j and estimates their confidence."""

from collections.abc import Sequence
from dataclasses import replace

from lacuna.confidence import mechanisms
from lacuna.confidence.estimators import estimate, head_coverage, pca_body_size, pca_side
from lacuna.confidence.headline import headline
from lacuna.confidence.mechanisms import Mechanism, some_of
from lacuna.confidence.models import ConfidenceReply, ConfidenceRequest, Propensity, RuleResult
from lacuna.confidence.propensities import Propensities
from lacuna.confidence.recursion import find_recursive
from lacuna.kb.catalog import Catalog
from lacuna.kb.store import StaleReadError, Store
from lacuna.kb.terms import resource, shorten
from lacuna.model import Labels
from lacuna.profile.building import current_profile
from lacuna.profile.labels import labels_of
from lacuna.profile.naming import plain_name
from lacuna.progress import Progress, silent
from lacuna.rules.cypher_coverage import Covered, cover_rules
from lacuna.rules.printing import print_rule
from lacuna.rules.reading import read_rules
from lacuna_cypher import Argument, Atom, Rule

RULE_FILE = "rule_file"
"""The `source` of a fault in the request's rule file."""


def score_rules(store: Store, request: ConfidenceRequest, progress: Progress = silent) -> ConfidenceReply:
    """Every count and propensity in the reply comes from one revision of the KB."""
    read = read_rules(store, store.catalog(), request.rules, request.rule_file, RULE_FILE)
    covered, mechanism = _count(store, read.rules, request.propensity, progress)
    terms = {term for rule in read.rules for term in (rule.head.predicate, *rule.predicates, *rule.constants)}
    labels = labels_of(store, sorted(terms))
    results, warnings = _score(read.rules, find_recursive(store, read.rules), covered, mechanism, labels)
    return ConfidenceReply(
        revision=covered.catalog.revision,
        source="cypher",
        results=results,
        skipped_empty=read.skipped_empty,
        warnings=[*read.warnings, *warnings],
        labels=labels,
    )


def _count(
    store: Store, rules: Sequence[Rule], setting: Propensity | None, progress: Progress
) -> tuple[Covered, Mechanism | None]:
    if setting is None:
        return cover_rules(store, rules, progress), None
    if setting.kind not in ("group", "popularity"):
        _mechanism(store, store.catalog(), setting)  # A faulty setting is refused before the long work.
        covered = cover_rules(store, rules, progress)
        return covered, _mechanism(store, covered.catalog, setting)

    def at_one_revision(catalog: Catalog) -> tuple[Covered, Mechanism]:
        mechanism = _mechanism(store, catalog, setting)
        covered = cover_rules(store, rules, progress)
        _require_revision(catalog, covered.catalog)
        return covered, mechanism

    return store.read(at_one_revision)


def _mechanism(store: Store, catalog: Catalog, setting: Propensity) -> Mechanism:
    match setting.kind:
        case "constant":
            return mechanisms.constant(setting)
        case "per_predicate":
            return mechanisms.per_predicate(setting, catalog)
        case "group":
            return mechanisms.group(setting, current_profile(store, catalog))
        case "popularity":
            return mechanisms.popularity(setting, current_profile(store, catalog))
        case "table":
            found = store.find_terms(catalog, mechanisms.table_terms(setting))
            return mechanisms.table(setting, {text: term.id for text, term in found.items()})


def _require_revision(expected: Catalog, actual: Catalog) -> None:
    if not expected.same_facts(actual):
        raise StaleReadError


def _score(
    rules: Sequence[Rule],
    recursion: Sequence[bool],
    covered: Covered,
    mechanism: Mechanism | None,
    labels: Labels,
) -> tuple[list[RuleResult], list[str]]:
    prefixes = covered.catalog.prefixes
    by_head: dict[str, Propensities | None] = {}
    contradicted: dict[str, None] = {}
    results = []
    for rule, recursive, counted in zip(rules, recursion, covered.results, strict=True):
        head, coverage = rule.head.predicate, counted.coverage
        if mechanism and head not in by_head:
            by_head[head] = mechanism.propensities(head, coverage.head)
        best = headline(coverage, None if recursive else by_head.get(head))
        if best.contradicted:
            contradicted[shorten(head, prefixes)] = None
        side, labelled = pca_side(coverage.head, rule.head), _with_labels(rule, labels)
        results.append(
            RuleResult(
                rule=print_rule(rule, prefixes),
                labelled_rule=None if labelled == rule else print_rule(labelled, prefixes),
                head=head,
                predictions=coverage.predictions,
                support=coverage.support,
                head_coverage=head_coverage(coverage),
                pca_side=side,
                pca_body_size=pca_body_size(coverage, side),
                recursive=recursive,
                estimates=estimate(coverage, by_head.get(head), rule.head),
                confidence=best.confidence,
                cypher=counted.cypher,
                cypher_parameters=counted.parameters,
            )
        )
    undescribed = [shorten(head, prefixes) for head, found in by_head.items() if found is None]
    return results, _warnings(mechanism, undescribed, list(contradicted)) if mechanism else []


def _with_labels(rule: Rule, labels: Labels) -> Rule:
    def name(term: str) -> str:
        return term if labels.get(term) in (None, plain_name(term)) else resource(labels[term])

    def argument(old: Argument) -> Argument:
        return name(old) if isinstance(old, str) else old

    def atom(old: Atom) -> Atom:
        return old._replace(predicate=name(old.predicate))

    body, negated = tuple(map(atom, rule.body)), tuple(map(atom, rule.negated))
    return replace(rule, head=atom(rule.head), body=body, negated=negated).map(argument)


def _warnings(mechanism: Mechanism, undescribed: list[str], contradicted: list[str]) -> list[str]:
    warnings = list(mechanism.warnings)
    if undescribed:
        warnings.append(
            f"Rules for {some_of(undescribed)} have no propensity, so they keep the basis bounds. "
            + mechanism.undescribed
        )
    if contradicted:
        warnings.append(
            f"The propensity looks too low for {some_of(contradicted)}: the KB records more of a rule's "
            "predictions than it would if all that could be true were. Such estimates are likely too high."
        )
    return warnings
