"""The shortcut for a large first import: CSV files from which Neo4j's admin importer builds a database."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from lacuna.kb.catalog import Catalog, Predicate
from lacuna.kb.encoding import DEFAULT_GRAPH, EncodedFacts, group_rows
from lacuna.kb.managed.admin import ARRAY_DELIMITER, MAX_FIELD_CHARACTERS, ImportFiles, UnsuitableError
from lacuna.kb.nodes import BATCH_SIZE, term_batches
from lacuna.kb.schema import new_change_id, new_meta
from lacuna.kb.store import Store
from lacuna.progress import Progress

_CSV_TYPES = {str: "string", int: "long", bool: "boolean"}


def build_database(
    store: Store,
    facts: EncodedFacts,
    prefixes: Mapping[str, str],
    record: Mapping[str, Any],
    progress: Progress,
) -> bool:
    """Make these facts revision 1 of the KB, as `write_facts` would. The server is left stopped.

    Returns False, with nothing changed, unless the server is managed, holds nothing and has no other user.
    """
    change = new_change_id()
    meta = new_meta() | {"revision": 1, "change": change, "num_terms": len(facts.terms), "unindexed": True}
    meta["prefixes"] = json.dumps(prefixes)
    sizes = np.bincount(facts.predicates).tolist()
    predicates = [
        predicate._replace(facts=sizes[predicate.id], version=change)
        for predicate in Catalog.empty().register(facts.predicate_terms)
    ]
    others: dict[str, list[dict[str, Any]]] = {
        "Lacuna": [meta],
        "Lease": [{}],
        "Predicate": [predicate._asdict() for predicate in predicates],
        "Import": [{**record, "number": 1, "added": len(facts), "revision": 1}],
    }

    def write_files(folder: Path) -> ImportFiles:
        nodes = _write_terms(folder, facts.terms, progress)
        next_id = len(facts.terms)
        for label, rows in others.items():
            nodes[label] = _write_nodes(folder / f"{label}.csv", rows, next_id)
            next_id += len(rows)
        return ImportFiles(nodes, _write_facts(folder / "facts.csv", facts, predicates, progress))

    try:
        return store.database.replace(write_files, progress)
    except UnsuitableError:
        return False


def _write_terms(folder: Path, terms: Sequence[str], progress: Progress) -> dict[str, Path]:
    paths = {"Resource": folder / "resources.csv", "Literal": folder / "literals.csv"}
    with _create(paths["Resource"]) as resources, _create(paths["Literal"]) as literals:
        resources.write(":ID,id:long,uri\n")
        literals.write(":ID,id:long,term,key\n")
        for batch in term_batches(terms, np.arange(len(terms))):
            ids, texts = batch.positions.tolist(), _quotable(batch.terms)
            if batch.kind == "resources":
                resources.writelines([f'{n},{n},"{text}"\n' for n, text in zip(ids, texts, strict=True)])
            else:
                rows = zip(ids, texts, batch.keys(), strict=True)
                literals.writelines([f'{n},{n},"{text}",{key}\n' for n, text, key in rows])
            progress("Preparing terms", ids[-1], len(terms))
    return paths


def _write_nodes(path: Path, rows: list[dict[str, Any]], first_id: int) -> Path:
    with _create(path) as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        file.write(
            ",".join([":ID", *(f"{key}:{_CSV_TYPES[type(value)]}" for key, value in rows[0].items())]) + "\n"
        )
        for number, row in enumerate(rows, first_id):
            _quotable([str(value) for value in row.values()] or [""])
            writer.writerow([number, *row.values()])
    return path


def _write_facts(path: Path, facts: EncodedFacts, predicates: list[Predicate], progress: Progress) -> Path:
    with _create(path) as file:
        file.write(":START_ID,:END_ID,:TYPE,graphs:string[]\n")
        for start in range(0, len(facts), BATCH_SIZE):
            batch = np.arange(start, min(start + BATCH_SIZE, len(facts)))
            for rows in group_rows(batch, facts.graphs, facts.predicates):
                name, graphs = (
                    predicates[facts.predicates[rows[0]]].type,
                    facts.graph_sets[facts.graphs[rows[0]]],
                )
                line = f"%d,%d,{name},{_graphs_field(graphs).replace('%', '%%')}\n"
                ends = np.column_stack([facts.subjects[rows], facts.objects[rows]])
                file.write(line * len(rows) % tuple(ends.ravel().tolist()))
            progress("Preparing facts", start + len(batch), len(facts))
    return path


def _graphs_field(graphs: tuple[str, ...]) -> str:
    if graphs == (DEFAULT_GRAPH,):
        return ""
    if any(ARRAY_DELIMITER in graph for graph in graphs):
        raise UnsuitableError
    return f'"{_quotable([ARRAY_DELIMITER.join(graphs)])[0]}"'


def _quotable(texts: list[str]) -> list[str]:
    """The texts with their quotes doubled. The importer is only quick on short fields of one line."""
    joined = "\0".join(texts)
    if "\n" in joined or "\r" in joined or max(map(len, texts)) > MAX_FIELD_CHARACTERS:
        raise UnsuitableError
    return joined.replace('"', '""').split("\0") if '"' in joined else texts


def _create(path: Path) -> IO[str]:
    return path.open("w", encoding="utf-8", newline="")
