"""Simulated interviews of entities that were taken out of the KB. Their hidden facts give the answers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lacuna.interview.features import Features
from lacuna.interview.modelling.describing import Description, Sources
from lacuna.interview.modelling.population import Singles
from lacuna.interview.modelling.proposing import LEADING
from lacuna.interview.modelling.situation import Situation, incoming_links, places_in_runs
from lacuna.kb.relation import Counts, Floats, Mask, among
from lacuna.predict.trees import Trees

HIDDEN_SHARE = 0.5
"""The mean share of its facts that an entity of the KB is taken to lack."""
_PART_KNOWN, _WITH_INCOMING, _WITH_CHOICES, _LONG = 0.35, 0.6, 0.3, 0.1
"""The shares of the interviews."""
_TURNS, _OPTIONS, _SUGGESTIONS = 7, 6, 2
_TOP_ROWS, _OTHER_ROWS = 12, 12
"""The rows of one turn that are kept as examples: the likeliest, and a random few."""


class Examples(NamedTuple):
    rows: Singles
    guesses: Floats
    found: Counts
    """For a fact, 1 if it is true. For a relation, how many further values there are."""


class Subject(NamedTuple):
    term: int
    facts: Counts
    """Ascending keys."""


def simulate(
    sources: Sources, subject: Subject, trees: Trees, is_class: Mask, seed: int
) -> tuple[list[Examples], list[Examples]]:
    """Examples of facts and of relations from one interview, whose questions the trees choose.

    A turn asks several questions, since turns that are close teach much the same.
    """
    random, facts, relations = np.random.default_rng(seed), [], []
    interview = _Interview(sources, subject, random)
    if random.random() < _PART_KNOWN:
        interview.reveal(random.choice([HIDDEN_SHARE, random.uniform(0.1, 0.9)]))
    with_choices, pace = random.random() < _WITH_CHOICES, 10 if random.random() < _LONG else 5
    for turn in range(_TURNS):
        description = interview.describe()
        keys, (rows, guesses) = description.proposals.keys, description.facts()
        odds = guesses + trees.predict(rows)
        order = np.argsort(-odds, kind="stable")
        # All interviews from nothing begin alike.
        if turn or interview.known_facts or random.random() < 0.5:
            kept = _some(order, random)
            facts.append(Examples(rows[kept], guesses[kept], among(keys[kept], subject.facts).astype(int)))
        if random.random() < (0.25 if turn else 0.5):
            examples, predicates = interview.relation_examples(description)
            relations.append(examples)
            if len(predicates) and random.random() < 0.3:
                interview.ask_relation(predicates[0])
        if not len(keys):
            break
        number = int(random.integers(1, pace + 1))
        if with_choices and random.random() < 0.8:
            for options in _choices(keys[order], np.exp(-np.logaddexp(0, -odds[order])), (number + 1) // 2):
                interview.ask_choice(options)
        else:
            interview.ask_facts(keys[order[:number]])
        if random.random() < 0.02:
            interview.ask_facts(random.choice(subject.facts, 1))
    for _ in range(_SUGGESTIONS):
        interview = _Interview(sources, subject, random)
        interview.reveal_relations(is_class)
        relations.append(interview.relation_examples(interview.describe())[0])
    return facts, relations


class _Interview:
    def __init__(self, sources: Sources, subject: Subject, random: np.random.Generator) -> None:
        self._sources, self._subject, self._random = sources, subject, random
        size = len(sources.population.steps)
        self._values = np.bincount(subject.facts >> 32, minlength=size)
        self._settled = self._incoming = np.empty(0, np.int64)
        self._said, self._closed = np.zeros((2, size), bool)
        self.known_facts = 0

    def reveal(self, share: float) -> None:
        """Start as with an entity of the KB."""
        facts = self._subject.facts
        self.known_facts = max(int(share * len(facts) + self._random.random()), 1)
        self.ask_facts(self._random.permutation(facts)[: self.known_facts])
        if self._random.random() < _WITH_INCOMING:
            self._incoming = incoming_links(self._sources.population, self._subject.term)

    def reveal_relations(self, is_class: Mask) -> None:
        """Start as a property suggester does: with the types, and all relations but one or but some."""
        facts, random = self._subject.facts, self._random
        if random.random() < 0.8:
            self.ask_facts(facts[is_class[facts >> 32]])
        held = random.permutation(np.flatnonzero((self._values > 0) & ~is_class))
        self._said[held[1 if random.random() < 0.7 else random.integers(1, len(held) + 2) :]] = True

    def ask_facts(self, keys: Counts) -> None:
        self._settled = np.union1d(self._settled, keys)

    def ask_relation(self, predicate: int) -> None:
        self._said[predicate], self._closed[predicate] = True, not self._values[predicate]

    def ask_choice(self, keys: Counts) -> None:
        """The expert may also say whether there are other values, and may name one."""
        self.ask_facts(keys)
        predicate, facts = keys[0] >> 32, self._subject.facts
        others = facts[(facts >> 32 == predicate) & ~among(facts, self._settled)]
        if self._random.random() < 0.75:
            self._said[predicate], self._closed[predicate] = True, not len(others)
            if len(others) and self._random.random() < 0.3:
                self.ask_facts(self._random.choice(others, 1))

    def describe(self) -> Description:
        true, table = among(self._settled, self._subject.facts), self._sources.population.table
        num_values = np.bincount(self._settled[true] >> 32, minlength=len(self._values))
        absent = self._said & (self._values == 0)
        situation = Situation(
            table=table,
            subject=self._subject.term,
            facts=self._settled[true],
            denied=self._settled[~true & ~absent[self._settled >> 32]],
            settled=self._settled,
            num_values=num_values,
            present=(self._said & ~absent) | (num_values > 0),
            absent=absent,
            closed=self._closed.copy(),
            incoming=self._incoming,
            known_facts=self.known_facts,
        )
        return Description(self._sources, situation, LEADING, np.flatnonzero(situation.unnamed)[:2])

    def relation_examples(self, description: Description) -> tuple[Examples, Features]:
        """With the predicates of the examples, the likeliest first."""
        situation = description.situation
        predicates = np.flatnonzero(~situation.closed & (self._sources.population.steps >= 0))
        rows, guesses = description.relations(predicates)
        order = np.argsort(-guesses, kind="stable")
        kept = _some(order[~situation.unnamed[predicates[order]]], self._random)
        further = (self._values - situation.num_values)[predicates[kept]]
        return Examples(rows[kept], guesses[kept], further), predicates[kept]


def _some(order: Features, random: np.random.Generator) -> Features:
    """They are chosen without a look at the truth, so the examples need no weights."""
    return np.concatenate([order[:_TOP_ROWS], random.permutation(order[_TOP_ROWS:])[:_OTHER_ROWS]])


def _choices(keys: Counts, chances: Floats, limit: int) -> Iterator[Counts]:
    """The best tails of the predicates whose choices should find the most. `keys` come likeliest first."""
    order = np.argsort(keys >> 32, kind="stable")
    order = order[places_in_runs(keys[order] >> 32) < _OPTIONS]
    predicates = keys[order] >> 32
    mass = np.bincount(predicates, chances[order])
    for predicate in np.argsort(-mass, kind="stable")[: min(limit, np.count_nonzero(mass))]:
        yield keys[order[predicates == predicate]]
