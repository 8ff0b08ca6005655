"""Ranking by Lacuna's own ranker, asked in the predicates of the test facts and not in their leaders."""

from functools import cache

import numpy as np

from lacuna.kb.relation import Floats, Relation, among
from lacuna.predict.evaluation.ranks import Answers, Asked
from lacuna.predict.evaluation.splits import oriented
from lacuna.predict.graph import Graph
from lacuna.predict.proofs import Predicted, explain
from lacuna.predict.ranker import Ranker
from lacuna.predict.signals import Queries
from lacuna.rules.printing import print_rule
from lacuna_cypher import Atom, Rule, Variable

_IMPLIED, _RANKED = 0, 1


class ByRanker:
    """What only a twin or symmetry records is implied: it ranks first, with a score of 1."""

    def __init__(self, graph: Graph, ranker: Ranker) -> None:
        self._graph, self._ranker = graph, ranker
        self._implied = cache(self._find_implied)

    def answer(self, asked: Asked) -> Answers:
        """A `Method`. A predicate that is not knowledge has only implied answers."""
        implied = self._implied(asked.predicate, asked.backwards)
        rows = among(implied.subjects, asked.terms)
        ones = np.ones(rows.sum())
        answers = Answers(
            implied.subjects[rows], implied.objects[rows], ones * np.inf, ones, np.full(len(ones), _IMPLIED)
        )
        if (step := self._step(asked.predicate, asked.backwards)) is None:
            return answers
        starts, candidates, scores, probabilities = self._ranker.rank(self._graph, Queries(step, asked.terms))
        terms, reasons = np.repeat(asked.terms, np.diff(starts)), np.full(len(candidates), _RANKED)
        ranked = Answers(terms, candidates, scores, probabilities, reasons)
        return answers.extended(ranked)

    def judge(self, predicate: int, pairs: Relation) -> Floats:
        """A `Judge`: the signals' columns for each pair, as an answer for its subject and for its object.

        The ranker's scores are left out. It was fitted on the validation facts, so it overrates them.
        """
        sides = np.zeros((2, len(pairs), len(self._ranker.signals.names)))
        for backwards, ends in enumerate([(pairs.subjects, pairs.objects), (pairs.objects, pairs.subjects)]):
            if (step := self._step(predicate, bool(backwards))) is not None:
                for some, evidence, rows in self._ranker.signals.gather_pairs(self._graph, step, *ends):
                    sides[backwards, some] = evidence.features[rows]
        sides[:, among(pairs.keys, self._graph.profile.merged(predicate).keys)] = np.inf
        return np.hstack(list(sides))

    def best_rules(self, asked: Asked, answers: Answers) -> list[str]:
        """The rule of each answer's best proof, or an empty text if its evidence is only statistical."""
        step, signals = self._graph.step(asked.predicate, asked.backwards), self._ranker.signals
        rows = list(zip(answers.terms.tolist(), answers.candidates.tolist(), answers.reasons, strict=True))
        ranked = [Predicted(step, term, candidate) for term, candidate, reason in rows if reason == _RANKED]
        explanations, _ = explain(self._graph, signals, ranked, limit=1)
        proved = (each.proofs[0].rule if each.proofs else "" for each in explanations)
        return [next(proved) if why == _RANKED else self._twin_rule(asked, *pair) for *pair, why in rows]

    def _twin_rule(self, asked: Asked, term: int, candidate: int) -> str:
        profile, a, b = self._graph.profile, Variable("a"), Variable("b")
        catalog, relations = profile.snapshot.catalog, profile.snapshot.relations
        ends = [term], [candidate]
        twin = next(
            each
            for each in profile.twins[asked.predicate]
            if relations[each.predicate].contains(*ends[:: -1 if each.inverse != asked.backwards else 1])[0]
        )
        body = Atom(catalog.predicates[twin.predicate].term, *((b, a) if twin.inverse else (a, b)))
        return print_rule(
            Rule(Atom(catalog.predicates[asked.predicate].term, a, b), (body,)), catalog.prefixes
        )

    def _step(self, predicate: int, backwards: bool) -> int | None:
        step = self._graph.step(predicate, backwards)
        return step if len(self._graph.relations[step >> 1]) else None

    def _find_implied(self, predicate: int, backwards: bool) -> Relation:
        profile = self._graph.profile
        keys = profile.merged(predicate).keys
        unrecorded = keys[~among(keys, profile.snapshot.relations[predicate].keys)]
        return oriented(Relation.from_keys(unrecorded), backwards)
