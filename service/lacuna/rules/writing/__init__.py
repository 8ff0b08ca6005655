"""Writing rules to files. What a format cannot express is left out and reported, never bent to fit."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import IO

from lacuna.errors import InputError
from lacuna.kb.catalog import Catalog
from lacuna.rules.writing.counted import CountedRule, WrittenRules
from lacuna.rules.writing.cypher import write_cypher
from lacuna.rules.writing.miners import write_amie, write_anyburl
from lacuna.rules.writing.printed import write_csv, write_json, write_text
from lacuna.rules.writing.sparql import write_sparql

__all__ = ["RULE_FORMATS", "CountedRule", "WrittenRules", "format_of_path", "write_rules"]

RULE_FORMATS = {
    "text": "text/plain",
    "amie": "text/tab-separated-values",
    "anyburl": "text/tab-separated-values",
    "json": "application/json",
    "csv": "text/csv",
    "cypher": "text/plain",
    "sparql": "application/sparql-query",
}
"""The media type of each format."""

_ENDINGS = {"tsv": "amie", "cql": "cypher", "rq": "sparql"}
_MISLEADING_ENDINGS = ("xlsx", "xls", "ods", "gz", "bz2", "xz", "zip")
"""No program would open text under such a name."""
_WRITERS = {
    "text": write_text,
    "amie": write_amie,
    "anyburl": write_anyburl,
    "json": write_json,
    "csv": write_csv,
    "cypher": write_cypher,
    "sparql": write_sparql,
}


def write_rules(
    results: Sequence[CountedRule],
    stream: IO[bytes],
    format: str,
    catalog: Catalog,
    *,
    headline: bool = False,
) -> WrittenRules:
    """Write the rules in order, as UTF-8.

    With `headline`, AnyBURL's counts are made up so that its readers apply the headline confidence.
    """
    if format not in _WRITERS:
        raise InputError(f"Rules are written as {', '.join(_WRITERS)}, not {format}.", field="format")
    if not headline:
        return _WRITERS[format](results, stream, catalog)
    if format != "anyburl":
        raise InputError("Only the format anyburl has counts to make up.", field="headline")
    return write_anyburl(results, stream, catalog, headline=True)


def format_of_path(path: PurePath | str) -> str:
    """The format that a file's ending stands for, or else `text`. Refuses a workbook or an archive.

    >>> format_of_path("rules.CSV"), format_of_path("rules.rq"), format_of_path("rules.txt")
    ('csv', 'sparql', 'text')
    """
    ending = PurePath(path).suffix[1:].lower()
    if ending in _MISLEADING_ENDINGS:
        raise InputError(f"Rules are not written as .{ending}. End the name in .csv, .json or .txt instead.")
    return ending if ending in RULE_FORMATS else _ENDINGS.get(ending, "text")
