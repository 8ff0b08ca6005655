"""Reading what `Graph.parse` is given with Lacuna's own parsers, which are faster and keep lexical forms."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import rdflib
from rdflib.parser import InputSource, PythonInputSource, StringInputSource, create_input_source
from rdflib.util import guess_format

from lacuna.exchange import rdf
from lacuna.exchange.files import CHUNK_BYTES, Allowance, document, ending, filling_temporary_file, reopen
from lacuna.exchange.logins import public_url
from lacuna.exchange.rdflib_terms import read_graph
from lacuna.exchange.reading import Reading
from lacuna.kb.encoding import Batch

_NAMES = {
    "ttl": "turtle ttl text/turtle",
    "nt": "nt nt11 ntriples application/n-triples",
    "nq": "nquads application/n-quads",
    "trig": "trig application/trig",
    "rdf": "xml application/rdf+xml",
    "jsonld": "json-ld application/ld+json",
}
_FORMATS = {name: format for format, names in _NAMES.items() for name in names.split()}


def open_source(
    source: Any = None,
    publicID: str | None = None,  # noqa: N803 (rdflib's name)
    format: str | None = None,
    location: str | None = None,
    file: Any = None,
    data: Any = None,
    **options: Any,
) -> "Source":
    """Takes the arguments of `Graph.parse`."""
    opened = create_input_source(source, publicID, location, file, data, format)
    if isinstance(opened, PythonInputSource):
        opened, format = StringInputSource(json.dumps(opened.data)), "json-ld"
    return Source(opened, format or opened.content_type, publicID, options)


@dataclass(frozen=True)
class Source:
    opened: InputSource
    format: str | None
    base: str | None
    options: dict[str, Any]

    @property
    def name(self) -> str:
        return public_url(str(self.opened.getSystemId() or self.opened.getPublicId() or "rdflib data"))

    def read(self, reading: Reading) -> Iterator[Batch]:
        own = ending(self.name)
        guess = own if own in rdf.FORMATS else None if guess_format(self.name) else "ttl"
        format = _FORMATS.get(self.format) if self.format else guess
        with closing(self.opened) if self.opened.auto_close else nullcontext():
            if format and not self.options and (stream := self.opened.getByteStream()):
                with filling_temporary_file() as copy:
                    while chunk := stream.read(CHUNK_BYTES):  # rdflib passes a StringIO off as bytes.
                        copy.write(chunk.encode() if isinstance(chunk, str) else chunk)
                with copy:
                    whole = document(self.name, format, partial(reopen, copy), Allowance(reading.settings))
                    base = self.base or (self.name if self.name.startswith(("http:", "https:")) else None)
                    yield from rdf.read_rdf(whole, reading, base)
            else:
                dataset = rdflib.Dataset()
                with exact_literals():
                    dataset.parse(
                        self.opened, self.base, self.format or guess_format(self.name), **self.options
                    )
                yield from read_graph(dataset, reading)


@contextmanager
def exact_literals() -> Iterator[None]:
    """Keep rdflib's parsers from rewriting literals. Its only switch is for the whole process."""
    before, rdflib.NORMALIZE_LITERALS = rdflib.NORMALIZE_LITERALS, False
    try:
        yield
    finally:
        rdflib.NORMALIZE_LITERALS = before
