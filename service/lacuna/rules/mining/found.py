"""Rules as rows of integers, which is how the families of rules hand them in.

A row has four atoms, the head first, and then its counts. An atom is a predicate id, a subject and an object.
An argument is a term id or one of the variables. An atom that is not used is `NONE` three times. `A` is the
head's subject and `B` its object, where those are variables. The body's atoms may come in any order.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lacuna.kb.relation import Counts
from lacuna.rules.mining.options import Cause

A, B, C, D = -1, -2, -3, -4
NONE = -9
MAX_ATOMS = 4
SUPPORT, BODY_SIZE, PCA_SIZE, PCA_SIDE, WIDTH = range(3 * MAX_ATOMS, 3 * MAX_ATOMS + 5)
"""The columns after the atoms. The side is 0 for the subject and 1 for the object."""

Atoms = tuple[ArrayLike, ArrayLike, ArrayLike]
"""One atom of many rules: each of predicate, subject and object is an array, or one value for all."""


class Found(NamedTuple):
    rows: Counts
    """Rules with exact counts. Those that miss a threshold are taken out and counted later."""
    removed: Mapping[Cause, int] = {}
    """The candidates that are not among the rows, by the threshold that they missed."""


def rows_of(
    atoms: Sequence[Atoms], support: Counts, body_size: ArrayLike, pca_size: ArrayLike, pca_side: ArrayLike
) -> Counts:
    """A row for each entry of `support`. The head comes first in `atoms`."""
    rows = np.full((len(support), WIDTH), NONE, np.int64)
    for column, values in enumerate(part for atom in atoms for part in atom):
        rows[:, column] = values
    for column, values in enumerate((support, body_size, pca_size, pca_side), SUPPORT):
        rows[:, column] = values
    return rows


def along(steps: ArrayLike, start: ArrayLike, end: ArrayLike) -> Atoms:
    """The atoms that lead from `start` to `end` by these steps of the index."""
    numbers = np.asarray(steps, np.int64)
    return numbers >> 1, np.where(numbers & 1, end, start), np.where(numbers & 1, start, end)


def atoms_of(rows: Counts) -> Counts:
    """A view by rule, atom, and then predicate, subject and object."""
    return rows[:, :SUPPORT].reshape(len(rows), MAX_ATOMS, 3)


def rename(arguments: Counts, old: ArrayLike, new: ArrayLike) -> Counts:
    return np.where(arguments == old, new, arguments)


def swap(arguments: Counts, one: int, other: int) -> Counts:
    return np.where(arguments == one, other, rename(arguments, other, one))
