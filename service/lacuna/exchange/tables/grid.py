"""Rows of cells, before anything is known of what they mean."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

Row = list[str]

BLOCK_ROWS = 2_000
SAMPLE_ROWS = 1_000
UNREADABLE = "\0\0Unreadable: "
"""Starts a cell that could not be read, and is followed by the reason. No valid cell holds a NUL."""


class Block(NamedTuple):
    lines: Sequence[int]
    """The line on which each row starts."""
    rows: list[Row]


@dataclass(frozen=True)
class Grid:
    source: str
    blocks: Callable[[], Generator[Block, None, None]]
    """Reads the rows anew on each call, without those that the user asked to skip."""
    ragged: bool = False
    """Whether a row may have lost its last empty cells, as when an editor trims tabs."""

    def sample(self) -> Block:
        """The first rows, with their cells stripped."""
        with closing(self.blocks()) as blocks:
            lines, rows = next(blocks, Block([], []))
        return Block(lines, [[cell.strip() for cell in row] for row in rows])


def filled_width(row: Row) -> int:
    """The width of a row without its last empty cells."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def is_comment(row: Row) -> bool:
    """Whether a row is one cell that starts a comment, or the fence of a table copied from Markdown."""
    return len(row) == 1 and row[0].startswith(("#", "```"))
