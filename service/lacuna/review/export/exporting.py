"""Chooses the accepted facts, and hands them to a format's writer."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO, cast, get_args

from lacuna.answers.events import Answer
from lacuna.confidence.audits.verdicts import with_twins
from lacuna.errors import InputError
from lacuna.exchange import rdf, tables
from lacuna.exchange.exporting import destination
from lacuna.exchange.rdf_writing import write_rdf
from lacuna.kb.encoding import Batch
from lacuna.kb.store import Store
from lacuna.kb.terms import Triple
from lacuna.review.export.cypher import as_cypher
from lacuna.review.export.quick_statements import as_quick_statements
from lacuna.review.listing import select_answers
from lacuna.review.models import Exported, ExportRequest, Format, LeftOut
from lacuna.review.standing import Standing, current_standing

_STATES = {
    "all": ("staged", "accepted", "committed"),
    "staged": ("staged", "accepted"),
    "accepted": ("accepted",),
    "committed": ("committed",),
}


def export_accepted(store: Store, file: Path | str | IO[bytes], request: ExportRequest) -> Exported:
    """Write the facts, with their twins, to a path that only a whole export replaces, or to a stream."""
    format = request.format or (Path(file).suffix[1:].lower() if isinstance(file, Path | str) else "tsv")
    if format not in get_args(Format):
        choices = ", ".join(get_args(Format))
        raise InputError(f"Give a format, or a file name that ends in one: {choices}.", field="format")
    standing = current_standing(store)
    profile = standing.agreement.profile
    facts = _facts(standing, select_answers(standing, request), request.state)
    lines: list[str] = []
    left_out: list[LeftOut] = []
    if format == "cypher":
        lines, left_out = as_cypher(facts, profile.snapshot, full_iris=request.full_iris)
    elif format == "qs":
        answered = _facts(standing, standing.by_number.values(), "all")
        # Not the reader's languages: the same request must give the same edits.
        language = (store.settings.language or "en").partition(",")[0].strip().lower().replace("_", "-")
        lines, left_out = as_quick_statements(facts, profile, answered, standing.names, language)
    with destination(file) as stream:
        if syntax := rdf.FORMATS.get(format):
            write_rdf([Batch.of(facts)], stream, syntax, profile.snapshot.catalog.prefixes)
        elif format in ("tsv", "csv"):
            tables.write_table([Batch.of(facts)], stream, format, graphs=False)
        else:
            stream.writelines(f"{line}\n".encode() for line in lines)
    return Exported(format=cast(Format, format), facts=len(facts) - len(left_out), left_out=left_out)


def _facts(standing: Standing, answers: Iterable[Answer], wanted: str) -> list[Triple]:
    """Without those that were removed from the KB after their commit."""
    facts = set()
    for answer in answers:
        if answer.object and (state := standing.states[answer.number]) in _STATES[wanted]:
            fact = answer.subject, answer.predicate, answer.object
            if state != "committed" or standing.agreement.is_recorded(fact):
                facts.update(with_twins(standing.agreement.profile, fact))
    return sorted(facts)
