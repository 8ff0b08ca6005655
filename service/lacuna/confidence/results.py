"""Scored rules as replies show them."""

from collections.abc import Iterable, Sequence

from lacuna.confidence.measures import ScoredRule
from lacuna.confidence.models import RuleResult
from lacuna.kb.catalog import Catalog
from lacuna.kb.store import Store
from lacuna.model import Labels
from lacuna.profile.labels import labels_of
from lacuna.rules.bindings import schema_of
from lacuna.rules.cypher_coverage import cypher_of
from lacuna.rules.printing import print_rule
from lacuna.rules.wording import describe_rule, with_labels


def label_rules(store: Store, rules: Sequence[ScoredRule], more: Iterable[str] = ()) -> Labels:
    """The labels of the terms in these rules, and of some more."""
    parts = {part for each in rules for atom in each.rule.atoms for part in atom}
    parts.update(end for each in rules for pair in each.rule.inequalities for end in pair)
    return labels_of(store, sorted({part for part in parts if isinstance(part, str)}.union(more)))


def results_of(rules: Sequence[ScoredRule], catalog: Catalog, labels: Labels) -> list[RuleResult]:
    schema, results = schema_of(catalog), []
    for id, rule, origin, measures, recursive, confidence in rules:
        labelled = with_labels(rule, labels)
        has_tables = all(predicate in catalog.by_term for predicate in rule.predicates)
        cypher, parameters = cypher_of(rule, schema, measures.predictions) if has_tables else (None, {})
        results.append(
            RuleResult(
                id=id,
                origin=origin,
                rule=print_rule(rule, catalog.prefixes),
                text=describe_rule(rule, labels, catalog.prefixes),
                labelled_rule=None if labelled == rule else print_rule(labelled, catalog.prefixes),
                head=rule.head.predicate,
                predictions=measures.predictions,
                support=measures.support,
                head_coverage=measures.head_coverage,
                pca_side=measures.pca_side,
                pca_body_size=measures.pca_body_size,
                recursive=recursive,
                propensity_source=measures.propensity_source,
                estimates=measures.estimates,
                confidence=confidence,
                cypher=cypher,
                cypher_parameters=parameters,
            )
        )
    return results
