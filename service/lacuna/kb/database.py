"""The connection to Neo4j. Every query goes through here, and comes back with Lacuna's own errors."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import neo4j
from neo4j import Record
from neo4j.exceptions import (
    AuthError,
    ConfigurationError,
    DatabaseError,
    DriverError,
    Forbidden,
    Neo4jError,
    TransientError,
)

from lacuna.errors import InputError, LacunaError, LimitError, StorageError, UnavailableError
from lacuna.kb.managed import ManagedServer
from lacuna.kb.managed.admin import ImportFiles
from lacuna.progress import Progress, silent
from lacuna.settings import Settings
from lacuna_cypher.named import query

_TIMED_OUT = ("TransactionTimedOut", "LockClientStopped", "LockAcquisitionTimeout")


class ConnectionLostError(UnavailableError):
    """Neo4j did not answer. Whether a write in flight took effect is unknown."""


class Transaction:
    def __init__(self, transaction: neo4j.Transaction) -> None:
        self._transaction = transaction

    def run(self, text: str, **parameters: Any) -> list[Record]:
        return list(self._transaction.run(_versioned(text), parameters))


class Database:
    """Connects on first use, and again after a lost connection. Threads may share it."""

    def __init__(self, settings: Settings, progress: Progress = silent) -> None:
        self._settings = settings
        self._server = None if settings.neo4j_uri else ManagedServer(settings, progress)
        self._lock = threading.RLock()
        self._driver: neo4j.Driver | None = None
        self._request = threading.local()

    @contextmanager
    def one_request(self) -> Iterator[None]:
        """Within this, `recall` reuses this thread's reads. Nothing in it is older than the request."""
        self._request.rows = {}
        try:
            yield
        finally:
            del self._request.rows

    def recall(self, text: str) -> list[Record]:
        """As `run`, but what this request last read will do, unless it has written since."""
        return self._remembered().get(text) or self.run(text)

    def run(self, text: str, **parameters: Any) -> list[Record]:
        """Run a query that is safe to repeat: it is tried again after a lost connection."""
        try:
            return self._run(text, parameters)
        except ConnectionLostError:
            return self._run(text, parameters)

    def write(self, text: str, **parameters: Any) -> list[Record]:
        """As `run`, for a query that changes what `recall` may hold."""
        try:
            return self.run(text, **parameters)
        finally:
            self._remembered().clear()

    def stream(
        self, text: str, parameters: dict[str, Any], *, timeout_seconds: float | None = None
    ) -> Generator[Record, None, None]:
        """Run a read exactly once. Running out of time or memory is a `LimitError`."""
        with self._session(neo4j.READ_ACCESS) as session:
            try:
                yield from session.run(neo4j.Query(_versioned(text), timeout=timeout_seconds), parameters)
            except Neo4jError as error:
                if _timed_out(error):
                    reason = f"The query did not finish within {timeout_seconds or 'its'} seconds."
                    raise LimitError(reason, setting="query_timeout_seconds") from None
                if "Memory" in error.code:
                    raise LimitError("The query ran out of memory.", setting="neo4j_heap_mb") from None
                raise

    @contextmanager
    def transaction(self, *, commit: bool = True, timeout_seconds: float = 0) -> Iterator[Transaction]:
        """One transaction, tried once. A timeout of 0 is none; passing one raises `TimeoutError`."""
        with self._session() as session, session.begin_transaction(timeout=timeout_seconds) as transaction:
            try:
                yield Transaction(transaction)
            except Neo4jError as error:
                if timeout_seconds and _timed_out(error):
                    raise TimeoutError from None
                raise
            finally:
                self._remembered().clear()
            if not commit:
                transaction.rollback()

    def connect(self) -> None:
        """Start the managed server now, if it is not running."""
        self._connect()

    def replace(self, write_files: Callable[[Path], ImportFiles], progress: Progress) -> bool:
        """See `ManagedServer.replace`. Other threads wait. An outside server is never replaced."""
        if not self._server:
            return False
        stored = query("schema.anything_stored")
        with self._lock:
            if self._server.has_database() and self.run(stored):
                return False
            try:
                # This second look is under the server's lock, so it must not try to reconnect.
                return self._server.replace(lambda: not self._run(stored, {}), write_files, progress)
            finally:
                if self._driver and not self._server.status().running:
                    self._forget(self._driver)

    def close(self) -> None:
        with self._lock:
            if self._driver:
                self._driver.close()
                self._driver = None
            if self._server:
                self._server.release()

    def _run(self, text: str, parameters: dict[str, Any]) -> list[Record]:
        with self._session() as session:
            rows = list(session.run(_versioned(text), parameters))
        if not parameters:
            self._remembered()[text] = rows
        return rows

    def _remembered(self) -> dict[str, list[Record]]:
        return getattr(self._request, "rows", {})

    @contextmanager
    def _session(self, access: str = neo4j.WRITE_ACCESS) -> Iterator[neo4j.Session]:
        driver = self._connect()
        try:
            with driver.session(
                database=self._settings.neo4j_database,
                default_access_mode=access,
                bookmark_manager=driver.execute_query_bookmark_manager,
            ) as session:
                yield session
        except (DriverError, ValueError) as error:
            if not is_unreachable(error):
                raise
            self._forget(driver)
            hint = "See `lacuna db status`." if self._server else "Check that LACUNA_NEO4J_URI is up."
            raise ConnectionLostError(f"Neo4j does not answer. {hint}") from error
        except Neo4jError as error:
            if known := _explain(error):
                raise known from error
            raise

    def _connect(self) -> neo4j.Driver:
        with self._lock:
            self._driver = self._driver or self._open()
            return self._driver

    def _forget(self, driver: neo4j.Driver) -> None:
        with self._lock:
            if self._driver is driver:
                self._driver = None
                driver.close()

    def _open(self) -> neo4j.Driver:
        settings = self._settings
        if self._server:
            uri, user, password = self._server.acquire()
        else:
            uri, user = str(settings.neo4j_uri), settings.neo4j_user
            password = settings.neo4j_password.get_secret_value() if settings.neo4j_password else ""
        try:
            return neo4j.GraphDatabase.driver(
                uri,
                auth=(user, password) if password else None,
                telemetry_disabled=True,
                notifications_min_severity="OFF",
                connection_timeout=10,
            )
        except (ConfigurationError, ValueError):
            # The driver's message may quote the URI, and with it a password.
            reason = "Write it as bolt://HOST:PORT or neo4j://HOST:PORT, without a user or password."
            raise InputError(reason, field="LACUNA_NEO4J_URI") from None


def is_unreachable(error: Exception) -> bool:
    """Whether the driver could not reach its server. Some failures to look up a host are a `ValueError`."""
    return isinstance(error, DriverError) or isinstance(error.__cause__, OSError)


def _versioned(text: str) -> str:
    return text if text.startswith("CYPHER 5") else f"CYPHER 5 {text}"


def _timed_out(error: Neo4jError) -> bool:
    return any(name in error.code for name in _TIMED_OUT)


def _explain(error: Neo4jError) -> LacunaError | None:
    """Lacuna's error for a fault of the server or its set-up; None for a fault in a query, which is a bug."""
    if isinstance(error, AuthError):
        return StorageError("Neo4j refused the login. Check LACUNA_NEO4J_USER and LACUNA_NEO4J_PASSWORD.")
    if error.code.endswith("DatabaseNotFound"):
        return StorageError("Neo4j has no such database. Check LACUNA_NEO4J_DATABASE.")
    if isinstance(error, TransientError) or ".Transaction." in error.code:
        return UnavailableError(f"Neo4j could not do the work: {error.message}")
    if isinstance(error, DatabaseError | Forbidden) or ".Security." in error.code:
        return StorageError(f"Neo4j failed: {error.message}")
    return None
