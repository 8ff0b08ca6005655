"""From what a user names to the documents in it: files, folders, zip archives, URLs and stdin."""

import os
import re
import sys
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import unquote, urlsplit

from lacuna.errors import InputError, did_you_mean
from lacuna.exchange import rdf
from lacuna.exchange.files import (
    CHUNK_BYTES,
    Allowance,
    Opener,
    document,
    ending,
    filling_temporary_file,
    naming_faults,
    reopen,
)
from lacuna.exchange.formats import FORMATS, MEDIA_TYPES, named_format
from lacuna.exchange.import_models import PassedOver
from lacuna.exchange.logins import public_url
from lacuna.exchange.reading import Document, Reading

STDIN = "-"
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_SYSTEM_FILE = re.compile(r"\..*|~\$.*|.*~|__MACOSX|Thumbs\.db|desktop\.ini", re.IGNORECASE)
_PROSE = re.compile(r"read_?me.*|(licen[cs]e|copying|changelog|(md5|sha\d*)sums?)(\..*)?", re.IGNORECASE)
_ADVICE = {
    **dict.fromkeys(["tar", "tgz"], "Unpack this tar archive, and import its folder."),
    **dict.fromkeys(["xls", "ods"], "Save this workbook as .xlsx or .csv."),
}
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_START_BYTES = 2048
_PAGE = re.compile(rb"<!doctype html|<html[\s>]", re.IGNORECASE)
_SERVICE_DESCRIPTION = re.compile(rb"/ns/sparql-service-description#.*Service\b", re.DOTALL)
_ACCEPT = ", ".join([*MEDIA_TYPES, "*/*;q=0.1"])


def is_url(location: str) -> bool:
    return _URL.match(location) is not None


def source_name(location: str) -> str:
    """What to call a source in messages and records. It holds no credentials."""
    if is_url(location):
        return public_url(location)
    # A file's name need not be valid Unicode.
    return "stdin" if location == STDIN else location.encode(errors="backslashreplace").decode()


def check_exists(location: str) -> None:
    """Refuse a mistyped path before hours go into the sources that come before it."""
    if location == STDIN or is_url(location) or (location and Path(location).exists()):
        return
    path = Path(location)
    beside = [other.name for other in path.parent.glob("*")] if location else []
    reason = f"There is no such file or folder.{did_you_mean(path.name, beside)}"
    raise InputError(reason, source=source_name(location))


