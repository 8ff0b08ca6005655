"""How many rows to read at once, so that long rows need no more memory than short ones."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TypeVar

Row = TypeVar("Row")

FIRST_ROWS = 16
_CHARACTERS = 2**21


def next_rows(rows: int, characters: int, most: int) -> int:
    """The size of the next block, after one of `rows` rows that held this many characters."""
    return max(1, min(4 * rows, most, rows * _CHARACTERS // max(characters, 1)))


def take(rows: Iterable[Row], most: int, length: Callable[[Row], int]) -> list[Row]:
    """The first `most` rows, or fewer if they are long."""
    taken, characters = [], 0
    for row in islice(rows, most):
        taken.append(row)
        if (characters := characters + length(row)) > _CHARACTERS and len(taken) >= FIRST_ROWS:
            break
    return taken
