"""The roles and twins that users have set. They name predicates by their terms, so they outlive imports."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from lacuna.kb.catalog import Catalog
from lacuna.kb.entries import Stored
from lacuna.profile.profile import Link, Role

KIND = "predicates"
"""An entry's key is a JSON list: one predicate for a role, and two in order for twins."""

Bond = Literal["inverse", "equal", "none"]


@dataclass(frozen=True)
class Corrections:
    roles: Mapping[str, Role] = field(default_factory=dict)
    twins: Mapping[tuple[str, str], Bond] = field(default_factory=dict)
    """A symmetric predicate is its own inverse."""
    version: int = 0

    @classmethod
    def of(cls, stored: Stored) -> "Corrections":
        entries = [(json.loads(key), json.loads(value)) for key, value in stored.values.items()]
        roles = {terms[0]: value for terms, value in entries if len(terms) == 1}
        twins = {(terms[0], terms[1]): value for terms, value in entries if len(terms) == 2}
        return cls(roles, twins, stored.version)

    def links(self, catalog: Catalog) -> Iterator[Link]:
        """Those between predicates that have facts."""
        for terms, bond in self.twins.items():
            if all(term in catalog.by_term for term in terms):
                a, b = sorted(catalog.by_term[term].id for term in terms)
                status: Literal["used", "rejected"] = "rejected" if bond == "none" else "used"
                yield Link(a, b, bond != "equal", "user", "Set by a user.", status)
