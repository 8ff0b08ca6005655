"""The default question model: Naive Bayes on the odds of each candidate against its absence."""

import numpy as np
from scipy.special import expit, logit

from lacuna.interview.evidence import Evidence
from lacuna.interview.features import Features, FeatureTable
from lacuna.interview.naive_bayes import Scores
from lacuna.kb.relation import Counts, Floats

# Chosen on the validation entities of benchmarks/questions.py.
SMOOTHING = 20.0
"""The imagined entities, typical of the whole KB, that are added to those with the same answer."""
YES_OVERLAP = 0.5
"""How far confirmations repeat each other: 0 sums their weights, as Naive Bayes does; 1 averages them."""
FLATTENING = 0.54
DEPLETION = 0.19
LONGEST_FITTED = 20
"""After n answers, log odds z are at most z / n^FLATTENING - DEPLETION ln n. n stops at LONGEST_FITTED."""
FEW_FACTS, MANY_FACTS = 8, 32
CROWDED_FLATTENING = 0.47
CROWDED_DEPLETION = 0.75
"""A second such curve, fitted with 80% of each entity known. Its n is the confirmed facts over FEW_FACTS.

Its depletion stops at MANY_FACTS. Its flattening goes on, as the sum of the log factors does.
"""
FULL = 0.05
"""An entity has its fill of a predicate if a smaller share of those with as many values has more."""
RELATION_WORTH = 0.05
"""What a "yes" to a relation is worth beside a "yes" to a fact, which alone adds something to the KB."""


def mended_naive_bayes(evidence: Evidence) -> Scores:
    """The chance that the KB would record each feature for an entity with these answers.

    An answer x multiplies the odds of a candidate C by P(x | C) / P(x | not C). By Bayes' rule, that is the
    odds of C given x over its prior odds, which is the form that is smoothed. Answers are far from
    independent, so the log factors of n confirmations are divided by a power of n.
    """
    table = evidence.table
    total = table.num_entities

    def given_yes(answer: Counts, candidate: Counts, both: Counts) -> Floats:
        return weight_of_evidence(both, answer, candidate, total)

    def given_no(answer: Counts, candidate: Counts, both: Counts) -> Floats:
        return weight_of_evidence(candidate - both, total - answer, candidate, total)

    confirmed, weights = _count_once(table, evidence.yes)
    log_odds = logit(_prior(table.counts, total))
    log_odds += table.sum_factors(confirmed, given_yes, weights) / max(weights.sum(), 1) ** YES_OVERLAP
    log_odds += table.sum_factors(evidence.no, given_no)
    implied = np.isin(evidence.yes, table.predicates[evidence.yes[table.is_fact[evidence.yes]]])
    log_odds = _calibrate(
        log_odds, int((~implied).sum()) + len(evidence.no), sum(evidence.num_values.values())
    )
    probability = np.where(evidence.open, expit(log_odds) * _room(evidence)[table.predicates], 0)
    # A relation is at least as likely as any of its facts.
    np.maximum.at(probability, table.predicates, probability.copy())
    return Scores(probability, np.where(table.is_fact, probability, RELATION_WORTH * probability))


def weight_of_evidence(support: Counts, alike: Counts, holders: Counts, total: int) -> Floats:
    """How far an answer moves a candidate's log odds.

    Of `total` entities, `holders` have the candidate and `alike` share the answer; `support` do both.
    """
    prior = _prior(holders, total)
    weight: Floats = logit((support + SMOOTHING * prior) / (alike + SMOOTHING)) - logit(prior)
    return weight


def _calibrate(log_odds: Floats, num_answers: int, num_facts: int) -> Floats:
    """The leading candidates grow overconfident as answers pile up. Their order is kept."""
    answers, crowding = min(max(num_answers, 1), LONGEST_FITTED), max(num_facts / FEW_FACTS, 1)
    log_odds = np.minimum(log_odds, log_odds / answers**FLATTENING - DEPLETION * np.log(answers))
    depletion = CROWDED_DEPLETION * np.log(min(crowding, MANY_FACTS / FEW_FACTS))
    calibrated: Floats = np.minimum(log_odds, log_odds / crowding**CROWDED_FLATTENING) - depletion
    return calibrated


def _room(evidence: Evidence) -> Floats:
    """For each predicate, the chance of one more value if hardly anybody has more, and otherwise 1."""
    room = np.ones(evidence.table.num_values.shape[1])
    for predicate, known in evidence.num_values.items():
        held = evidence.table.values_held(predicate)
        room[predicate] = ((held > known).sum() + 1) / ((held >= known).sum() + 1)
    return np.where(room < FULL, room, 1)


def _prior(holders: Counts, total: int) -> Floats:
    """Jeffreys' estimate, which is never 0 or 1."""
    return (holders + 0.5) / (total + 1)


def _count_once(table: FeatureTable, confirmed: Features) -> tuple[Features, Floats]:
    """The confirmed facts and relations, with weights.

    A fact implies its relation, so the relation counts only as far as its facts are too rare to speak.
    """
    facts = confirmed[table.is_fact[confirmed]]
    relations = np.unique(table.predicates[confirmed])
    unspoken = SMOOTHING / (table.counts[facts] + SMOOTHING)
    weights = np.ones(len(relations))
    np.multiply.at(weights, np.searchsorted(relations, table.predicates[facts]), unspoken)
    return np.concatenate([relations, facts]), np.concatenate([weights, np.ones(len(facts))])
