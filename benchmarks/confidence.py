"""Take a KB as the truth, hide facts of one predicate at a time, and score each rule's estimated confidence.

Errors are squared and times 10^4. Every figure is a mean over draws and a predicate's rules, then over
predicates. The audits' answers are simulated from the truth.

    python benchmarks/confidence.py --data FOLDER --draws 10
"""

import multiprocessing
import os
import time
from collections import defaultdict

import click
import numpy as np
from common import data_option, read_triples

from lacuna.compiled import num_cores
from lacuna.confidence.modelling.audit_answers import Answers
from lacuna.confidence.modelling.audit_drawing import draw
from lacuna.confidence.modelling.audit_lessons import fit_propensity
from lacuna.confidence.modelling.audit_posterior import fit_audit
from lacuna.confidence.modelling.audit_prior import prepare_audit
from lacuna.confidence.modelling.pool import build_pool
from lacuna.confidence.modelling.stated import estimate_with_propensities
from lacuna.confidence.propensities import Propensities
from lacuna.experiments import selection
from lacuna.experiments.testbed import build_testbed
from lacuna.kb.relation import among
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.building import profile_of
from lacuna.profile.popularity import Popularity
from lacuna.rules.matcher import Matcher

FIVE = ["constant 0.3", "constant 0.7", "group 0.5/0.3", "popularity 0.01", "popularity 0.1"]
OTHERS = ["hidden, by subject's luck", "hidden, by object's luck", "whole subjects 0.5", "nothing hidden"]
METHODS = ["CWA", "PCA", "IPW", "IPW, clipped", "model, true e", "audit of 25", "audit of 100"]
FLAWS = {
    # Questions, the share answered wrongly, the rate that is stated, and the share skipped.
    "25, right answers": (25, 0, 0, 0),
    "25, 5% wrong, 5% stated": (25, 0.05, 0.05, 0),
    "100, right answers": (100, 0, 0, 0),
    "100, 5% wrong, 5% stated": (100, 0.05, 0.05, 0),
    "100, 5% wrong, 2% stated": (100, 0.05, 0.02, 0),
    "100, 5% wrong, 0% stated": (100, 0.05, 0, 0),
    "100, 0% wrong, 2% stated": (100, 0, 0.02, 0),
    "100, 20% skipped": (100, 0, 0, 0.2),
}
FITTED = ["IPW, clipped, true e", "IPW, clipped, e fitted to 100"]
LARGE = 1000
SUPPORTED = 10
"""Rules with fewer true predictions inflate IPW's error, so errors are also given without them."""


