"""Reading RDF files."""

import codecs
import hashlib
from collections.abc import Iterator
from itertools import islice

import pyoxigraph as ox

from lacuna.errors import InputError
from lacuna.exchange.names import NAME_BASE, term_for_iri
from lacuna.exchange.reading import Document, Reading
from lacuna.kb.encoding import DEFAULT_GRAPH, Batch
from lacuna.kb.nodes import BATCH_SIZE
from lacuna.kb.terms import literal

FORMATS = {
    "ttl": ox.RdfFormat.TURTLE,
    "nt": ox.RdfFormat.N_TRIPLES,
    "nq": ox.RdfFormat.N_QUADS,
    "trig": ox.RdfFormat.TRIG,
    "rdf": ox.RdfFormat.RDF_XML,
    "owl": ox.RdfFormat.RDF_XML,
    "xml": ox.RdfFormat.RDF_XML,
    "jsonld": ox.RdfFormat.JSON_LD,
    "json": ox.RdfFormat.JSON_LD,
}


def read_rdf(document: Document, reading: Reading, base: str | None = None) -> Iterator[Batch]:
    """The facts of a file. Its prefixes are added to `prefixes` once all are read."""
    with document.open() as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()[:16]  # type: ignore[call-overload]
    blanks: dict[str, str] = {}

    def term(node: object) -> str:
        if isinstance(node, ox.NamedNode):
            return term_for_iri(node.value)
        if isinstance(node, ox.Literal):
            return literal(node.value, node.datatype.value, node.language)
        if isinstance(node, ox.BlankNode):
            return blanks.setdefault(node.value, f"_:{digest}-{len(blanks)}")
        if isinstance(node, ox.DefaultGraph):
            return DEFAULT_GRAPH
        raise InputError(f"RDF 1.2 triple terms are not supported: {node}.", source=document.name)

    with document.open() as stream:
        if stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        try:
            parser = ox.parse(stream, FORMATS[document.format or ""], base_iri=base or NAME_BASE)
            while quads := [tuple(map(term, quad)) for quad in islice(parser, BATCH_SIZE)]:
                yield Batch(*zip(*quads, strict=True))
        except SyntaxError as error:
            reason = error.msg.partition(": ")[2]
            raise InputError(reason, source=document.name, line=error.lineno, column=error.offset) from None
        except ValueError as error:
            raise InputError(f"{error}.", field="base") from None
    reading.prefixes.update(parser.prefixes)
