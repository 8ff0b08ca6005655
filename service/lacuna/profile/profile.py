"""The profile of a KB: each predicate's role, and which predicates are twins."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from lacuna.kb.catalog import Predicate
from lacuna.kb.relation import Relation
from lacuna.kb.snapshot import Snapshot

Role = Literal["knowledge", "label", "identifier", "metadata", "schema"]


class Twin(NamedTuple):
    """A predicate that states the same facts as some other. A symmetric one is its own inverse twin."""

    predicate: int
    inverse: bool


@dataclass(frozen=True, eq=False)
class Profile:
    """Immutable, with the user's corrections applied. It hashes by identity, so it can key a cache."""

    snapshot: Snapshot
    roles: Sequence[Role]
    """By predicate id."""
    twins: Sequence[tuple[Twin, ...]]
    """By predicate id. Twins of twins are included, and a predicate is not its own equal twin."""
    stamp: str
    """Differs whenever the facts or the corrections may differ. It stamps what is cached on disk."""

    @cached_property
    def knowledge(self) -> list[Predicate]:
        """The predicates with facts whose role is knowledge."""
        return [p for p in self.snapshot.catalog.by_term.values() if self.roles[p.id] == "knowledge"]

    @cached_property
    def leading(self) -> list[Predicate]:
        """`knowledge` with one predicate for each family of twins."""
        raise NotImplementedError

    @cached_property
    def types(self) -> Relation:
        """Pairs of an entity and a class of it, by `rdf:type` and by whatever else serves as such here."""
        raise NotImplementedError

    def merged(self, predicate: int) -> Relation:
        """A predicate's facts, together with those that only its twins record."""
        raise NotImplementedError
