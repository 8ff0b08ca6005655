"""The state of an interview, real or simulated, as arrays."""

from typing import NamedTuple

import numpy as np

from lacuna.interview.evidence import Evidence
from lacuna.interview.features import Features, FeatureTable
from lacuna.interview.modelling.population import Population
from lacuna.kb.relation import Counts, Mask, pair_keys

OBJECT = 0xFFFFFFFF
"""The part of a key that holds its term."""
MAX_LINKS = 64
_MAX_LINKS_PER_STEP = 16


class Situation(NamedTuple):
    """A fact is a key of its predicate and its object. Keys ascend, and masks go by predicate."""

    table: FeatureTable
    """The population's, without the entity."""
    subject: int
    facts: Counts
    denied: Counts
    settled: Counts
    num_values: Counts
    present: Mask
    absent: Mask
    closed: Mask
    incoming: Counts
    """The facts of others that have the entity as their object, as keys of a step and a term."""
    known_facts: int

    @classmethod
    def of(cls, population: Population, evidence: Evidence) -> "Situation":
        size = len(population.steps)
        num_values, masks = np.zeros(size, np.int64), np.zeros((3, size), bool)
        num_values[list(evidence.num_values)] = list(evidence.num_values.values())
        for mask, predicates in zip(masks, (evidence.present, evidence.absent, evidence.closed), strict=True):
            mask[list(predicates)] = True
        return cls(
            table=evidence.table,
            subject=evidence.subject,
            facts=evidence.facts.keys,
            denied=evidence.denied.keys,
            settled=evidence.settled.keys,
            num_values=num_values,
            present=masks[0],
            absent=masks[1],
            closed=masks[2],
            incoming=incoming_links(population, evidence.subject),
            known_facts=evidence.known_facts,
        )

    @property
    def unnamed(self) -> Mask:
        """The predicates that have a value which is yet to be named."""
        unnamed: Mask = self.present & (self.num_values == 0)
        return unnamed

    def features(self, keys: Counts) -> Features:
        """Of those facts that are in the table."""
        found = self.table.find(keys >> 32, keys & OBJECT)
        return found[found >= 0]

    def links(self, population: Population) -> Counts:
        """Where the entity's facts lead in the graph, either way, as ascending keys of a step and a term."""
        steps = population.steps[self.facts >> 32]
        own = pair_keys(steps, self.facts & OBJECT)[steps >= 0]
        return np.sort(np.concatenate([own, self.incoming]))


def incoming_links(population: Population, subject: int) -> Counts:
    """A few for each step."""
    index, links = population.index, [np.empty(0, np.int64)]
    for slot in range(*index.term_slots[subject : subject + 2]) if subject < len(index.signatures) else ():
        if population.is_incoming[step := index.slot_steps[slot]]:
            terms = index.terms[index.slot_starts[slot] : index.slot_starts[slot + 1]]
            links.append(pair_keys(step, thinned(terms, _MAX_LINKS_PER_STEP)))
    return np.concatenate(links)


def thinned(items: np.ndarray, limit: int) -> np.ndarray:
    """At most `limit` of the items, evenly spaced."""
    return items if len(items) <= limit else items[np.arange(limit) * len(items) // limit]


def places_in_runs(ascending: np.ndarray) -> Counts:
    """For each value, how many equal ones come before it."""
    return np.arange(len(ascending)) - np.searchsorted(ascending, ascending)


def varied(keys: Counts, limit: int) -> Counts:
    """At most `limit` of some ascending keys, from as many predicates or steps as may be."""
    if len(keys) <= limit:
        return keys
    return keys[np.sort(np.argsort(places_in_runs(keys >> 32), kind="stable")[:limit])]
