"""How names and blank nodes travel through RDF, where everything needs an IRI or a plain label."""

import re
from urllib.parse import quote, unquote

import pyoxigraph as ox

from lacuna.kb.terms import is_blank, resource, resource_name

NAME_BASE = "https://lacuna.invalid/name/"
"""The namespace of names, and the default base, so that a relative IRI becomes the name it spells."""

_OWN_LABEL = "lacuna-"
_UNSAFE_IN_NAME = re.compile(r"[^\w./~-]+|(?<![^/])\.\.?(?![^/])")  # Parsers resolve `.` and `..` away.
_UNSAFE_IN_LABEL = re.compile(r"[^A-Za-z0-9-]+")


def term_for_iri(iri: str) -> str:
    """The term that an IRI stands for. The inverse of `iri_for_term`."""
    return resource(_name_under_base(iri) or iri)


def iri_for_term(term: str) -> str:
    """The IRI of a term that is neither a literal nor a blank node.

    >>> iri_for_term("New York"), iri_for_term("urn:isbn:1")
    ('https://lacuna.invalid/name/New%20York', 'urn:isbn:1')
    """
    name = resource_name(term)
    return NAME_BASE + _escape(name) if _needs_base(name) else name


def label_for_blank(term: str) -> str:
    """A label that every syntax allows, and by which an import knows this blank node again."""
    return _OWN_LABEL + _UNSAFE_IN_LABEL.sub(lambda run: "_" + run[0].encode().hex("_").upper(), term[2:])


def blank_for_label(label: str) -> str | None:
    """The inverse of `label_for_blank`; None for a label that it does not give."""
    if not label.startswith(_OWN_LABEL):
        return None
    term = "_:" + unquote(label.removeprefix(_OWN_LABEL).replace("_", "%"))
    return term if label_for_blank(term) == label else None


def is_iri(text: str) -> bool:
    """Whether this is a valid absolute IRI."""
    if ":" not in text:
        return False
    try:
        ox.NamedNode(text)
    except ValueError:
        return False
    return True


def _needs_base(name: str) -> bool:
    return not is_iri(name) or _name_under_base(name) is not None


def _name_under_base(iri: str) -> str | None:
    """The name that is exported as exactly this IRI, so that two IRIs never become one term."""
    if not iri.startswith(NAME_BASE):
        return None
    escaped = iri.removeprefix(NAME_BASE)
    name = unquote(escaped)
    storable = name and "\0" not in name and not is_blank(name)
    return name if storable and _escape(name) == escaped and _needs_base(name) else None


def _escape(name: str) -> str:
    return _UNSAFE_IN_NAME.sub(lambda run: quote(run[0]).replace(".", "%2E"), name)
