"""The content of files: unpacked as it is read, and readable as often as a reader needs."""

import bz2
import gzip
import io
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from lacuna.errors import InputError, LimitError, StorageError
from lacuna.exchange.reading import Document
from lacuna.settings import Settings

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

CHUNK_BYTES = 2**18
_PACKED_ENDING = re.compile(r"\.(gz|gzip|bz2|xz)$")
# Packing is told by the first bytes: stdin has no name, and browsers unpack a download but keep its ending.
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_FAULTS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


class Allowance:
    """How many more bytes one import may unpack or receive."""

    def __init__(self, settings: Settings) -> None:
        self._limit = settings.max_unpacked_bytes
        self._spent: dict[object, int] = {}
        self._total = 0

    def spend(self, key: object, name: str, size: int) -> None:
        """Note that the content known as `key` has at least `size` bytes. Reading it again is free."""
        more = max(0, size - self._spent.get(key, 0))
        self._spent[key] = self._spent.get(key, 0) + more
        self._total += more
        if self._total > self._limit:
            reason = f"The import unpacks to more than {self._limit:,} bytes."
            error = LimitError(reason, setting="max_unpacked_bytes")
            error.source = name
            raise error


def local_document(path: Path | str, settings: Settings | None = None) -> Document:
    """One file on this machine, plain or packed with gzip, bzip2 or xz."""
    allowance = Allowance(settings or Settings.load())
    return document(str(path), ending(str(path)), lambda: Path(path).open("rb"), allowance)


def document(name: str, format: str | None, open_packed: Opener, allowance: Allowance) -> Document:
    """The document whose bytes, packed or not, `open_packed` gives."""
    spend = partial(allowance.spend, open_packed, name)

    @contextmanager
    def open_content() -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            with naming_faults(name):
                stream: Any = stack.enter_context(open_packed())
                start = stream.peek(10)
                unpack = next((u for mark, u in _UNPACKERS.items() if re.match(mark, start)), None)
                stream = stack.enter_context(unpack(stream)) if unpack else stream
            if unpack:
                yield io.BufferedReader(_Unpacked(stream, name, spend), CHUNK_BYTES)
            else:
                yield io.BufferedReader(_Content(stream, name), CHUNK_BYTES)

    return Document(name, format, open_content)


def ending(name: str) -> str | None:
    """The ending that names the format.

    >>> ending("dumps/a.TTL.gz"), ending("a.gz")
    ('ttl', None)
    """
    return PurePosixPath(_PACKED_ENDING.sub("", name.lower().replace("\\", "/"))).suffix[1:] or None


@contextmanager
def naming_faults(name: str) -> Iterator[None]:
    """Turn a failure to read or unpack this file into an `InputError`."""
    try:
        yield
    except EOFError:
        raise InputError("The file is cut short. Download or copy it again.", source=name) from None
    except _FAULTS as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"The file cannot be read: {reason}.", source=name) from None


@contextmanager
def filling_temporary_file() -> Iterator[IO[bytes]]:
    """A file for content that can be read only once. Not even a kill leaves it behind.

    Once the block has filled it, it stays open for `reopen`, and the caller closes it.
    """
    try:
        with ExitStack() as unless_filled:
            file = unless_filled.enter_context(tempfile.TemporaryFile())
            yield file
            file.flush()
            unless_filled.pop_all()
    except OSError as error:
        raise StorageError(
            f"The input cannot be copied to {tempfile.gettempdir()}: {error.strerror}. "
            "Make room there, or set TMPDIR to another folder."
        ) from error


def reopen(file: IO[bytes]) -> IO[bytes]:
    """A reader of an open file, from its start. Closing it leaves the file and its other readers open."""
    return io.BufferedReader(_Content(file, "The temporary copy"), CHUNK_BYTES)


class _Content(io.RawIOBase):
    """Reads a stream from a position of its own, and names its faults."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name = stream, name
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with naming_faults(self._name):
            if self._stream.tell() != self._position:
                self._stream.seek(self._position)
            data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(partial(self.read, CHUNK_BYTES), b""))

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        start = self._size() if whence == io.SEEK_END else self._position if whence == io.SEEK_CUR else 0
        if start + offset < 0:
            raise OSError("A position cannot be before the start.")
        self._position = start + offset
        return self._position

    def _size(self) -> int:
        with naming_faults(self._name):
            return self._stream.seek(0, io.SEEK_END)


class _Unpacked(_Content):
    """Has no known size, so it reports how far it has got."""

    def __init__(self, stream: IO[bytes], name: str, reached: Callable[[int], None]) -> None:
        super().__init__(stream, name)
        self._reached = reached

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer)
        self._reached(self._stream.tell())
        return size

    def _size(self) -> int:
        while self.read(CHUNK_BYTES):
            pass
        return self._stream.tell()
