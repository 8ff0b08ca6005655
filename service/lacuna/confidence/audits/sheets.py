"""An audit's questions as a spreadsheet, and the answers that come back in it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple, cast, get_args

from lacuna.answers.events import Verdict
from lacuna.confidence.audits.models import AuditQuestion, GivenAnswer, SheetFormat
from lacuna.errors import InputError
from lacuna.exchange.reading import Document, Reading
from lacuna.exchange.tables import TableOptions, write_rows
from lacuna.exchange.tables.roles import Kind, words
from lacuna.exchange.tables.table import open_table

_HEADER = ("question", "text", "answer", "who", "subject", "predicate", "object")
_SHEET = Kind(
    {
        "question": words("id questionid"),
        "answer": words("answers verdict response"),
        "who": words("annotator reviewer answeredby"),
    },
    required=(("question", "answer"),),
    orders={2: ("question", "answer"), len(_HEADER): ("question", "-", "answer", "who", "-", "-", "-")},
)
_QUESTION_ID = re.compile(r"(a\d{1,9})q\d{1,9}", re.ASCII)
_SPELLINGS: dict[Verdict, tuple[str, ...]] = {
    "yes": ("y", "yes", "true", "1"),
    "no": ("n", "no", "false", "0"),
    "skip": ("s", "skip", "?", "unknown", "unsure", "don't know", "dont know"),
}
_VERDICTS = {spelling: verdict for verdict, spellings in _SPELLINGS.items() for spelling in spellings}
_WIDTHS = {"A": 10, "B": 80, "C": 10, "D": 14, "E": 24, "F": 24, "G": 24}


class Sheet(NamedTuple):
    audit: str
    answers: dict[str, list[GivenAnswer]]
    """By person."""
    lines: dict[str, int]
    """Where each answered question is."""
    blank: int


def read_sheet(document: Document, reading: Reading, options: TableOptions, who: str) -> Sheet:
    """Rows may be in any order. Only the columns question, answer and who are read; `who` fills in for it."""
    table = open_table(document, reading, options, _SHEET)
    table.required = table.may_be_empty = ("question",)
    columns, audits, blank = table.layout.columns, set(), 0
    given: dict[str, dict[str, Verdict]] = {}
    places: dict[str, int] = {}
    for lines, cells in table.blocks():
        people = cells[columns["who"]] if "who" in columns else [""] * len(lines)
        rows = zip(lines, cells[columns["question"]], cells[columns["answer"]], people, strict=True)
        for line, question, answer, person in rows:
            if match := _QUESTION_ID.fullmatch(question.lower()):
                audits.add(match[1])
            if not answer:
                blank += bool(match)
            elif not match:
                table.bad_row(line, f"“{question[:40]}” is not the id of a question, such as a1q7.")
            elif not (verdict := read_verdict(answer)):
                table.bad_row(line, f"“{answer[:40]}” is not an answer. Write yes, no or skip, or nothing.")
            elif given.setdefault(person or who, {}).setdefault(match[0], verdict) != verdict:
                table.bad_row(line, f"{match[0]} has another answer on line {places[match[0]]}. Keep one.")
            else:
                places[match[0]] = line
    if len(audits) != 1:
        found = f"questions of the audits {' and '.join(sorted(audits))}" if audits else "no questions"
        raise InputError(
            f"The table has {found}. Give a table that one audit exported.", source=document.name
        )
    reading.warnings[:] = [warning for warning in reading.warnings if "Left out the columns" not in warning]
    answers = {
        person: [GivenAnswer(question=question, answer=verdict) for question, verdict in own.items()]
        for person, own in given.items()
    }
    return Sheet(audits.pop(), answers, places, blank)


def read_verdict(text: str) -> Verdict | None:
    """An answer as people type it."""
    return _VERDICTS.get(text.strip().casefold().replace("\u2019", "'").rstrip(".!"))


def sheet_format(file: Path | str | IO[bytes]) -> SheetFormat:
    """By the file's ending. A stream gets CSV."""
    ending = Path(file).suffix[1:].lower() if isinstance(file, Path | str) else "csv"
    if ending not in get_args(SheetFormat):
        raise InputError("Give a file name that ends in .xlsx, .csv or .tsv.")
    return cast(SheetFormat, ending)


def write_sheet(questions: Sequence[AuditQuestion], stream: IO[bytes], format: SheetFormat) -> None:
    rows = [[q.id, q.text, "", "", q.subject, q.predicate, q.object or ""] for q in questions]
    if format == "xlsx":
        _write_workbook(rows, stream)
    else:
        stream.write("\ufeff".encode())  # Without the mark, Excel garbles accents.
        write_rows(_HEADER, rows, stream, format)


def _write_workbook(rows: list[list[str]], stream: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    with Workbook(stream, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Audit"), book.add_format({"bold": True})
        for number, row in enumerate([_HEADER, *rows]):
            for column, text in enumerate(row):
                if text:  # As a string, so that no name is taken for a formula or a link.
                    sheet.write_string(number, column, text, None if number else bold)
        for letter, width in _WIDTHS.items():
            sheet.set_column(f"{letter}:{letter}", width)
        sheet.freeze_panes(1, 0)
        answer = _HEADER.index("answer")
        choices = {"validate": "list", "source": list(_SPELLINGS), "show_error": False}
        sheet.data_validation(1, answer, max(len(rows), 1), answer, choices)
