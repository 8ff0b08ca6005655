"""The formats that can be imported. Each goes by its usual ending."""

from lacuna.exchange import rdf, tables

FORMATS = (*rdf.FORMATS, *tables.FORMATS)

MEDIA_TYPES = {
    "text/turtle": "ttl",
    "application/n-triples": "nt",
    "application/n-quads": "nq",
    "application/trig": "trig",
    "application/rdf+xml": "rdf",
    "application/ld+json": "jsonld",
    "text/tab-separated-values": "tsv",
    "text/csv": "csv",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
}
_NAMES = {"turtle": "ttl", "ntriples": "nt", "nquads": "nq", "rdfxml": "rdf"}


def named_format(name: str) -> str | None:
    """The format that an ending, a name or a media type stands for.

    >>> named_format(".TTL"), named_format("N-Triples"), named_format("text/csv; charset=utf-8")
    ('ttl', 'nt', 'csv')
    """
    name = name.partition(";")[0].strip().lower()
    letters = "".join(filter(str.isalnum, name))
    return MEDIA_TYPES.get(name) or _NAMES.get(letters) or (letters if letters in FORMATS else None)
