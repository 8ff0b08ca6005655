"""The one place where the bytes of users' tables, rule files and settings become text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from lacuna.errors import InputError, LimitError
from lacuna.exchange.files import Allowance, document, local_document
from lacuna.exchange.reading import Document
from lacuna.settings import Settings

WESTERN = "cp1252"
"""The one encoding that is taken without proof, as long as the words that it gives could be Western."""

_CANDIDATES = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", WESTERN]
_SAMPLE_BYTES = 2**16
_NAME_IT = (
    "Save it as UTF-8, or name its encoding with --encoding, such as cp1252 (Western), "
    "cp1250 (Central European) or mac_roman."
)
_NOT_WESTERN = re.compile(
    r"""[A-Za-zÀ-ÿ][£¥¦©¯±³µ¶¹º»¼¾¿†‡ˆ‰‹›˜]+[a-zß-ÿ] | [£¥¯¼ª][a-z]{2}  # A sign in place of a letter
      | [a-z][¹¾¿‘ŒŠŽ] | [Ÿýþð] | [Èè][aeiouáí] | [ìù][a-z] | [ñÑ](?![aeiouyáéíóúAEIOUYÁÉÍÓÚ])
      | [a-z]{2}iæ\b | õ(?!e) | ø\w{,9}[áí] | [áí]\w{,9}ø""",
    re.VERBOSE,
)
"""What Central European, Turkish and Mac Roman text turns into: `£ódŸ`, `Dvoøák`, `Gyõr`, `cafŽ`."""


def read_text(path: Path | str) -> str:
    """The whole text of a file."""
    return _whole_text(local_document(path))


def sent_text(data: bytes, settings: Settings) -> str:
    """The same for a file that came as a request's body. Unpacked, it may be as large as such a body."""
    name, limit = "The file", settings.max_body_bytes
    packed = document(name, None, lambda: io.BufferedReader(io.BytesIO(data)), Allowance(settings))
    with packed.open() as stream:
        content = stream.read(limit + 1)
    if len(content) > limit:
        raise LimitError(f"The file unpacks to more than {limit:,} bytes.", setting="max_body_bytes")
    return _whole_text(Document(name, None, lambda: io.BytesIO(content)))


def _whole_text(document: Document) -> str:
    with open_text(document, find_encoding(document), fix="Save it as UTF-8.") as text:
        return text.read()


def find_encoding(document: Document) -> str:
    """The encoding, judged by the first stretch that is not plain ASCII. If none fits, UTF-8, which
    `open_text` then refuses.
    """
    with document.open() as stream:
        while (sample := stream.read(_SAMPLE_BYTES)).isascii() and b"\0" not in sample:
            if not sample:
                return "utf_8"
        sample += stream.read(_SAMPLE_BYTES)
    # Bytes that spell UTF-8 beyond ASCII hardly ever do so by chance, however odd the text is.
    if not sample.decode(errors="ignore").isascii() and sample.count(0) < 3:
        return "utf_8"
    from charset_normalizer import from_bytes

    match = from_bytes(sample, cp_isolation=_CANDIDATES, preemptive_behaviour=False, threshold=0.5).best()
    if not match:
        return "utf_8"
    return "utf_8" if match.encoding == WESTERN and not _is_western(str(match)) else match.encoding


def _is_western(text: str) -> bool:
    # Western words have an accent here and there. Whole words beyond ASCII are another script's.
    runs = re.findall(r"[^\0-\x7f]+", text)
    other_script = sum(len(run) for run in runs if len(run) > 2) > sum(map(len, runs)) / 3
    # A long Western table may well hold an Icelandic name or two.
    return not other_script and len(_NOT_WESTERN.findall(text)) <= len(runs) / 30


@contextmanager
def open_text(document: Document, encoding: str, fix: str = _NAME_IT) -> Iterator[IO[str]]:
    """The text without its byte-order mark, and with its line ends as they are."""
    name = codecs.lookup(encoding).name
    with document.open() as stream:
        try:
            yield io.TextIOWrapper(stream, "utf-8-sig" if name == "utf-8" else name, newline="")
        except UnicodeError as error:
            reason = f"The file is not {name.upper()} text"
            if isinstance(error, UnicodeDecodeError):
                near = error.object[max(error.start - 20, 0) : error.end + 20].decode(name, "replace")
                reason += f", near {' '.join(near.split())!r}"
            raise InputError(f"{reason}. {fix}", source=document.name) from None
