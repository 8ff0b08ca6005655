"""Writing facts in an RDF syntax. What a syntax cannot hold is an `InputError`, never a change."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import IO, Any
from xml.sax.saxutils import quoteattr

import pyoxigraph as ox

from lacuna.errors import InputError
from lacuna.exchange.names import NAME_BASE, iri_for_term, is_iri, label_for_blank
from lacuna.exchange.rdf_xml import SYNTAX_NAMES
from lacuna.exchange.safe_xml import is_xml_name
from lacuna.exchange.xml_literals import escape_text
from lacuna.kb.encoding import DEFAULT_GRAPH, Batch
from lacuna.kb.terms import RDF, XSD_STRING, as_literal, is_blank, is_literal, resource

_PREFIX = re.compile(r"|[A-Za-z](?:[\w.-]*[\w-])?", re.ASCII)
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DIRECTIONS = {"ltr": ox.BaseDirection.LTR, "rtl": ox.BaseDirection.RTL}
_NEEDS_LANGUAGE = (f"{RDF}langString", f"{RDF}dirLangString")


def write_rdf(
    batches: Iterable[Batch], stream: IO[bytes], syntax: ox.RdfFormat, prefixes: Mapping[str, str]
) -> None:
    """Write facts so that reading them back gives the same terms, and the prefixes that the syntax allows."""
    prefixes = {name: iri for name, iri in prefixes.items() if _PREFIX.fullmatch(name) and is_iri(iri)}
    quads = _quads(batches)
    # pyoxigraph's JSON-LD has no prefixes, and its RDF/XML can be ill-formed.
    if syntax == ox.RdfFormat.JSON_LD:
        stream.writelines(map(str.encode, _json_ld(quads, prefixes)))
    elif syntax == ox.RdfFormat.RDF_XML:
        stream.writelines(map(str.encode, _xml(quads, prefixes)))
    else:
        ox.serialize(quads, stream, syntax, prefixes=prefixes)


def _quads(batches: Iterable[Batch]) -> Iterator[ox.Quad]:
    node = lru_cache(2**16)(_node)
    for batch in batches:
        graphs = batch.graphs or [DEFAULT_GRAPH] * len(batch.subjects)
        for row in zip(*batch[:3], graphs, strict=True):
            try:
                yield ox.Quad(*map(node, row))
            except TypeError:
                term = next(filter(is_literal, row))
                raise InputError(f"RDF allows a literal only as an object: {term[:80]}. Use TSV.") from None


def _node(term: str) -> Any:
    if term == DEFAULT_GRAPH:
        return ox.DefaultGraph()
    if is_blank(term):
        return ox.BlankNode(label_for_blank(term))
    if not (parts := as_literal(term)):
        return ox.NamedNode(iri_for_term(term))
    value, datatype, tag = parts
    try:
        if tag:
            language, _, direction = tag.partition("--")
            return ox.Literal(
                value, language=language, direction=_DIRECTIONS[direction] if direction else None
            )
        if datatype not in _NEEDS_LANGUAGE:
            return ox.Literal(value, datatype=ox.NamedNode(iri_for_term(resource(datatype or XSD_STRING))))
    except (KeyError, ValueError):
        pass
    raise InputError(f"RDF needs a valid language tag on {term[-200:]}. Mend it, or use TSV.")


def _json_ld(quads: Iterable[ox.Quad], prefixes: Mapping[str, str]) -> Iterator[str]:
    schemes = set()

    def name(node: Any) -> str:
        if isinstance(node, ox.BlankNode):
            return str(node)
        iri: str = node.value
        schemes.add(iri.partition(":")[0])
        return iri

    def value(node: Any) -> str | dict[str, str]:
        if not isinstance(node, ox.Literal):
            return {"@id": name(node)}
        if node.language:
            direction = {"@direction": node.direction.value} if node.direction else {}
            return {"@value": node.value, "@language": node.language, **direction}
        plain = node.datatype.value == XSD_STRING
        return node.value if plain else {"@value": node.value, "@type": name(node.datatype)}

    yield '{"@graph": ['
    separator = "\n"
    for (subject, graph), group in groupby(quads, lambda quad: (quad.subject, quad.graph_name)):
        values = defaultdict(list)
        for quad in group:
            values[name(quad.predicate)].append(value(quad.object))
        entry: dict[str, object] = {"@id": name(subject), **values}
        if not isinstance(graph, ox.DefaultGraph):
            entry = {"@id": name(graph), "@graph": [entry]}
        yield separator + json.dumps(entry, ensure_ascii=False)
        separator = ",\n"
    # The context comes last, since a prefix that is also the scheme of an IRI would change that IRI.
    schemes.update(iri.partition(":")[0] for iri in prefixes.values())
    context = {
        prefix: iri if iri.endswith(("/", "#")) else {"@id": iri, "@prefix": True}
        for prefix, iri in prefixes.items()
        if prefix and prefix not in schemes
    }
    yield f'\n],\n"@context": {json.dumps(context, indent=2, ensure_ascii=False)}}}\n'


def _xml(quads: Iterable[ox.Quad], prefixes: Mapping[str, str]) -> Iterator[str]:
    declared = {
        name: iri
        for name, iri in {**prefixes, "rdf": RDF}.items()
        if name and not name.lower().startswith("xml") and not _is_reserved(iri)
    }
    by_namespace = {iri: name for name, iri in declared.items()}
    tags = lru_cache(None)(lambda predicate: _tags(predicate, by_namespace))
    yield '<?xml version="1.0" encoding="utf-8"?>\n<rdf:RDF'
    yield from (f"\n    xmlns:{name}={quoteattr(iri)}" for name, iri in declared.items())
    yield ">\n"
    for subject, group in groupby(quads, lambda quad: quad.subject):
        yield f"  <rdf:Description {_reference(subject, 'about')}>\n"
        for quad in group:
            start, end = tags(quad.predicate.value)
            if isinstance(node := quad.object, ox.Literal):
                yield f"    <{start}{_literal_attribute(node)}>{escape_text(node.value)}</{end}>\n"
            else:
                yield f"    <{start} {_reference(node, 'resource')}/>\n"
        yield "  </rdf:Description>\n"
    yield "</rdf:RDF>\n"


def _tags(predicate: str, prefixes: Mapping[str, str]) -> tuple[str, str]:
    """What the opening and the closing tag of a predicate hold. `prefixes` is by namespace."""
    for start in range(max(map(predicate.rfind, "/#:")) + 1, len(predicate)):
        namespace, local = predicate[:start], predicate[start:]
        usable = predicate not in SYNTAX_NAMES and is_iri(namespace) and not _is_reserved(namespace)
        if usable and is_xml_name(local):
            if namespace in prefixes:
                return (f"{prefixes[namespace]}:{local}",) * 2
            return f"{local} xmlns={quoteattr(namespace)}", local
    raise InputError(
        f"RDF/XML cannot write the predicate {predicate.removeprefix(NAME_BASE)}, which must end in an XML "
        "name and not be a word of the syntax. Use Turtle or any other format."
    )


def _is_reserved(namespace: str) -> bool:
    return namespace in ("http://www.w3.org/XML/1998/namespace", "http://www.w3.org/2000/xmlns/")


def _reference(node: Any, attribute: str) -> str:
    return f"rdf:{'nodeID' if isinstance(node, ox.BlankNode) else attribute}={quoteattr(node.value)}"


def _literal_attribute(node: ox.Literal) -> str:
    if node.direction or _NOT_IN_XML.search(node.value):
        raise InputError(
            f"RDF/XML cannot write the control character or text direction in {str(node)[:200]}. "
            "Use Turtle or any other format."
        )
    if node.language:
        return f' xml:lang="{node.language}"'
    return "" if node.datatype.value == XSD_STRING else f" rdf:datatype={quoteattr(node.datatype.value)}"
