"""Reading RDF files."""

import codecs
import hashlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyoxigraph as ox

from lacuna.errors import InputError
from lacuna.exchange.files import extension, open_bytes
from lacuna.exchange.names import NAME_BASE, term_for_iri
from lacuna.kb.encoding import DEFAULT_GRAPH, Batch
from lacuna.kb.nodes import BATCH_SIZE
from lacuna.kb.terms import literal

FORMATS = {
    ".ttl": ox.RdfFormat.TURTLE,
    ".nt": ox.RdfFormat.N_TRIPLES,
    ".nq": ox.RdfFormat.N_QUADS,
    ".trig": ox.RdfFormat.TRIG,
}


def read_rdf(path: Path, base: str | None, prefixes: dict[str, str]) -> Iterator[Batch]:
    """The facts of a file. Its prefixes are added to `prefixes` once all are read."""
    with open_bytes(path) as stream:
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
        raise InputError(f"RDF 1.2 triple terms are not supported: {node}.", source=str(path))

    with open_bytes(path) as stream:
        if stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        try:
            parser = ox.parse(stream, FORMATS[extension(path)], base_iri=base or NAME_BASE)
            while quads := [tuple(map(term, quad)) for quad in islice(parser, BATCH_SIZE)]:
                yield Batch(*zip(*quads, strict=True))
        except SyntaxError as error:
            reason = error.msg.partition(": ")[2]
            raise InputError(reason, source=str(path), line=error.lineno, column=error.offset) from None
        except ValueError as error:
            raise InputError(f"{error}.", field="base") from None
    prefixes.update(parser.prefixes)
