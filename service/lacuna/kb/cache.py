"""Arrays that are kept between commands. The file may be deleted at any time."""

import io
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lacuna.kb.workspace import create_workspace
from lacuna.version import __version__

_MAX_ENTRIES = 100_000


class Cache:
    """One value for each key, valid for one stamp. Threads and processes may share the file.

    A cache that cannot be read or written, on a full disk say, only costs time: it raises nothing.
    """

    def __init__(self, home: Path) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str, stamp: str) -> list[NDArray[Any]] | None:
        rows = self._execute("SELECT types, data FROM arrays WHERE key = ? AND stamp = ?", key, stamp)
        if not rows:
            return None
        [(types, data)] = rows
        arrays, offset = [], 0
        for entry in types.split():
            dtype, *shape = entry.split(":")
            arrays.append(np.ndarray([int(size) for size in shape], dtype, data, offset))
            offset += _padded(arrays[-1].nbytes)
        return arrays

    def put(self, key: str, stamp: str, arrays: Sequence[NDArray[Any]]) -> None:
        types = " ".join(":".join([array.dtype.str, *map(str, array.shape)]) for array in arrays)
        data = io.BytesIO()
        for array in arrays:
            data.write(array.tobytes().ljust(_padded(array.nbytes), b"\0"))
        self._execute("REPLACE INTO arrays VALUES (?, ?, ?, ?)", key, stamp, types, data.getbuffer())

    def close(self) -> None:
        if self._connection:
            self._execute(
                "DELETE FROM arrays WHERE rowid < (SELECT max(rowid) FROM arrays) - ?", _MAX_ENTRIES
            )
            self._connection.close()
            self._connection = None

    def _execute(self, statement: str, *parameters: object) -> list[Any]:
        with self._lock, suppress(sqlite3.Error, OSError, OverflowError):
            self._connection = self._connection or self._open()
            return self._connection.execute(statement, parameters).fetchall()
        return []

    def _open(self) -> sqlite3.Connection:
        create_workspace(self._home)
        folder = self._home / "cache"
        folder.mkdir(mode=0o700, exist_ok=True)
        # Another version of Lacuna may compute other values, so each has a file of its own.
        connection = sqlite3.connect(
            folder / f"arrays-{__version__}.sqlite", isolation_level=None, check_same_thread=False
        )
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, stamp TEXT, types TEXT, data BLOB)"
        )
        return connection


def _padded(size: int) -> int:
    """Each array starts at a multiple of 8 bytes, where numpy can use it in place."""
    return -(-size // 8) * 8
