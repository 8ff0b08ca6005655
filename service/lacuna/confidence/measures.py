"""From coverage to numbers: first each rule by itself, and then the rules of a head together."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lacuna.confidence.estimators import estimate, head_coverage, pca_body_size, pca_side
from lacuna.confidence.headline import headline
from lacuna.confidence.mechanisms import Mechanism, some_of
from lacuna.confidence.models import Confidence, Estimates, SideName
from lacuna.confidence.propensities import Propensities
from lacuna.kb.catalog import Catalog
from lacuna.kb.terms import shorten
from lacuna.model import Model
from lacuna.rules.coverage import Coverage
from lacuna.rules.stored import Origin, StoredRule
from lacuna.rules.stored_ids import rule_id
from lacuna_cypher import Rule


class Measures(Model):
    """All that follows from one rule's coverage and propensities. It is small, so it can be cached."""

    predictions: int
    support: int
    head_coverage: float | None
    pca_side: SideName
    pca_body_size: int
    estimates: Estimates
    bounds: Confidence
    weighted: Confidence | None = None
    """The headline under the propensities, if the head has any."""
    contradicted: bool = False


class ScoredRule(NamedTuple):
    id: str
    rule: Rule
    origin: Origin | None
    measures: Measures
    recursive: bool
    confidence: Confidence


class Measurer:
    """Measures rules of one revision. It works out the propensities of each head once."""

    def __init__(self, mechanism: Mechanism | None) -> None:
        self._mechanism = mechanism
        self._by_head: dict[str, Propensities | None] = {}

    def measure(self, rule: Rule, coverage: Coverage) -> Measures:
        head, side = rule.head.predicate, pca_side(coverage.head, rule.head)
        if self._mechanism and head not in self._by_head:
            self._by_head[head] = self._mechanism.propensities(head, coverage.head)
        propensities = self._by_head.get(head)
        weighted = headline(coverage, propensities) if propensities else None
        return Measures(
            predictions=coverage.predictions,
            support=coverage.support,
            head_coverage=head_coverage(coverage),
            pca_side=side,
            pca_body_size=pca_body_size(coverage, side),
            estimates=estimate(coverage, propensities, rule.head),
            bounds=headline(coverage).confidence,
            weighted=weighted.confidence if weighted else None,
            contradicted=bool(weighted and weighted.contradicted),
        )


def score(
    rules: Sequence[Rule | StoredRule], measures: Sequence[Measures], recursion: Sequence[bool]
) -> list[ScoredRule]:
    """Give each rule its headline. The order is kept."""
    named = [(rule_id(each), each, None) if isinstance(each, Rule) else each for each in rules]
    by_head: dict[str, list[int]] = {}
    for number, (_, rule, _) in enumerate(named):
        by_head.setdefault(rule.head.predicate, []).append(number)
    confidences: dict[int, Confidence] = {}
    for numbers in by_head.values():
        found = headlines_of_head([measures[n] for n in numbers], [recursion[n] for n in numbers])
        confidences.update(zip(numbers, found, strict=True))
    return [
        ScoredRule(id, rule, origin, measures[n], recursion[n], confidences[n])
        for n, (id, rule, origin) in enumerate(named)
    ]


def headlines_of_head(measures: Sequence[Measures], recursion: Sequence[bool]) -> list[Confidence]:
    """The headline of each rule of one head predicate. No other code chooses a basis.

    Propensities go before bounds, but for a recursive rule, where IPW is biased.
    """
    return [
        each.weighted if each.weighted and not recursive else each.bounds
        for each, recursive in zip(measures, recursion, strict=True)
    ]


def propensity_warnings(
    mechanism: Mechanism | None, rules: Sequence[ScoredRule], catalog: Catalog
) -> list[str]:
    """Where the stated propensity does not fit the KB or these rules."""
    if not mechanism:
        return []

    def heads(some: Iterable[ScoredRule]) -> str:
        distinct = dict.fromkeys(each.rule.head.predicate for each in some)
        return some_of([shorten(head, catalog.prefixes) for head in distinct])

    warnings = list(mechanism.warnings)
    if undescribed := heads(each for each in rules if not each.measures.weighted):
        warnings.append(
            f"Rules for {undescribed} have no propensity, so they keep the basis bounds. "
            + mechanism.undescribed
        )
    if contradicted := heads(each for each in rules if each.measures.contradicted and not each.recursive):
        warnings.append(
            f"The propensity looks too low for {contradicted}: the KB records more of a rule's "
            "predictions than it would if all that could be true were. Such estimates are likely too high."
        )
    return warnings
