"""Tables 1 and 2: the estimators' errors when one predicate at a time loses facts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lacuna.confidence.estimators import pca
from lacuna.confidence.propensities import Propensities
from lacuna.confidence.theory import guess_helps
from lacuna.experiments.paper.models import WELL_SUPPORTED, Errors, GroupShare, HeadErrors, PcaErrors
from lacuna.experiments.paper.published import TABLE_1
from lacuna.experiments.selection import by_group, by_popularity, constant
from lacuna.experiments.simulation import Column, Simulation, generator
from lacuna.experiments.testbed import Group, Head
from lacuna.kb.relation import Floats, Mask, among
from lacuna.rules.coverage import Coverage

INSIDE = 0.5
"""The propensity of a group's members."""
CHANCES = 0.3, 0.7
_KS = 0.01, 0.1
_NOISES = 0, -0.1, 0.1
_SCALE = 10_000
_BALANCED = 0.3, 0.7
_LEAST_GAP = 0.1


class Setting(NamedTuple):
    """A mechanism of Table 1, with its two noisy guesses."""

    name: str
    group: str
    true: Propensities
    low: Propensities
    high: Propensities


class Split(NamedTuple):
    """A rule, by its place in a head, that is right more often on one side of a group than on the other."""

    rule: int
    inside: GroupShare
    outside: GroupShare


def head_errors(head: Head, draws: int, seed: int) -> tuple[list[HeadErrors], list[HeadErrors]]:
    """One predicate's part of Table 1, as a mean over draws, rules and groups.

    First for all its rules, and then for the well supported ones, if it has any.
    """
    simulation = Simulation(head.coverages)
    errors: dict[str, list[Floats]] = {}
    helps: dict[str, list[list[float]]] = {}
    for name, group, true, low, high in settings(head, head.groups):
        columns: list[Column] = ["cwa", "pca_subject", "pca_object", "icw", "ipw"]
        rng = generator(seed, head.predicate, name, group)
        estimates = simulation.run(true, [*columns, ("ipw", low), ("ipw", high)], draws, rng)
        errors.setdefault(name, []).append(_errors(estimates, head.confidences))
        helps.setdefault(name, []).append([guess_helps(true, guess).mean() for guess in (low, high)])

    def row(name: str, rules: Mask) -> HeadErrors:
        cwa, subject, object_, *weighted = np.mean(errors[name], axis=0)[rules].mean(axis=0).tolist()
        figures = cwa, (subject + object_) / 2, *weighted, *np.mean(helps[name], axis=0).tolist()
        fields = "cwa", "pca", "icw", "ipw", "ipw_low", "ipw_high", "low_helps", "high_helps"
        named = dict(zip(fields, figures, strict=True))
        return HeadErrors(mechanism=name, predicate=head.predicate, rules=int(rules.sum()), **named)

    supported = np.array([each.support >= WELL_SUPPORTED for each in head.coverages])
    return (
        [row(name, np.ones_like(supported)) for name in errors],
        [row(name, supported) for name in errors if supported.any()],
    )


def table1(by_head: Sequence[HeadErrors]) -> list[Errors]:
    """The mean over predicates. A mechanism that no predicate allows has no row."""
    table = []
    for name in TABLE_1:
        if rows := [row for row in by_head if row.mechanism == name]:
            cwa, pca, icw, ipw, low, high = np.mean([row.figures for row in rows], axis=0).tolist()
            rules = sum(row.rules for row in rows)
            table.append(
                Errors(
                    mechanism=name,
                    rules=rules,
                    cwa=cwa,
                    pca=pca,
                    icw=icw,
                    ipw=ipw,
                    ipw_low=low,
                    ipw_high=high,
                )
            )
    return table


def settings(head: Head, groups: Sequence[Group]) -> Iterator[Setting]:
    """The six mechanisms, those by group once for each of `groups`. They select by fact."""
    truth, counts = head.truth, head.popularity()
    for chance in CHANCES:
        yield Setting(f"SCAR {chance}", "", *(constant(truth, chance + noise) for noise in _NOISES))
    for chance in CHANCES:
        for predicate, members in groups:
            guesses = (by_group(truth, members, INSIDE, chance + noise) for noise in _NOISES)
            yield Setting(f"group {INSIDE}/{chance}", predicate, *guesses)
    for k in _KS:
        yield Setting(
            f"popularity {k}", "", *(by_popularity(truth, counts, k + k * noise) for noise in _NOISES)
        )


def pca_errors(head: Head, draws: int, seed: int) -> list[PcaErrors]:
    """One predicate's row of Table 2: the mean over draws, and over its pairs of a rule and a group."""
    errors: dict[float, list[Floats]] = {}
    rules = set()
    for group in head.groups:
        if not (numbers := [split.rule for split in splits(head, group)]):
            continue
        rules.update(numbers)
        coverages = [head.coverages[number] for number in numbers]
        simulation, targets = Simulation(coverages), np.array([rescaled(each) for each in coverages])
        for outside in CHANCES:
            guesses = [
                by_group(head.truth, group.members, INSIDE, outside + n, by_subject=True) for n in _NOISES
            ]
            columns: list[Column] = ["pca_subject", *(("ipw_pca_subject", guess) for guess in guesses)]
            rng = generator(seed, head.predicate, f"subjects {outside}", group.predicate)
            errors.setdefault(outside, []).append(
                _errors(simulation.run(guesses[0], columns, draws, rng), targets)
            )
    fields = "pca", "ipw_pca", "ipw_pca_low", "ipw_pca_high"
    return [
        PcaErrors(
            predicate=head.predicate,
            outside=outside,
            rules=len(rules),
            **dict(zip(fields, np.concatenate(parts).mean(axis=0).tolist(), strict=True)),
        )
        for outside, parts in errors.items()
    ]


def splits(head: Head, group: Group) -> Iterator[Split]:
    """The rules with 30% to 70% of their predictions in the group, and a gap of 0.1 between the sides."""
    for number, coverage in enumerate(head.coverages):
        terms = coverage.subjects
        inside = among(terms.ids, group.members)
        if not _BALANCED[0] <= terms.counts[inside].sum() / coverage.predictions <= _BALANCED[1]:
            continue
        right = among(coverage.recorded.subjects, group.members)
        shares = [
            GroupShare(predictions=int(terms.counts[part].sum()), rescaled=float(true.sum() / with_value))
            for part, true in ((inside, right), (~inside, ~right))
            if (with_value := terms.counts[part & terms.known].sum())
        ]
        if len(shares) == 2 and round(abs(shares[0].rescaled - shares[1].rescaled), 12) >= _LEAST_GAP:
            yield Split(number, *shares)


def rescaled(coverage: Coverage) -> float:
    """conf x |R| / |R_s+|, which is PCA on the truth."""
    return pca(coverage, "subject") or 0


def _errors(estimates: Floats, targets: Floats) -> Floats:
    """By rule and column."""
    errors: Floats = _SCALE * ((estimates - targets[:, None]) ** 2).mean(axis=0)
    return errors
