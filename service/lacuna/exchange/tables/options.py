"""What a user can say about a table that does not speak for itself."""

from typing import Literal

from pydantic import Field, field_validator

from lacuna.model import Model

WORKBOOK_FORMATS = ("xlsx", "xlsm")
FORMATS = ("tsv", "csv", "txt", "tab", *WORKBOOK_FORMATS)

_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|"}


class TableOptions(Model):
    """How to read tables. What is left out is taken from each file, or asked for if it is ambiguous."""

    header: bool | None = None
    """Whether the first row names the columns."""
    columns: list[str] | None = None
    """Each column's role in order, with `-` for one to leave out; or entries such as `subject=Person`."""
    wide: bool = False
    """Whether there is a row for each entity and a column for each predicate."""
    separator: str | None = None
    """One character, or `tab`, `comma`, `semicolon`, `space` or `pipe`."""
    quotes: Literal["cells", "literals", "names"] | None = None
    """Whether double quotes wrap cells as in CSV, mark literals, or are part of names."""
    encoding: str | None = None
    """Such as `cp1250` or `shift_jis`."""
    sheet: str | None = None
    """The name of a workbook's sheet."""
    skip_rows: int = Field(default=0, ge=0, le=10_000)
    """How many rows above the table to leave out, blank ones included."""

    @field_validator("columns", mode="before")
    @classmethod
    def _split(cls, columns: object) -> object:
        return columns.split(",") if isinstance(columns, str) else columns

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        separator = given and _SEPARATORS.get(given.lower(), given)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n\0'):
            raise ValueError("Give one character, or tab, comma, semicolon, space or pipe")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(f"There is no encoding {encoding}. Try one such as utf-8 or cp1252") from None
        return encoding
