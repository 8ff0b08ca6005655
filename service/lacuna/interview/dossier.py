"""What has been said of an entity, as terms. Unlike `Evidence`, it includes names and identifiers."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lacuna.answers.state import Answers
from lacuna.errors import InputError
from lacuna.interview.evidence import Evidence
from lacuna.interview.models import Claim, QuestionsRequest
from lacuna.interview.regularities import regularities_of
from lacuna.kb.terms import canonical
from lacuna.profile.constraints.hierarchy import values_of
from lacuna.profile.lookup import find_predicate
from lacuna.profile.profile import Profile


class Said(NamedTuple):
    predicate: int
    """A speaker."""
    object: str | None


class Dossier:
    """The request must have passed `gather_evidence`, which checks the predicates of its answers."""

    def __init__(self, evidence: Evidence, request: QuestionsRequest, ledger: Answers | None = None) -> None:
        self._evidence, profile = evidence, evidence.profile
        self.yes, self.no, self.skipped = (
            dict.fromkeys(_read(profile, claim) for claim in claims)
            for claims in (request.yes, request.no, request.skipped)
        )
        if ledger and evidence.entity:
            self.no |= dict.fromkeys(_denied_names(profile, ledger, evidence.entity))
        self.complete = {_read(profile, Claim(predicate=term)).predicate for term in request.complete}
        self.opening = request.open_with and _opening(profile, request.open_with)
        if self.opening and _is_class_given(profile, self.opening, list(self.yes)):
            self.opening = None
        self.values: dict[int, set[str]] = defaultdict(set)
        """The answers' values, and the KB's for what is not knowledge."""
        for predicate, value in self.yes:
            if value is not None:
                self.values[predicate].add(value)
        if evidence.subject < len(profile.snapshot.terms):
            for predicate, role in enumerate(profile.roles):
                if role != "knowledge":
                    own = values_of(profile.merged(predicate), np.array([evidence.subject]))[1].tolist()
                    self.values[profile.speaker(predicate)].update(profile.snapshot.terms[n] for n in own)

    def is_open(self, fact: Said) -> bool:
        """Whether a fact is neither known, answered nor ruled out."""
        evidence, predicate = self._evidence, fact.predicate
        if fact in self.no or fact in self.skipped or fact.object in self.values.get(predicate, ()):
            return False
        if (value := evidence.profile.snapshot.id_of(fact.object or "")) is None:
            return bool(evidence.has_room(np.array([predicate]), np.array([-1]))[0])
        return bool(evidence.is_open([predicate], [value])[0])

    def is_ended(self, predicate: int) -> bool:
        """Whether a predicate was denied, skipped or called complete."""
        relation = Said(predicate, None)
        return relation in self.no or relation in self.skipped or predicate in self.complete


def _read(profile: Profile, claim: Claim) -> Said:
    snapshot = profile.snapshot
    predicate = profile.speaker(snapshot.catalog.require(claim.predicate, field="predicate").id)
    if claim.object is None:
        return Said(predicate, None)
    found = snapshot.find(claim.object)
    term = canonical(claim.object, snapshot.catalog.prefixes) if found is None else snapshot.terms[found]
    return Said(predicate, term)


def _denied_names(profile: Profile, ledger: Answers, entity: str) -> Iterator[Said]:
    """The ledger's undisputed denials of what is not knowledge. `Evidence` has the others."""
    for term in ledger.by_predicate:
        predicate = profile.snapshot.catalog.by_term.get(term)
        if predicate and profile.roles[predicate.id] != "knowledge":
            for (subject, value), holds in ledger.verdicts(term).items():
                if subject == entity and not holds:
                    yield Said(profile.speaker(predicate.id), value)


def _is_class_given(profile: Profile, opening: Said, yes: list[Said]) -> bool:
    """Whether "other" promised a class and one has come since, as it does when it is filled in."""
    if opening.object or opening not in yes or opening.predicate not in regularities_of(profile).typing:
        return False
    return any(said.predicate == opening.predicate for said in yes[yes.index(opening) + 1 :])


def _opening(profile: Profile, claim: Claim) -> Said:
    predicate = find_predicate(profile, claim.predicate, "open_with.predicate")
    if (role := profile.roles[predicate.id]) in ("metadata", "schema"):
        raise InputError(
            f"{claim.predicate} is {role}, which is never asked. Correct its role with `lacuna profile`.",
            field="open_with.predicate",
        )
    return _read(profile, Claim(predicate=predicate.term, object=claim.object))
