"""What a KB says about its own predicates in RDFS and OWL."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lacuna.kb.catalog import Catalog
from lacuna.kb.relation import Relation
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import RDF_TYPE


@dataclass(frozen=True, eq=False)
class Declarations:
    """Reads only the facts that a question needs, from a snapshot or from the store."""

    catalog: Catalog
    find: Callable[[Iterable[str]], Mapping[str, int]]
    """The ids of those terms that the KB has."""
    relation: Callable[[str], Relation]

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Declarations":
        def find(terms: Iterable[str]) -> dict[str, int]:
            wanted = set(terms)
            return {term: number for number, term in enumerate(snapshot.terms) if term in wanted}

        return cls(snapshot.catalog, find, snapshot.relation)

    @cached_property
    def described(self) -> dict[int, int]:
        """From the term id of each predicate that is also a subject or an object, to its predicate id."""
        by_term = self.catalog.by_term
        return {number: by_term[term].id for term, number in self.find(by_term).items()}

    def values(self, property_: str) -> list[tuple[int, int]]:
        """Each predicate's id with the term id of each of its values for a property."""
        if property_ not in self.catalog.by_term or not self.described:
            return []
        facts = self.relation(property_)
        kept = np.isin(facts.subjects, list(self.described))
        pairs = zip(facts.subjects[kept].tolist(), facts.objects[kept].tolist(), strict=True)
        return [(self.described[subject], value) for subject, value in pairs]

    def pairs(self, property_: str) -> list[tuple[int, int]]:
        """The pairs of predicates that a property joins."""
        return [(p, self.described[value]) for p, value in self.values(property_) if value in self.described]

    def instances(self, class_: str) -> set[int]:
        """The predicates that have this type."""
        if RDF_TYPE not in self.catalog.by_term or not self.described:
            return set()
        number = self.find([class_]).get(class_)
        return set() if number is None else {p for p, value in self.values(RDF_TYPE) if value == number}
