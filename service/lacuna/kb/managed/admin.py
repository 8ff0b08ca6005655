"""Neo4j's admin importer, which builds a database from CSV files without transactions."""

import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lacuna.errors import StorageError
from lacuna.kb.managed import configuration, processes
from lacuna.kb.managed.class_archive import reuse_options
from lacuna.kb.managed.folder import ServerFolder
from lacuna.progress import Progress

ARRAY_DELIMITER = "\x1f"
MAX_FIELD_CHARACTERS = 1_000_000
"""A field must fit in the importer's buffer of 4 MB, with its quotes doubled."""

_BUILDING = "Building the database"
_HEAP_MB = 1024
_LONG_RUN_BYTES = 100_000_000
"""On less than this, Java's optimising compiler costs more time than it saves."""


class UnsuitableError(Exception):
    """The data has something that these CSV files cannot hold."""


class ImportFiles(NamedTuple):
    """CSV files in the draft folder. The `:ID` columns number all nodes from 0, in the order of `nodes`."""

    nodes: Mapping[str, Path]
    """By label."""
    relationships: Path


def run_import(library: Path, draft: ServerFolder, files: ImportFiles, progress: Progress) -> None:
    """Fill the data directory of a configured folder that has no database yet."""
    options = reuse_options(library)
    if files.relationships.stat().st_size < _LONG_RUN_BYTES:
        options.append("-XX:TieredStopAtLevel=1")
    command = [
        *configuration.java_command(library, "org.neo4j.cli.AdminTool", _HEAP_MB, *options),
        *("database", "import", "full", "neo4j"),
        "--id-type=actual",
        f"--array-delimiter=U+{ord(ARRAY_DELIMITER):04X}",
        "--bad-tolerance=0",
        "--path-pattern-style=none",
        # Commas separate paths, so the workspace's own path must stay out of them.
        *(f"--nodes={label}=./{path.name}" for label, path in files.nodes.items()),
        f"--relationships=./{files.relationships.name}",
    ]
    variables = processes.environment() | {"NEO4J_HOME": str(draft.path), "NEO4J_CONF": str(draft.conf)}
    with (
        draft.log.open("wb") as log,
        subprocess.Popen(
            command, cwd=draft.path, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        ) as importer,
    ):
        try:
            while importer.poll() is None:
                progress(_BUILDING, 0, None)
                with suppress(subprocess.TimeoutExpired):
                    importer.wait(0.2)
        finally:
            importer.kill()
    if importer.returncode:
        raise StorageError(f"Neo4j's importer failed, and the KB is as it was: {draft.last_fault()}")
    progress(_BUILDING, 1, 1)
