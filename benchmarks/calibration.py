"""How well do probabilities match the truth, on a KB that is thinned by a known mechanism?

    python benchmarks/calibration.py --data FOLDER

All facts in the folder are the truth. The largest predicates are thinned, twins and all. Rules are mined and
the ranker is fitted on what is left. Each thinned predicate gets audits, whose answers are simulated from the
truth with 2% mistakes. The top predictions of a predicate are as many as it has missing facts for the
sampled subjects, and at most 500. The error is the mean gap between probability and share of true facts in
ten bins of equal width. `audit alone` is as if each
predicate's audit were the KB's only one. Without --data, it takes the demo's world.
"""

from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from common import read_triples

from lacuna.confidence.modelling.audit_answers import DEFAULT_ERROR_RATE, Answers
from lacuna.confidence.modelling.audit_drawing import draw
from lacuna.confidence.modelling.audit_posterior import Posterior, fit_audit
from lacuna.confidence.modelling.audit_prior import AuditPrior, prepare_audit
from lacuna.confidence.modelling.pool import build_pool
from lacuna.confidence.propensities import Propensities
from lacuna.experiments import selection
from lacuna.experiments.world import World
from lacuna.kb.relation import Relation
from lacuna.kb.snapshot import Snapshot
from lacuna.predict.bases import fit_audited
from lacuna.predict.fitting import fit_ranker
from lacuna.predict.graph import Graph
from lacuna.predict.signals import Queries
from lacuna.predict.signals.stored import WeightedRule
from lacuna.predict.truth import Pairs, Stated
from lacuna.profile.building import profile_of
from lacuna.profile.popularity import Popularity
from lacuna.profile.profile import Profile
from lacuna.rules.matcher import Matcher
from lacuna.rules.mining import mine_rules

MAX_TOP = 500
NUM_BINS = 10


class Case(NamedTuple):
    """One thinned predicate."""

    term: str
    step: int
    truth: Relation
    propensities: Propensities
    predicted: Pairs
    num_top: int
    prior: AuditPrior | None
    """None if no rule was mined for it."""


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--mechanism", type=click.Choice(["popularity", "constant"]), default="popularity")
@click.option("--heads", default=5, help="How many predicates to thin.")
@click.option("--size", default=200, help="The draws of an audit.")
@click.option("--audits", default=5, help="How often to repeat the audits.")
@click.option("--subjects", default=3000, help="The most subjects to predict for.")
@click.option("--seed", default=0)
def main(data, mechanism, heads, size, audits, subjects, seed):
    rng = np.random.default_rng(seed)
    triples = read_triples(data) if data else World.generate().truth
    report(
        *prepare(profile_of(Snapshot.from_triples(triples)), mechanism, heads, subjects, rng), size, audits
    )


def prepare(whole: Profile, mechanism: str, heads: int, num_subjects: int, rng):
    chosen = sorted(whole.leading, key=lambda each: -len(whole.merged(each.id)))
    # The two ways of a symmetric fact have different subjects, and so no one propensity.
    chosen = [each for each in chosen if (each.id, True) not in whole.twins[each.id]][:heads]
    relations, kept = list(whole.snapshot.relations), {}
    for each in chosen:
        kept[each] = selection.select(mechanism_of(whole, each, mechanism), rng)
        facts = kept[each].head
        for member, inverse in [(each.id, False), *whole.twins[each.id]]:
            relations[member] = Relation.of(facts.objects, facts.subjects) if inverse else facts
    snapshot = Snapshot(whole.snapshot.catalog, whole.snapshot.terms, relations)
    profile = Profile(snapshot, whole.roles, whole.twins, "thinned")
    graph, mined, matcher = Graph.of(profile), mine_rules(profile).rules, Matcher(snapshot)
    ranker = fit_ranker(
        graph, [WeightedRule(m.rule, m.support / m.body_size, m.support, m.body_size) for m in mined]
    )

    terms = np.flatnonzero((graph.degrees > 0) & ~snapshot.is_literal).astype(np.int32)
    terms = np.sort(rng.permutation(terms)[:num_subjects])
    cases = []
    for each, propensities in kept.items():
        truth, step = whole.merged(each.id), graph.step(each.id)
        ranked = ranker.rank(graph, Queries(step, terms))
        predicted = Pairs(np.repeat(terms, np.diff(ranked.starts)), ranked.candidates, ranked.probabilities)
        missing = np.isin(truth.subjects, terms).sum() - np.isin(propensities.head.subjects, terms).sum()
        rules = [m.rule for m in mined if m.rule.head.predicate == each.term]
        prior = prepare_audit(build_pool(profile, matcher, rules)) if rules else None
        cases.append(Case(each.term, step, truth, propensities, predicted, min(missing, MAX_TOP), prior))
    return graph, ranker, cases


