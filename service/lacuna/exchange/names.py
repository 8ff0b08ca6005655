"""How names from tables travel through RDF, where everything needs an IRI."""

from urllib.parse import quote, unquote

from lacuna.kb.terms import resource

NAME_BASE = "https://lacuna.invalid/name/"
"""The namespace of names, and the default base, so that a relative IRI becomes the name it spells."""


def term_for_iri(iri: str) -> str:
    if iri.startswith(NAME_BASE):
        encoded = iri[len(NAME_BASE) :]
        if (name := unquote(encoded)) and ":" not in name and quote(name) == encoded:
            return resource(name)
    return resource(iri)
