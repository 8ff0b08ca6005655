"""The folder that holds a KB's managed server and caches."""

from contextlib import suppress
from pathlib import Path


def create_workspace(home: Path) -> None:
    """Make the folder and hide it from git. A folder that exists is left as it is."""
    with suppress(FileExistsError):
        home.mkdir(parents=True)
        (home / ".gitignore").write_text("*\n")
