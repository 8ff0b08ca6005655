"""Opening the files that users name."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from lacuna.errors import InputError


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The content of a file, unpacked if it ends in `.gz`. A failure to read it is an `InputError`."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield cast(IO[bytes], stream)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"The file cannot be read: {reason}.", source=str(path)) from None
    except UnicodeDecodeError:
        raise InputError("The file is not UTF-8 text. Save it as UTF-8.", source=str(path)) from None


def read_text(path: Path | str) -> str:
    with open_bytes(Path(path)) as stream:
        return stream.read().decode("utf-8-sig")


def extension(path: Path) -> str:
    """The ending that names the format: `.ttl` for `a.TTL.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
