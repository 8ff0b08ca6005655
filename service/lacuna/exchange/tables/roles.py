"""The kinds of table, and the words by which a header names their columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lacuna.exchange.tables.grid import Row

Words = frozenset[str]


def words(text: str) -> Words:
    return frozenset(text.split())


def header_word(cell: str) -> str:
    """A column's name without its case, punctuation and unit: `subjectid` for `Subject_ID (text)`."""
    return re.sub(r"\(.*\)|[\W_]", "", cell[:80].casefold())


@dataclass(frozen=True)
class Kind:
    """What a table is read for."""

    roles: Mapping[str, Words]
    """The usual names of each role's column."""
    required: tuple[tuple[str, ...], ...]
    """A table has all the roles of one of these sets. The first that fits is taken."""
    orders: Mapping[int, tuple[str, ...]]
    """The roles in a table of each width that has no header."""

    def named(self, row: Row) -> dict[str, int] | None:
        """The column of each role, if the row is a header that names enough of them."""
        names = [header_word(cell) for cell in row]
        found: dict[str, int] = {}
        for role, usual in self.roles.items():
            if role in names:
                found[role] = names.index(role)
            elif len(columns := [column for column, name in enumerate(names) if name in usual]) == 1:
                found[role] = columns[0]
        return found if self.needs(found) and len(set(found.values())) == len(found) else None

    def needs(self, columns: Mapping[str, int]) -> tuple[str, ...]:
        """The roles whose cells must be filled; empty if `columns` has too few."""
        return next((roles for roles in self.required if all(role in columns for role in roles)), ())


def _with_suffixes(text: str) -> Words:
    return frozenset(word + suffix for word in text.split() for suffix in ("", "id", "iri", "uri", "name"))


SUBJECT = _with_suffixes(
    "subject subj head source src from start entity1 node1 subjekt sujet sujeto"
) | words("s h e1 sub headentity entity")
PREDICATE = _with_suffixes(
    "predicate pred relation relationship rel property prädikat prédicat predicado"
) | (words("p r edge attribute relationtype relationshiptype"))
OBJECT = _with_suffixes("object obj tail target dst to end entity2 node2 objekt objet objeto") | words(
    "o t e2 tailentity value destination"
)
ENTITY = _with_suffixes("entity subject item node term instance resource concept") | words(
    "id iri uri qid identifier key code s predicate relation property"
)

FACTS = Kind(
    {"subject": SUBJECT, "predicate": PREDICATE, "object": OBJECT, "graph": words("g graphname")},
    required=(("subject", "predicate", "object"),),
    orders={3: ("subject", "predicate", "object")},
)
LABELS = Kind(
    {
        "id": ENTITY,
        "label": words("name title text labels rdfslabel preflabel itemlabel entitylabel displayname"),
        "language": words("lang languagetag languagecode locale"),
    },
    required=(("id", "label"),),
    orders={2: ("id", "label"), 3: ("id", "label", "language")},
)
TYPES = Kind(
    {"entity": ENTITY | {"name"}, "type": _with_suffixes("type class category kind rdftype instanceof")},
    required=(("entity", "type"),),
    orders={2: ("entity", "type")},
)
