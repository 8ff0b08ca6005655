"""The numbers of Figures 5 to 7. Each shows one rule, which is chosen from the truth and not from a draw."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lacuna.confidence.theory import expected_estimates
from lacuna.experiments.paper.models import Curve, Figure, Panel
from lacuna.experiments.paper.tables import CHANCES, INSIDE, rescaled, splits
from lacuna.experiments.selection import by_group, constant
from lacuna.experiments.simulation import Simulation, generator
from lacuna.experiments.testbed import Group, Head
from lacuna.rules.coverage import Coverage
from lacuna.rules.printing import print_rule

_PROPENSITIES = [step / 10 for step in range(1, 11)]
_NEARLY_A_FUNCTION = 0.9


class Example(NamedTuple):
    head: Head
    rule: int
    group: Group | None = None

    @property
    def coverage(self) -> Coverage:
        return self.head.coverages[self.rule]

    @property
    def confidence(self) -> float:
        return float(self.head.confidences[self.rule])

    @property
    def text(self) -> str:
        return print_rule(self.head.rules[self.rule], self.head.snapshot.catalog.prefixes)


def clearest_example(heads: Sequence[Head]) -> Example:
    """Of each predicate's best supported rule, that on which a group moves ICW most clearly."""
    return _clearest(heads, "icw", "ipw")


def figure5(example: Example, draws: int, seed: int) -> Figure:
    """CWA, ICW and IPW."""
    return _figure(5, example, _both_panels(example, ("cwa", "icw", "ipw"), draws, seed))


def figure6(heads: Sequence[Head], draws: int, seed: int) -> Figure:
    """PCA on both sides, if possible for a predicate that is a function while its inverse is not."""
    functions = [
        head
        for head in heads
        if len(head.truth.distinct_objects)
        < _NEARLY_A_FUNCTION * len(head.truth)
        <= len(head.truth.distinct_subjects)
    ]
    example = _clearest(functions or heads, "pca_subject", "ipw_pca_subject")
    names = "pca_subject", "pca_object", "ipw_pca_subject", "ipw_pca_object"
    return _figure(6, example, _both_panels(example, names, draws, seed))


def figure7(heads: Sequence[Head], draws: int, seed: int) -> Figure | None:
    """PCA and IPW-PCA under selection by subject, for the clearest case of Table 2. None if it has none."""
    cases = [
        (Example(head, split.rule, group), [split.inside, split.outside])
        for head in heads
        for group in head.groups
        for split in splits(head, group)
    ]
    if not cases:
        return None
    example, shares = max(cases, key=lambda case: _clarity(case[0], "pca_subject", "ipw_pca_subject", True))
    panel = _panel(example, ("pca_subject", "ipw_pca_subject"), draws, seed, by_subject=True)
    return _figure(7, example, [panel]).model_copy(update={"groups": shares})


def _clearest(heads: Sequence[Head], biased: str, mended: str) -> Example:
    best = [Example(head, int(np.argmax([each.support for each in head.coverages]))) for head in heads]
    if grouped := [example._replace(group=group) for example in best for group in example.head.groups]:
        return max(grouped, key=lambda example: _clarity(example, biased, mended))
    return max(best, key=lambda example: example.coverage.support)


def _clarity(example: Example, biased: str, mended: str, by_subject: bool = False) -> float:
    """The expected gap between two estimators, against noise that falls with the root of the subjects."""
    assert example.group
    mechanism = by_group(example.head.truth, example.group.members, INSIDE, CHANCES[0], by_subject=by_subject)
    expected = expected_estimates(example.coverage, mechanism)
    gap: float = abs((getattr(expected, biased) or 0) - (getattr(expected, mended) or 0))
    return gap * float(np.sqrt(len(example.coverage.recorded.distinct_subjects)))


def _figure(number: int, example: Example, panels: list[Panel]) -> Figure:
    return Figure(
        number=number,
        rule=example.text,
        predicates=[example.head.predicate, *example.head.rules[example.rule].predicates],
        confidence=example.confidence,
        rescaled=rescaled(example.coverage),
        panels=panels,
    )


def _both_panels(example: Example, names: Sequence[str], draws: int, seed: int) -> list[Panel]:
    examples = [example._replace(group=None), *([example] if example.group else [])]
    return [_panel(each, names, draws, seed) for each in examples]


def _panel(example: Example, names: Sequence[str], draws: int, seed: int, by_subject: bool = False) -> Panel:
    truth, group = example.head.truth, example.group
    simulation, rng = Simulation([example.coverage]), generator(seed, example.text, *names)
    expected, estimates = [], []
    for chance in _PROPENSITIES:
        if group:
            mechanism = by_group(truth, group.members, INSIDE, chance, by_subject=by_subject)
        else:
            mechanism = constant(truth, chance)
        expected.append(expected_estimates(example.coverage, mechanism))
        estimates.append(simulation.run(mechanism, names, draws, rng)[:, 0])
    curves = [
        Curve(
            estimator=name,
            expected=[getattr(each, name) or 0 for each in expected],
            mean=by_draw.mean(axis=0).tolist(),
            deviation=by_draw.std(axis=0).tolist(),
        )
        for name, by_draw in zip(names, np.transpose(estimates), strict=True)
    ]
    return Panel(group=group.predicate if group else None, propensities=_PROPENSITIES, curves=curves)
