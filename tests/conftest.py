"""One real Neo4j for each process: a container where Docker answers, Lacuna's managed server otherwise."""

import os
import secrets
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from lacuna.kb.managed import ManagedServer
from lacuna.kb.managed.release import CURRENT, OLDEST
from lacuna.settings import Settings

RELEASES = {release.version: release for release in (CURRENT, OLDEST)}


def pytest_addoption(parser):
    parser.addoption("--neo4j", choices=RELEASES, default=CURRENT.version, help="the release to test against")


def pytest_configure():
    # Tests wipe their database, so they must never learn of the user's. Settings ignore case.
    for name in list(os.environ):
        if name.upper().startswith("LACUNA_") and name != "LACUNA_DOWNLOADS":
            del os.environ[name]


@pytest.fixture(scope="session")
def neo4j(pytestconfig, tmp_path_factory):
    """The `Settings` overrides that name the test server."""
    release = RELEASES[pytestconfig.getoption("neo4j")]
    server = _container(release) if _docker_answers() else _managed(release, tmp_path_factory.mktemp("neo4j"))
    with server as (uri, user, password):
        yield {"neo4j_uri": uri, "neo4j_user": user, "neo4j_password": password}


@pytest.fixture(scope="session")
def driver(neo4j):
    """A plain driver, to look at the database behind Lacuna's back."""
    from neo4j import GraphDatabase

    auth = (neo4j["neo4j_user"], neo4j["neo4j_password"])
    with GraphDatabase.driver(neo4j["neo4j_uri"], auth=auth, telemetry_disabled=True) as driver:
        yield driver


@pytest.fixture
def settings(neo4j, driver, tmp_path):
    """An empty database and a workspace of its own. Constraints stay, as they are slow to make."""
    with driver.session() as session:
        session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 10000 ROWS").consume()
    return Settings(home=tmp_path / "home", **neo4j)


@pytest.fixture
def kb(neo4j, settings):
    from lacuna.knowledge_base import KnowledgeBase

    with KnowledgeBase(settings.home, **neo4j) as kb:
        yield kb


@pytest.fixture
def run_cli(neo4j, settings, tmp_path):
    """Run the installed `lacuna` command in `tmp_path`, on the database and workspace of `settings`."""
    variables = {f"LACUNA_{name.upper()}": value for name, value in neo4j.items()}
    variables |= {"LACUNA_HOME": str(settings.home), "PYTHONUTF8": "1"}

    def run(*args, input=None, env=None, prefix=()):
        return subprocess.run(
            [*prefix, Path(sys.executable).with_name("lacuna"), *map(str, args)],
            input=input,
            env={**os.environ, **variables, **(env or {})},
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )

    return run


def _docker_answers():
    import docker

    try:
        with closing(docker.from_env(timeout=5)) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False


@contextmanager
def _container(release):
    from testcontainers.neo4j import Neo4jContainer

    password = secrets.token_hex(16)
    container = Neo4jContainer(f"neo4j:{release.version}", password=password)
    for key, value in release.options.items():
        container.with_env("NEO4J_" + key.replace("_", "__").replace(".", "_"), value)
    with container:
        yield container.get_connection_url(), "neo4j", password


@contextmanager
def _managed(release, home):
    # The short idle time clears up after a test run that was killed.
    settings = Settings(home=home, neo4j_heap_mb=2048, idle_minutes=0.1)
    # Tests are over before Java's optimising compiler has paid for itself.
    server = ManagedServer(settings, release=release, java_options=["-XX:TieredStopAtLevel=1"])
    try:
        yield server.acquire()
    finally:
        server.stop()
