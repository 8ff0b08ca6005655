"""Downloads, from a Maven repository of two small jars that is served on loopback."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import jgo.maven
import pytest

from lacuna.errors import UnavailableError
from lacuna.kb.managed.release import CURRENT, OLDEST, Jar, install_jars
from lacuna.progress import silent

JARS = [Jar(hashlib.sha256(name.encode()).hexdigest(), "org", name, "1") for name in ("a", "b")]


@pytest.fixture
def repository(tmp_path, monkeypatch):
    for jar in JARS:
        path = tmp_path / "remote" / "org" / jar.artifact / "1" / f"{jar.artifact}-1.jar"
        path.parent.mkdir(parents=True)
        path.write_text(jar.artifact)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "remote")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        remotes = {"test": f"http://127.0.0.1:{server.server_port}"}
        monkeypatch.setattr(jgo.maven, "MavenContext", partial(jgo.maven.MavenContext, remote_repos=remotes))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def contents(library):
    return {path.name: path.read_text() for path in library.glob("*.jar")}


def test_only_damaged_jars_are_fetched_again(repository, tmp_path):
    library, reports = tmp_path / "lib", []
    install_jars(JARS, library, silent)
    (library / "org-b-1.jar").write_text("cut short")
    install_jars(JARS, library, lambda stage, done, total: reports.append((done, total)))

    assert contents(library) == {"org-a-1.jar": "a", "org-b-1.jar": "b"}
    assert reports == [(0, 1), (1, 1)]


def test_a_download_with_another_sum_is_discarded(repository, tmp_path):
    (tmp_path / "remote/org/b/1/b-1.jar").write_text("altered")
    with pytest.raises(UnavailableError, match=r"org-b-1\.jar does not match"):
        install_jars(JARS, tmp_path / "lib", silent)
    assert contents(tmp_path / "lib") == {"org-a-1.jar": "a"}


def test_the_network_is_needed_only_once(repository, tmp_path):
    install_jars(JARS, tmp_path / "lib", silent)
    repository.shutdown()
    repository.server_close()

    install_jars(JARS, tmp_path / "lib", silent)
    with pytest.raises(UnavailableError, match=r"Could not download.*To work offline"):
        install_jars(JARS, tmp_path / "other", silent)


@pytest.mark.parametrize("release", [CURRENT, OLDEST])
def test_every_jar_is_pinned_once(release):
    jars = release.jars()
    assert f"org.neo4j-neo4j-{release.version}.jar" in {jar.name for jar in jars}
    assert len({jar.name for jar in jars}) == len(jars)
    assert {len(jar.sha256) for jar in jars} == {64}