def mechanism_of(whole: Profile, predicate, name: str) -> Propensities:
    """Half of the facts are recorded, or half of those of a subject with the median popularity."""
    truth = whole.merged(predicate.id)
    if name == "constant":
        return selection.constant(truth, 0.5)
    counts = Popularity(whole).apart_from(predicate.term)
    return selection.by_popularity(truth, counts, np.log(3) / max(np.median(counts[truth.subjects]), 1))


def report(graph, ranker, cases, size, audits):
    print("basis       predicates    top  probability   true  error  error by predicate")
    show("hidden", [[top(case, case.predicted.probabilities) for case in cases]])
    stated = [Stated(ranker.hidden_share, case.propensities)(case.predicted) for case in cases]
    show("propensity", [list(map(top, cases, stated))])
    alone, together = [], []
    for seed in range(audits):
        fitted = [
            (case, fit_audited(graph, ranker, case.term, case.step, [simulate_audit(case, size, seed)]))
            for case in cases
            if case.prior
        ]
        fitted = [(case, audited) for case, audited in fitted if audited]
        alone.append([top(case, audited(case.predicted)) for case, audited in fitted])
        together.append([])
        for case, audited in fitted:
            others = [other for _, other in fitted if other is not audited]
            together[-1].append(top(case, audited.beside(others)(case.predicted)))
    show("audit", together)
    show("audit alone", alone)


def simulate_audit(case: Case, size: int, seed: int) -> Posterior:
    drawn = draw(case.prior, size, seed)
    mistaken = np.random.default_rng([seed, case.step, 1]).random(len(drawn.rows)) < DEFAULT_ERROR_RATE
    said = case.truth.contains(drawn.subjects, drawn.objects) != mistaken
    return fit_audit(case.prior, Answers(list(zip(drawn.subjects, drawn.objects, said, strict=True))))


def top(case: Case, probabilities):
    """Two rows: the probabilities of the top predictions, and which are true."""
    best = np.argsort(-probabilities, kind="stable")[: case.num_top]
    true = case.truth.contains(case.predicted.subjects[best], case.predicted.objects[best])
    return np.array([probabilities[best], true])


def calibration_error(probabilities, true) -> float:
    bins = np.minimum(probabilities * NUM_BINS, NUM_BINS - 1).astype(int)
    return np.abs(np.bincount(bins, probabilities - true)).sum() / len(true)


def show(basis, runs):
    """Means over the runs, each of which has the top predictions of each predicate."""
    if not all(runs):
        print(f"{basis:11} no rules to audit")
        return
    pooled = [np.hstack(run) for run in runs]
    probability, true = np.hstack(pooled).mean(axis=1)
    error = np.mean([calibration_error(*each) for each in pooled])
    apart = np.mean([calibration_error(*each) for run in runs for each in run])
    print(
        f"{basis:11} {len(runs[0]):10} {pooled[0].shape[1]:6,} {probability:12.3f} {true:6.3f} {error:6.3f}"
        f" {apart:19.3f}"
    )


if __name__ == "__main__":
    main()
