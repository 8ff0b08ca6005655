"""Reading tab-separated files of facts, labels and types."""

import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lacuna.errors import InputError
from lacuna.exchange.files import open_bytes
from lacuna.kb.encoding import Batch
from lacuna.kb.nodes import BATCH_SIZE
from lacuna.kb.terms import RDF_TYPE, RDFS_LABEL, canonical, is_literal, literal, resource


def read_facts(path: Path) -> Iterator[Batch]:
    for subjects, predicates, objects in _columns(path, "subject", "predicate", "object"):
        yield Batch(_names(subjects), _names(predicates), list(map(canonical, objects)))


def read_labels(path: Path) -> Iterator[Batch]:
    for subjects, labels in _columns(path, "id", "label"):
        texts = [canonical(label) if is_literal(label) else literal(label) for label in labels]
        yield Batch(_names(subjects), [RDFS_LABEL] * len(texts), texts)


def read_types(path: Path) -> Iterator[Batch]:
    for subjects, types in _columns(path, "entity", "type"):
        yield Batch(_names(subjects), [RDF_TYPE] * len(types), _names(types))


def _names(cells: tuple[str, ...]) -> list[str]:
    return [resource(cell) if cell[0] == '"' else canonical(cell) for cell in cells]


def _columns(path: Path, *names: str) -> Iterator[list[tuple[str, ...]]]:
    rows = _rows(path, names)
    while batch := list(islice(rows, BATCH_SIZE)):
        yield list(zip(*batch, strict=True))


def _rows(path: Path, names: tuple[str, ...]) -> Iterator[list[str]]:
    with open_bytes(path) as stream:
        for number, line in enumerate(io.TextIOWrapper(stream, "utf-8-sig"), 1):
            cells = line.rstrip("\t\n").split("\t")
            if len(cells) == len(names) and all(cells):
                yield cells
            elif line.strip():
                reason = f"Expected {len(names)} filled cells between tabs: {', '.join(names)}."
                raise InputError(reason, source=str(path), line=number, excerpt=line.rstrip("\n"))
