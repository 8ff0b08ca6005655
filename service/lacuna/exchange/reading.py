"""What every reader of facts is given, and where it notes what it finds besides facts.

A reader is a generator of `lacuna.kb.encoding.Batch`. It raises `InputError` for what it cannot read.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO

from lacuna.errors import InputError
from lacuna.model import Model
from lacuna.progress import Progress, silent
from lacuna.settings import Settings


@dataclass(frozen=True)
class Document:
    """One unpacked file, wherever it came from."""

    name: str
    """What to call it in messages. It holds no credentials."""
    format: str | None
    """Its ending without the dot, such as `ttl`; None if that says nothing."""
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    """Gives the content from its start, as often as it is called. A failure is an `InputError`."""
    address: str | None = None
    """The URL that it was fetched from, after any redirects. It holds no credentials."""


class SkippedLine(Model):
    source: str | None
    line: int | None
    reason: str


@dataclass
class Reading:
    """The state that the readers of one import share."""

    settings: Settings
    progress: Progress = silent
    skip_bad_lines: bool = False
    prefixes: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    skipped: list[SkippedLine] = field(default_factory=list)

    def bad_line(self, error: InputError) -> None:
        """Raise the error, or note it if the user asked for bad lines to be skipped."""
        if not self.skip_bad_lines:
            raise error
        self.skipped.append(SkippedLine(source=error.source, line=error.line, reason=error.reason))