@click.command(help=__doc__)
@data_option
@click.option(
    "--draws", type=click.IntRange(1), default=10, show_default=True, help="For the five mechanisms."
)
@click.option("--other-draws", type=click.IntRange(1), help="For the other mechanisms. By default, as many.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def main(data, draws, other_draws, seed):
    start, other_draws = time.perf_counter(), other_draws or draws
    profile = profile_of(Snapshot.from_triples(read_triples(data)))
    heads = build_testbed(profile).heads
    jobs = (
        (*world, draws, other_draws, [seed, number]) for number, world in enumerate(worlds(profile, heads))
    )
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Each worker has one core.
    with multiprocessing.get_context("spawn").Pool(num_cores()) as workers:
        results = list(workers.imap(score_head, jobs))
    large = [scores for scores, unrecorded, _ in results if unrecorded > LARGE]
    print(
        f"{data.name}: {len(heads)} heads, {len(large)} with over {LARGE:,} unrecorded predictions; "
        f"{sum(len(head.rules) for head in heads):,} rules; {draws} and {other_draws} draws"
    )
    report([scores for scores, _, _ in results], large)
    print(
        f"\n{time.perf_counter() - start:.0f} s, {sum(cpu for *_, cpu in results):.0f} s of CPU in the trials"
    )


def worlds(profile, heads):
    """For each head: its pool with all facts recorded, what the mechanisms read, and what Lacuna reads."""
    matcher, popularity = Matcher(profile.snapshot), Popularity(profile)
    for head in heads:
        pool = build_pool(profile, matcher, head.rules, popularity=popularity)
        members = {
            p: profile.snapshot.relations[p].distinct_subjects for p in pool.predictions.group_predicates
        }
        yield pool, head.popularity(), head.groups, (popularity.apart_from(head.predicate), members)


def score_head(job):
    """Mean scores by method and mechanism, the mean number of unrecorded predictions, and CPU time."""
    truth, popularity, groups, features, draws, other_draws, seed = job
    start, rng = time.process_time(), np.random.default_rng(seed)
    support = truth.total(truth.recorded)
    scores, unrecorded = defaultdict(list), []
    for number in range(max(draws, other_draws)):
        ways = mechanisms(truth.head, popularity, groups, rng)
        five = [name for name in FIVE if name in ways] if number < draws else []
        for name in five + (OTHERS if number < other_draws else []):
            kept = selection.select(ways[name], rng)
            pool = truth.recording(kept.head)
            # Flawed answers are tried under one of the five in each draw, in turn.
            flawed = name in five and five.index(name) == number % len(five)
            for method, estimates in estimate(pool, kept, truth, rng, features if flawed else None):
                key = method, name if method in METHODS else None
                scores[key].append(score(support / truth.sizes, support >= SUPPORTED, *estimates))
            if name in FIVE:
                unrecorded.append(pool.unknown.sum())
    means = {key: np.mean(each, axis=0) for key, each in scores.items()}
    return means, np.mean(unrecorded), time.process_time() - start


def mechanisms(facts, popularity, groups, rng):
    luck = rng.choice([0.1, 0.9], len(popularity))
    found = [
        selection.constant(facts, 0.3),
        selection.constant(facts, 0.7),
        selection.by_group(facts, groups[rng.integers(len(groups))].members, 0.5, 0.3) if groups else None,
        selection.by_popularity(facts, popularity, 0.01),
        selection.by_popularity(facts, popularity, 0.1),
        Propensities.of_subjects(facts, lambda subjects: luck[subjects]),
        Propensities(facts, luck[facts.objects], lambda subjects: np.full(len(subjects), 0.1)),
        selection.constant(facts, 0.5, by_subject=True),
        selection.complete(facts),
    ]
    return {name: each for name, each in zip(FIVE + OTHERS, found, strict=True) if each}


def estimate(pool, kept, truth, rng, features):
    """Yields each method with its values, and their lows and highs if it has any."""
    pairs, support = pool.pairs, pool.total(pool.recorded)
    yield "CWA", [support / pool.sizes]
    for terms, known in (
        (pairs.subjects, pool.head.distinct_subjects),
        (pairs.objects, pool.head.distinct_objects),
    ):
        yield "PCA", [support / np.maximum(pool.total(among(terms, known)), 1)]  # 0 where it is undefined.
    weighted = ipw(pool, kept)
    yield "IPW", [weighted]
    yield "IPW, clipped", [np.minimum(weighted, 1)]
    modelled = estimate_with_propensities(pool, kept)
    yield "model, true e", np.array([(each.value, each.low, each.high) for each in modelled]).T

    prior = prepare_audit(pool)
    drawn = draw(prior, 100, seed=rng.integers(2**32))
    wrong_luck, skip_luck = rng.random((2, len(drawn.rows)))

    def audit(size, wrong, stated, skipped):
        said = np.column_stack(
            [drawn.subjects, drawn.objects, truth.recorded[drawn.rows] ^ (wrong_luck < wrong)]
        )
        return fit_audit(prior, Answers(said[:size][skip_luck[:size] >= skipped]), stated)

    right = {(size, 0, 0, 0): audit(size, 0, 0, 0) for size in (25, 100)}
    yield from ((f"audit of {size}", fitted.confidences) for (size, *_), fitted in right.items())
    if features:
        yield from ((name, (right.get(flaw) or audit(*flaw)).confidences) for name, flaw in FLAWS.items())
        fitted = fit_propensity(right[100, 0, 0, 0]).propensities(pool.head, *features)
        yield from zip(FITTED, ([np.minimum(each, 1)] for each in (weighted, ipw(pool, fitted))), strict=True)


def ipw(pool, propensities):
    weights = np.zeros(len(pool))
    weights[pool.recorded] = 1 / propensities.facts[among(pool.head.keys, pool.pairs.keys)]
    return pool.total(weights) / pool.sizes


def score(truth, supported, value, low=np.nan, high=np.nan):
    errors = 1e4 * (value - truth) ** 2
    covered = np.where(np.isnan(low), np.nan, (low - 1e-9 <= truth) & (truth <= high + 1e-9))
    of_supported = errors[supported].mean() if supported.any() else np.nan
    return errors.mean(), 100 * covered.mean(), np.mean(high - low), of_supported


def report(heads, large):
    def mean(rows):
        return np.ma.masked_invalid(rows or [[np.nan] * 4]).mean(axis=0).filled(np.nan)

    def cells(some, method, names):
        means = [mean([head[method, name] for head in some if (method, name) in head]) for name in names]
        return "{:8.1f}{:8.1f}{:8.3f}{:8.1f}".format(*mean(means)).replace("nan", "  -")

    def table(title, rows):
        columns = "".join(f"{name:>8}" for name in ("error", "cover", "width", f"err {SUPPORTED}+"))
        print(f"\n{title:32}{columns}   large:{columns}")
        for label, method, names in rows:
            print(f"{label:32}{cells(heads, method, names)}{'':9}{cells(large, method, names)}")

    table("Mean of the five", [(method, method, FIVE) for method in METHODS])
    for method in METHODS[2:]:
        table(method, [(name, method, [name]) for name in FIVE + OTHERS])
    table("One of the five a draw", [(method, method, [None]) for method in [*FLAWS, *FITTED]])


if __name__ == "__main__":
    main()
