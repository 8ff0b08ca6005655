"""The paper's formulas, set beside simulation."""

from collections.abc import Iterator
from typing import Literal

from lacuna.confidence.propensities import Propensities
from lacuna.confidence.theory import expected_estimates, pca_bias
from lacuna.experiments import selection
from lacuna.experiments.paper.figures import Example
from lacuna.experiments.paper.models import Expectation, RuleBias
from lacuna.experiments.paper.tables import INSIDE, settings
from lacuna.experiments.simulation import Simulation, generator
from lacuna.experiments.testbed import Head

_ESTIMATORS = "cwa", "icw", "ipw", "pca_subject", "ipw_pca_subject"
_UNITS: tuple[Literal["fact", "subject"], ...] = "fact", "subject"


def expectations(example: Example, draws: int, seed: int) -> Iterator[Expectation]:
    """For one rule, at each level of the taxonomy."""
    simulation = Simulation([example.coverage])
    for unit in _UNITS:
        for name, mechanism in _taxonomy(example, unit == "subject"):
            expected = expected_estimates(example.coverage, mechanism)
            estimates = simulation.run(mechanism, _ESTIMATORS, draws, generator(seed, name, unit))
            for estimator, mean in zip(_ESTIMATORS, estimates.mean(axis=0)[0].tolist(), strict=True):
                yield Expectation(
                    rule=example.text,
                    confidence=example.confidence,
                    mechanism=name,
                    unit=unit,
                    estimator=estimator,
                    expected=getattr(expected, estimator) or 0,
                    mean=mean,
                )


def rule_biases(head: Head, draws: int, seed: int) -> Iterator[RuleBias]:
    """For each rule that is ever right, under the mechanisms of Table 1 that need no group."""
    simulation = Simulation(head.coverages)
    examples = [Example(head, number) for number in range(len(head.rules))]
    for setting in settings(head, groups=()):
        rng = generator(seed, head.predicate, setting.name, setting.group)
        means = simulation.run(setting.true, ["pca_subject"], draws, rng).mean(axis=0)[:, 0]
        for example, mean in zip(examples, means.tolist(), strict=True):
            if bias := pca_bias(example.coverage, setting.true):
                yield RuleBias(
                    rule=example.text,
                    mechanism=setting.name,
                    support=example.coverage.support,
                    confidence=example.confidence,
                    **bias._asdict(),
                    expected=example.confidence * bias.product,
                    mean=mean,
                )


def _taxonomy(example: Example, by_subject: bool) -> Iterator[tuple[str, Propensities]]:
    """SCAR and SCAR per predicate are one mechanism while only one predicate loses facts."""
    truth, right = example.head.truth, example.coverage.recorded
    yield "CWA", selection.complete(truth)
    yield "SCAR 0.3", selection.constant(truth, 0.3, by_subject=by_subject)
    yield "rule 0.7, others 0.3", selection.per_rule(truth, [(right, 0.7)], 0.3, by_subject=by_subject)
    if example.group:
        members = example.group.members
        yield f"group {INSIDE}/0.3", selection.by_group(truth, members, INSIDE, 0.3, by_subject=by_subject)
    counts = example.head.popularity()
    yield "popularity 0.1", selection.by_popularity(truth, counts, 0.1, by_subject=by_subject)
