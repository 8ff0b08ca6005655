"""How each predicate is used: its counts, and the kinds of its values."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from lacuna.kb.relation import Counts, Floats, Ids
from lacuna.kb.snapshot import Snapshot

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NEARLY_ALL = 0.9
ENTITY = "entity"
"""The kind of a value that is not a literal. A literal's is what follows its closing quote."""

_known: "WeakKeyDictionary[Snapshot, Usage]" = WeakKeyDictionary()


def usage_of(snapshot: Snapshot) -> "Usage":
    """Counted once for as long as the snapshot lives."""
    if snapshot not in _known:
        _known[snapshot] = _count(snapshot)
    return _known[snapshot]


@dataclass(frozen=True, eq=False)
class Usage:
    """Each matrix has a row for each predicate, and counts its facts."""

    by_subject: "csr_array"
    by_object: "csr_array"
    by_kind: "csr_array"
    kind_names: list[str]

    @cached_property
    def facts(self) -> Counts:
        return np.asarray(self.by_subject.sum(axis=1), np.int64)

    @cached_property
    def subjects(self) -> Counts:
        return np.asarray(np.diff(self.by_subject.indptr), np.int64)

    @cached_property
    def objects(self) -> Counts:
        return np.asarray(np.diff(self.by_object.indptr), np.int64)

    @cached_property
    def unique(self) -> Floats:
        """The share of facts whose value no other subject has."""
        return np.asarray((self.by_object == 1).sum(axis=1) / np.maximum(self.facts, 1), float)

    def kinds(self, predicate: int) -> dict[str, int]:
        """A predicate's facts by the kind of their value, most first."""
        kinds, counts = row_of(self.by_kind, predicate)
        return {self.kind_names[kinds[i]]: int(counts[i]) for i in np.argsort(-counts, kind="stable")}


def tally(rows: Ids, columns: Ids, shape: tuple[int, int]) -> "csr_array":
    """How often each pair of a row and a column occurs."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows), np.int64), (rows, columns)), shape=shape)


def row_of(matrix: "csr_array", row: int) -> tuple[Ids, Counts]:
    """The columns of a row that are not zero, and their values."""
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[span], matrix.data[span]


def _count(snapshot: Snapshot) -> Usage:
    numbers = {ENTITY: 0}
    kinds = np.zeros(len(snapshot.terms), np.int32)
    literals = np.flatnonzero(snapshot.is_literal)
    endings = (snapshot.terms[number].rpartition('"')[2] for number in literals.tolist())
    kinds[literals] = [numbers.setdefault(ending, len(numbers)) for ending in endings]
    shape = len(snapshot.relations), len(snapshot.terms)
    return Usage(
        tally(snapshot.predicates, snapshot.subjects, shape),
        tally(snapshot.predicates, snapshot.objects, shape),
        tally(snapshot.predicates, kinds[snapshot.objects], (shape[0], len(numbers))),
        list(numbers),
    )
