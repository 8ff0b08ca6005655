"""Reduces a stream of predicted pairs to a coverage, in memory that does not grow with the stream."""

import numpy as np

from lacuna.kb.relation import Counts, Ids, Relation, among, distinct, pair_keys
from lacuna.rules.coverage import Coverage, Side


class Tally:
    """Counts one rule's pairs. No pair may be added twice."""

    def __init__(self, head: Relation) -> None:
        self._head = head
        self._subjects = self._objects = np.empty(0, np.int32), np.empty(0, np.int64)
        self._recorded = [np.empty(0, np.int64)]

    def add(self, subjects: Ids, objects: Ids) -> None:
        self._subjects = _merge(*self._subjects, subjects)
        self._objects = _merge(*self._objects, objects)
        keys = pair_keys(subjects, objects)
        self._recorded.append(keys[among(keys, self._head.keys)])

    def coverage(self) -> Coverage:
        return Coverage(
            Side.of(*self._subjects, self._head.distinct_subjects),
            Side.of(*self._objects, self._head.distinct_objects),
            Relation.from_keys(np.sort(np.concatenate(self._recorded))),
            self._head,
        )


def _merge(ids: Ids, counts: Counts, more: Ids) -> tuple[Ids, Counts]:
    more_ids, more_counts = np.unique(more, return_counts=True)
    merged_ids = distinct(np.concatenate([ids, more_ids]))
    merged = np.zeros(len(merged_ids), np.int64)
    merged[np.searchsorted(merged_ids, ids)] = counts
    merged[np.searchsorted(merged_ids, more_ids)] += more_counts
    return merged_ids, merged