class Sources:
    """Opens the sources of one import. A document can be read until the next one is asked for.

    URLs are fetched only from `allowed_hosts`, if they are given. Folders' files that are among `apart` are
    left out.
    """

    def __init__(
        self, reading: Reading, allowed_hosts: Collection[str] | None = None, apart: Collection[str] = ()
    ) -> None:
        self.passed_over: list[PassedOver] = []
        self._reading, self._allowed_hosts = reading, allowed_hosts
        self._apart = {Path(location).resolve() for location in apart}
        self._allowance = Allowance(reading.settings)

    def at(self, location: str, format: str | None = None) -> Iterator[Document]:
        """The documents at a path or a URL. `format` goes before their endings."""
        name, path = source_name(location), Path(location)
        if is_url(location):
            yield from self.at_url(location, format)
        elif location == STDIN:
            yield from self._in_pipe(name, format, sys.stdin.buffer)
        elif path.is_dir():
            yield from self._at_least_one(name, self._in_folder(path, format))
        elif path.is_file():
            yield from self._in_file(name, format, lambda: path.open("rb"))
        else:
            with naming_faults(name):
                pipe = path.open("rb")
            with pipe:
                yield from self._in_pipe(name, format, pipe)

    def at_url(self, url: str, format: str | None = None) -> Iterator[Document]:
        from lacuna.exchange.http import HttpSource

        def heard(done: int, total: int | None) -> None:
            self._allowance.spend(url, server.name, max(done, total or 0))
            self._reading.progress("Downloading bytes", done, total)

        server = HttpSource(url, self._reading.settings, self._allowed_hosts)
        with server, filling_temporary_file() as copy:
            media_type = server.download(copy, heard, accept=_ACCEPT).get("Content-Type", "")
        with copy:
            start = reopen(copy).read(_START_BYTES)
            if media_type.startswith("text/html") and _PAGE.search(start):
                reason = "This is a web page. Give the address of the raw file."
                raise InputError(reason, source=server.name)
            asked, reached = (ending(unquote(urlsplit(given).path)) for given in (url, server.reached))
            by_ending, by_type = asked if asked in FORMATS else reached or asked, named_format(media_type)
            if not format and by_ending not in FORMATS and _SERVICE_DESCRIPTION.search(start):
                reason = "This is a SPARQL endpoint. Import its facts with --sparql URL."
                raise InputError(f"{reason} For its description, give --format.", source=server.name)
            # Servers often know no better than text/plain, but `.owl` and `.xml` say little themselves.
            vague = by_ending not in FORMATS or by_ending in ("owl", *rdf.GENERIC_FORMATS)
            own_format = (by_type if vague else None) or by_ending
            for found in self._in_file(server.name, format, partial(reopen, copy), own_format):
                yield replace(found, address=server.reached + found.name.removeprefix(server.name))

    def in_copy(self, name: str, format: str | None, copy: IO[bytes]) -> Iterator[Document]:
        """The documents in a file that is already open."""
        return self._in_file(name, format, partial(reopen, copy))

    def _in_pipe(self, name: str, format: str | None, pipe: IO[bytes]) -> Iterator[Document]:
        with filling_temporary_file() as copy:
            while chunk := pipe.read(CHUNK_BYTES):
                copy.write(chunk)
                self._allowance.spend(pipe, name, copy.tell())
                self._reading.progress("Receiving bytes", copy.tell(), None)
        with copy:
            yield from self.in_copy(name, format, copy)

    def _in_file(
        self, name: str, format: str | None, opener: Opener, own_format: str | None = None
    ) -> Iterator[Document]:
        own_format = own_format or ending(name)
        if own_format in _ADVICE:
            raise InputError(_ADVICE[own_format], source=name)
        whole = document(name, format or own_format, opener, self._allowance)
        with whole.open() as stream:
            if stream.read(4) in _ZIP_STARTS:
                with naming_faults(name):
                    archive = zipfile.ZipFile(stream)
                if "[Content_Types].xml" not in archive.namelist():
                    yield from self._at_least_one(name, self._in_zip(name, format, archive))
                    return
                whole = replace(whole, format="xlsx")
        yield whole

    def _in_zip(self, name: str, format: str | None, archive: zipfile.ZipFile) -> Iterator[Document]:
        members = [
            member
            for member in sorted(archive.infolist(), key=lambda member: member.filename)
            if not member.is_dir() and self._is_wanted(f"{name}/{member.filename}", member.filename, format)
        ]
        # The library never gives more than a member's stated size.
        self._allowance.spend(archive, name, sum(member.file_size for member in members))
        for member in members:
            inner = f"{name}/{member.filename}"
            if member.flag_bits & 1:
                raise InputError("The file is encrypted. Unpack the archive first.", source=inner)
            if ending(inner) == "zip":
                raise InputError("This is an archive in an archive. Unpack the outer one.", source=inner)
            yield document(inner, format or ending(inner), partial(archive.open, member), self._allowance)

    def _in_folder(self, folder: Path, format: str | None) -> Iterator[Document]:
        with naming_faults(source_name(str(folder))):
            paths = sorted(folder.iterdir())
        for path in paths:
            name, real = source_name(str(path)), Path(os.path.realpath(path))
            if real in self._apart:
                continue
            if real == self._reading.settings.home:
                self._pass_over(name, "it is Lacuna's workspace")
            elif not path.is_dir():
                if self._is_wanted(name, path.name, format):
                    yield from self.at(str(path), format)
            elif _SYSTEM_FILE.fullmatch(path.name):
                self._pass_over(name, "it is a hidden or system folder")
            elif path.is_symlink():
                self._pass_over(name, "it is a link to a folder")
            else:
                yield from self._in_folder(path, format)

    def _is_wanted(self, name: str, inner_path: str, format: str | None) -> bool:
        """Whether to read a file that the user did not name. One that is not is reported."""
        path, own_format = PurePosixPath(inner_path.replace("\\", "/")), ending(inner_path)
        if any(_SYSTEM_FILE.fullmatch(part) for part in path.parts if part != ".."):
            self._pass_over(name, "it is a hidden or system file")
        elif _PROSE.fullmatch(path.name) and (own_format == "txt" or own_format not in FORMATS):
            self._pass_over(name, "it describes the data")
        elif own_format in rdf.GENERIC_FORMATS and not format:
            self._pass_over(name, f"a .{own_format} file is read only if it is named or its format is given")
        elif own_format not in (*FORMATS, "zip") and not format:
            self._pass_over(name, "its ending names no format")
        else:
            return True
        return False

    def _pass_over(self, name: str, why: str) -> None:
        self.passed_over.append(PassedOver(source=name, reason=why))

    @staticmethod
    def _at_least_one(name: str, documents: Iterator[Document]) -> Iterator[Document]:
        if not (first := next(documents, None)):
            reason = "It holds no file whose ending names a format. Give one with --format."
            raise InputError(reason, source=name)
        yield first
        yield from documents
