"""Which predicates give names, and which of an entity's names to show."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from lacuna.kb.catalog import local_name
from lacuna.kb.terms import RDFS_LABEL, SKOS, as_literal, resource_name
from lacuna.profile.languages import distance

_FOAF = "http://xmlns.com/foaf/0.1/"
_VCARD = "http://www.w3.org/2006/vcard/ns#"
_GEONAMES = "http://www.geonames.org/ontology#"
_DBO = "http://dbpedia.org/ontology/"
_DCTERMS = "http://purl.org/dc/terms/"

_NAMES = (
    RDFS_LABEL,
    f"{SKOS}prefLabel",
    "http://schema.org/name",
    "https://schema.org/name",
    f"{_FOAF}name",
    f"{_VCARD}fn",
    f"{_GEONAMES}name",
    f"{_DBO}name",
    "http://dbpedia.org/property/name",
    "http://usefulinc.com/ns/doap#name",
    f"{_DCTERMS}title",
    "http://purl.org/dc/elements/1.1/title",
)
_ALIASES = (
    f"{SKOS}altLabel",
    "http://schema.org/alternateName",
    "https://schema.org/alternateName",
    f"{_FOAF}nick",
    f"{_VCARD}nickname",
    f"{_GEONAMES}alternateName",
    f"{_DBO}alias",
    f"{_DCTERMS}alternative",
)
_HIDDEN = f"{SKOS}hiddenLabel"
_GIVEN = ("givenname", "firstname", "forename")
_FAMILY = ("familyname", "lastname", "surname")


class Naming(NamedTuple):
    """The predicates of one KB that give names, each list best first."""

    names: list[str]
    given: list[str]
    family: list[str]
    aliases: list[str]
    """Shown only where there is nothing else."""
    hidden: list[str]
    """Searched, and never shown."""

    @classmethod
    def of(cls, labels: Iterable[str]) -> "Naming":
        """Sort the predicates whose role is label."""
        naming = cls([], [], [], [], [])
        known = (*_NAMES, *_ALIASES)
        for term in sorted(labels, key=lambda t: (known.index(t) if t in known else len(known), t)):
            word = _word(term)
            if term == _HIDDEN:
                naming.hidden.append(term)
            elif word in _GIVEN + _FAMILY:
                (naming.given if word in _GIVEN else naming.family).append(term)
            elif term in _ALIASES or word.startswith(
                ("alt", "alias", "nick", "synonym", "middle", "additional")
            ):
                naming.aliases.append(term)
            else:
                naming.names.append(term)
        return naming

    @property
    def shown(self) -> list[str]:
        return [*self.names, *self.given, *self.family, *self.aliases]

    def choose(self, values: Mapping[str, Iterable[str]], languages: Sequence[str]) -> str | None:
        """The name to show for an entity with these objects for each predicate, if they hold one."""

        def best(predicates: list[str]) -> str | None:
            options = [
                (
                    distance(text.language, languages),
                    rank,
                    text.language not in languages,
                    text.language or "",
                    name,
                )
                for rank, predicate in enumerate(predicates)
                for text in map(as_literal, values.get(predicate, ()))
                if text and (name := " ".join(text.value.split()))
            ]
            return min(options)[-1] if options else None

        return (
            best(self.names)
            or " ".join(filter(None, (best(self.given), best(self.family))))
            or best(self.aliases)
        )


def is_known_label(predicate: str) -> bool:
    """Whether a predicate gives names whatever its facts are like."""
    return predicate in (*_NAMES, *_ALIASES, _HIDDEN) or _word(predicate) in _GIVEN + _FAMILY


def plain_name(term: str) -> str:
    """The name of a term without a label: a literal's text, an IRI's decoded local name, or a name as it is.

    >>> plain_name("http://example.org/S%C3%A3o_Paulo"), plain_name("AC/DC"), plain_name('"chat"@fr')
    ('São Paulo', 'AC/DC', 'chat')
    """
    if text := as_literal(term):
        return text.value
    name = resource_name(term)
    if "://" not in name and not name.startswith(("urn:", "tag:")):
        return name
    return " ".join(unquote(local_name(name)).replace("_", " ").split()) or name


def _word(predicate: str) -> str:
    return "".join(filter(str.isalpha, local_name(predicate))).lower()
