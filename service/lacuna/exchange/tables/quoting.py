"""What double quotes mean in a file with tabs.

A spreadsheet wraps some cells in quotes and doubles the quotes within. Other programs write cells as they
are, so that a quote starts a literal or belongs to a name.
"""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

from lacuna.errors import InputError

_WRAPPED = re.compile(r'"(?:[^"]++|"")*+"')
_UNCLOSED = re.compile(r'"(?:[^"]++|"")*+')
_NUMBER = re.compile(r"[-+\d.,eE%]*")
_MOST_LINES_IN_CELL = 1_000


def quotes_wrap_cells(source: str, sample: list[str], lines: Iterator[str], has_literals: bool) -> bool:
    """Whether a spreadsheet wrote the quotes. The first cell that only one kind of writer makes decides.

    Raises `InputError` if none does, and a cell would be a name one way and a literal the other.
    """
    rows = [_cells(line) for line in sample]
    if 2 * sum(map(_all_text_is_wrapped, rows)) > sum(len(row) > 1 for row in rows):
        return True
    undecided = None
    for line in lines:
        if '"' not in line:
            continue
        cells = _cells(line)
        for column, cell in enumerate(cells):
            if not cell.startswith('"'):
                if '"' in cell:
                    return False
            elif not _WRAPPED.fullmatch(cell):
                return bool(_UNCLOSED.fullmatch(cell)) and _closes_later(line, lines)
            elif '"' in cell[1:-1]:
                return True
            elif "," not in cell and ";" not in cell:
                return False
            elif column == 0 or not has_literals:
                return True
            else:
                undecided = undecided or cells
    return undecided is not None and _is_name_with_comma(source, undecided, rows)


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("\t")]


def _all_text_is_wrapped(row: list[str]) -> bool:
    texts = [cell for cell in row if not _NUMBER.fullmatch(cell)]
    return len(row) > 1 and bool(texts) and all(map(_WRAPPED.fullmatch, texts))


def _closes_later(line: str, lines: Iterator[str]) -> bool:
    """Whether a cell holds tabs or line breaks, rather than two stray quotes having rows between them."""
    try:
        row = next(csv.reader(chain([line], islice(lines, _MOST_LINES_IN_CELL)), csv.excel_tab, strict=True))
    except csv.Error:
        return False
    names = [cell for cell in row if not (cell.startswith("<") and cell.endswith(">"))]
    return not any(re.search(r"[\r\n].*\t", cell) for cell in names)


def _is_name_with_comma(source: str, cells: list[str], rows: list[list[str]]) -> bool:
    """Settle a cell such as `"Paris, Texas"` by the rest of the table."""
    bare = [[cell for cell in row if not cell.startswith('"')] for row in rows]
    if any("," in cell for row in bare for cell in row):
        return False  # A spreadsheet would have wrapped that cell too.
    if len(cells) > 1 and any(len(row) == len(cells) and row[1] == cells[1] for row in bare):
        return True  # The predicate's other objects are names.
    cell = next(cell for cell in cells if cell.startswith('"'))
    raise InputError(
        f"{cell[:80]} may be a literal, or a name that a spreadsheet put in quotes. "
        "Pass --quotes literals or --quotes cells.",
        source=source,
    )
