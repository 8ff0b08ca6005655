"""A rule's coverage: how its distinct predicted pairs spread over terms, and which of them are facts."""

from dataclasses import dataclass

import numpy as np

from lacuna.kb.relation import Counts, Ids, Mask, Relation, among


@dataclass(frozen=True, eq=False)
class Side:
    """The subjects, or the objects, of the predicted pairs."""

    ids: Ids
    """Ascending. A head constant that the KB lacks has an id of `Catalog.num_terms` or more."""
    counts: Counts
    """The predicted pairs of each term, at least 1."""
    known: Mask
    """Whether the term has any fact of the head predicate on this side."""

    @classmethod
    def of(cls, ids: Ids, counts: Counts, head_ids: Ids) -> "Side":
        """`head_ids` are the head predicate's distinct terms on this side, ascending."""
        return cls(ids, counts, among(ids, head_ids))


@dataclass(frozen=True, eq=False)
class Coverage:
    """Its size follows the number of terms and facts, however many pairs are predicted."""

    subjects: Side
    objects: Side
    recorded: Relation
    """The predicted pairs that are facts."""
    head: Relation
    """All facts of the head predicate."""

    @classmethod
    def from_pairs(cls, pairs: Relation, head: Relation) -> "Coverage":
        """The coverage of a rule that predicts exactly `pairs`."""
        is_fact = among(pairs.keys, head.keys)
        return cls(
            Side.of(*np.unique(pairs.subjects, return_counts=True), head.distinct_subjects),
            Side.of(*np.unique(pairs.objects, return_counts=True), head.distinct_objects),
            Relation(pairs.subjects[is_fact], pairs.objects[is_fact]),
            head,
        )

    @property
    def predictions(self) -> int:
        """The number of distinct predicted pairs, also called the body size."""
        return int(self.subjects.counts.sum())

    @property
    def support(self) -> int:
        """The number of predicted pairs that are facts."""
        return len(self.recorded)
