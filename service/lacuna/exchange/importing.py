"""Importing files: all are read first, and then written as one change."""

from collections.abc import Iterator
from pathlib import Path

from lacuna.errors import InputError
from lacuna.exchange import rdf, tables
from lacuna.exchange.files import extension
from lacuna.kb.encoding import Batch, encode
from lacuna.kb.store import Store
from lacuna.kb.writer import write_facts
from lacuna.model import Model
from lacuna.progress import Progress, silent

_TABLES = (".tsv", ".txt")


class ImportRequest(Model):
    sources: list[Path] = []
    labels: Path | None = None
    """A table of ids and their labels."""
    types: Path | None = None
    """A table of entities and their classes."""
    base: str | None = None
    """The IRI against which relative IRIs are resolved."""


class ImportReply(Model):
    read: int
    """Distinct facts in the sources."""
    added: int
    """Those of them that were new."""
    revision: int


def import_files(store: Store, request: ImportRequest, progress: Progress = silent) -> ImportReply:
    prefixes: dict[str, str] = {}
    readers = [_reader(path, request.base, prefixes) for path in request.sources]
    readers += [tables.read_labels(request.labels)] if request.labels else []
    readers += [tables.read_types(request.types)] if request.types else []
    if not readers:
        raise InputError("Name at least one file to import.")

    def batches() -> Iterator[Batch]:
        done = 0
        for reader in readers:
            for batch in reader:
                yield batch
                done += len(batch.subjects)
                progress("Reading facts", done, None)

    facts = encode(batches())
    written = write_facts(store, facts, prefixes=prefixes, progress=progress)
    return ImportReply(read=len(facts), added=written.added, revision=written.revision)


def _reader(path: Path, base: str | None, prefixes: dict[str, str]) -> Iterator[Batch]:
    if extension(path) in rdf.FORMATS:
        return rdf.read_rdf(path, base, prefixes)
    if extension(path) in _TABLES:
        return tables.read_facts(path)
    endings = ", ".join([*_TABLES, *rdf.FORMATS])
    raise InputError(f"The name must end in one of {endings}, with or without .gz.", source=str(path))
