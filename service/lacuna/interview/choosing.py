"""Choose the next questions with a model, and find the evidence behind each."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from lacuna.interview.evidence import Evidence
from lacuna.interview.models import Kind, ModelName
from lacuna.interview.naive_bayes import Scores, naive_bayes, naive_bayes_as_written
from lacuna.interview.odds import mended_naive_bayes, weight_of_evidence

MODELS: dict[ModelName, Callable[[Evidence], Scores]] = {
    "default": mended_naive_bayes,
    "naive_bayes": naive_bayes,
    "naive_bayes_as_written": naive_bayes_as_written,
}
_MAX_GROUNDS = 3
_LEAST_WEIGHT = 0.1  # In log odds. A weaker reason is noise to a reader.


class Choice(NamedTuple):
    feature: int
    probability: float


class Ground(NamedTuple):
    """Of the `entities` that share an answer about `feature`, `support` have what is asked for."""

    feature: int
    confirmed: bool
    entities: int
    support: int


def choose_questions(
    evidence: Evidence, model: ModelName, kinds: Collection[Kind], limit: int
) -> list[Choice]:
    """The open features that are most worth asking about, best first. Ties go to the earlier feature."""
    wanted = np.where(evidence.table.is_fact, "fact" in kinds, "relation" in kinds)
    candidates = np.flatnonzero(evidence.open & wanted)
    if not len(candidates):
        return []
    scores = MODELS[model](evidence)
    worth = scores.worth[candidates].round(12)  # Rounding errors are not to break ties.
    leading = np.flatnonzero(worth >= np.partition(worth, -min(limit, len(worth)))[-min(limit, len(worth))])
    best = candidates[leading[np.argsort(-worth[leading], kind="stable")[:limit]]]
    return list(map(Choice, best.tolist(), scores.probability[best].tolist()))


def find_grounds(evidence: Evidence, feature: int) -> list[Ground]:
    """The few answers that do most to make a feature likely, strongest first."""
    table = evidence.table
    answered = np.concatenate([evidence.yes, evidence.no])
    confirmed = np.arange(len(answered)) < len(evidence.yes)
    both = table.together(np.array([feature])).toarray()[0, answered]
    holders = table.counts[feature]
    entities = np.where(confirmed, table.counts[answered], table.num_entities - table.counts[answered])
    support = np.where(confirmed, both, holders - both)
    weights = weight_of_evidence(support, entities, holders, table.num_entities)
    return [
        Ground(int(answered[i]), bool(confirmed[i]), int(entities[i]), int(support[i]))
        for i in np.argsort(-weights, kind="stable")[:_MAX_GROUNDS]
        if weights[i] >= _LEAST_WEIGHT
    ]
