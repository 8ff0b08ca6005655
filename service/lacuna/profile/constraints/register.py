"""All constraints of a KB with their statuses: the proposals, overlaid with the user's choices."""

from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lacuna.errors import NotFoundError, did_you_mean
from lacuna.kb.store import Store
from lacuna.model import Labels
from lacuna.profile.building import current_profile
from lacuna.profile.caching import cached
from lacuna.profile.constraints.checks import checker_of
from lacuna.profile.constraints.confirmed import ENTRY_KIND, Choice, read_choices
from lacuna.profile.constraints.models import Constraint, Definition, Evidence, Source, Status
from lacuna.profile.constraints.proposing import Implications, Proposal, propose_constraints, weigh
from lacuna.profile.constraints.wording import describe
from lacuna.profile.labels import labels_of
from lacuna.profile.profile import Profile

_proposals: "WeakKeyDictionary[Profile, dict[str, Proposal]]" = WeakKeyDictionary()


class Listed(NamedTuple):
    id: str
    definition: Definition
    source: Source
    status: Status


class Register:
    """The constraints as they stand when it is made. Proposals are worked out only if they are needed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.profile = current_profile(store)
        self.revision = self.profile.snapshot.catalog.revision
        self.checker = checker_of(self.profile)
        self.choices = read_choices(store.entries.read(ENTRY_KIND).values)

    @property
    def proposals(self) -> Mapping[str, Proposal]:
        if self.profile not in _proposals:
            _proposals[self.profile] = {proposal.id: proposal for proposal in self._recall()}
        return _proposals[self.profile]

    def chosen(self, status: Status) -> list[Listed]:
        return [self.find(id) for id, choice in self.choices.items() if choice.status == status]

    def open_proposals(self) -> list[Listed]:
        """Those that were not decided, even under a twin's name, and that no confirmed constraint implies."""
        checks = {id: self.checker.compile(choice.definition) for id, choice in self.choices.items()}
        decided = set(checks.values())
        confirmed = Implications(self.checker, filter(None, (checks[c.id] for c in self.chosen("confirmed"))))
        return [
            self.find(id)
            for id, proposal in self.proposals.items()
            if (check := self.checker.compile(proposal.definition))
            and check not in decided
            and not confirmed.imply(check)
        ]

    def find(self, id: str, field: str | None = None) -> Listed:
        if choice := self.choices.get(id):
            return Listed(id, choice.definition, choice.source, choice.status)
        if proposal := self.proposals.get(id):
            return Listed(id, proposal.definition, proposal.source, "proposed")
        hint = (
            did_you_mean(id[:200], [*self.choices, *self.proposals]) or " List the constraints for their ids."
        )
        raise NotFoundError(f"There is no constraint {id}.{hint}", field=field)

    def record(self, changes: Mapping[str, Choice | None]) -> None:
        """Store some choices, and forget those that are None."""
        entries = {id: choice.model_dump_json() if choice else None for id, choice in changes.items()}
        self._store.entries.update(ENTRY_KIND, lambda _: entries)
        self.choices = read_choices(self._store.entries.read(ENTRY_KIND).values)

    def present(self, listed: list[Listed]) -> tuple[list[Constraint], Labels]:
        """With their sentences and today's evidence, and the names of their terms."""
        known = _proposals.get(self.profile, {})
        evidence = [
            known[c.id].evidence if c.id in known else weigh(self.checker, c.definition) for c in listed
        ]
        terms = [term for some in evidence for fact in some.examples for term in fact]
        labels = labels_of(self._store, [*(term for c in listed for term in c.definition.terms), *terms])
        constraints = [
            Constraint(**c._asdict(), text=describe(c.definition, labels), evidence=found)
            for c, found in zip(listed, evidence, strict=True)
        ]
        return constraints, labels

    def _recall(self) -> list[Proposal]:
        profile = self.profile
        rows = cached(self._store.cache, "constraints", profile.stamp, lambda: propose_constraints(profile))
        return [
            Proposal(id, Definition(**definition), source, Evidence(**evidence))
            for id, definition, source, evidence in rows
        ]
