"""The Neo4j releases that Lacuna can run, and the download of their jars."""

import hashlib
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from lacuna.errors import UnavailableError
from lacuna.progress import Progress


@dataclass(frozen=True)
class Release:
    version: str
    main_class: str
    options: dict[str, str] = field(hash=False)
    """Settings that only this release knows. An unknown one would stop the server."""

    def install(self, downloads: Path, progress: Progress) -> Path:
        """The folder of this release's jars, each checked against its pinned sum.

        Missing and damaged jars are downloaded, so an interrupted download goes on where it stopped.
        """
        library = downloads / f"neo4j-{self.version}"
        library.mkdir(parents=True, exist_ok=True)
        if _missing(self._jars(), library):
            with FileLock(downloads / "download.lock"):
                # Another workspace may have fetched them while this one waited.
                self._download(_missing(self._jars(), library), library, progress)
        return library

    def _jars(self) -> list["_Jar"]:
        pins = files(__package__).joinpath(f"neo4j-{self.version}.txt").read_text("utf-8")
        return [_Jar(*line.split()) for line in pins.splitlines() if not line.startswith("#")]

    def _download(self, jars: list["_Jar"], library: Path, progress: Progress) -> None:
        from jgo.maven import MavenContext
        from requests import RequestException

        stage = f"Downloading Neo4j {self.version}"
        with TemporaryDirectory(dir=library) as staging:
            maven = MavenContext(repo_cache=Path(staging), timeout=30)
            for done, jar in enumerate(jars):
                progress(stage, done, len(jars))
                component = maven.project(jar.group, jar.artifact).at_version(jar.version)
                try:
                    fetched = component.artifact(classifier=jar.classifier).resolve()
                except (RequestException, RuntimeError) as error:  # jgo's RuntimeError is an HTTP refusal.
                    raise UnavailableError(
                        f"Could not download Neo4j {self.version} ({jar.name}) from Maven Central. "
                        "Lacuna needs it once: check the network or HTTPS_PROXY, and try again. "
                        f"To work offline, copy the folder {library} from another machine, "
                        "or set LACUNA_NEO4J_URI to a server of your own."
                    ) from error
                if not jar.matches(fetched):
                    raise UnavailableError(
                        f"The download of {jar.name} does not match its pinned SHA-256 sum and was "
                        "discarded. Try again; if it repeats, something on the network alters downloads."
                    )
                fetched.replace(library / jar.name)
                progress(stage, done + 1, len(jars))


CURRENT = Release(
    "2026.08.1",
    "org.neo4j.server.Neo4jCommunity",
    {
        "dbms.fleet_manager.enabled": "false",
        "server.fleet_discovery.enabled": "false",
        "internal.dbms.bolt.netty_server_shutdown_quiet_period_duration": "0s",
    },
)
OLDEST = Release(
    "5.26.30",
    "org.neo4j.server.CommunityEntryPoint",
    {"internal.dbms.bolt.netty_server_shutdown_quiet_period": "0"},
)
"""The oldest release that Lacuna supports as an outside server. Only tests run it."""


@dataclass(frozen=True)
class _Jar:
    sha256: str
    group: str
    artifact: str
    version: str
    classifier: str = ""

    @property
    def name(self) -> str:
        return "-".join(filter(None, [self.group, self.artifact, self.version, self.classifier])) + ".jar"

    def matches(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


def _missing(jars: list[_Jar], library: Path) -> list[_Jar]:
    return [jar for jar in jars if not jar.matches(library / jar.name)]
