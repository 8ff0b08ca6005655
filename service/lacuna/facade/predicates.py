"""`kb.predicates`."""

from collections.abc import Iterable
from typing import Any

from lacuna.facade import Group
from lacuna.profile.correcting import correct_predicates
from lacuna.profile.describing import list_predicates
from lacuna.profile.predicate_models import CorrectionsRequest, PredicatesReply, PredicatesRequest


class Predicates(Group):
    def list(self, predicate: str | None = None, **fields: Any) -> PredicatesReply:
        """A page of the profile, or one predicate's. `fields` are those of `PredicatesRequest`."""
        return list_predicates(self._store, PredicatesRequest.parse({"predicate": predicate, **fields}))

    def correct(self, predicate: str, **fields: Any) -> PredicatesReply:
        """Set one predicate's role or twins, or `reset` them. `fields` are those of `Correction`."""
        return self.correct_all([{"predicate": predicate, **fields}])

    def correct_all(self, corrections: Iterable[Any]) -> PredicatesReply:
        """Store several corrections, all or none."""
        return correct_predicates(self._store, CorrectionsRequest.parse({"corrections": corrections}))
