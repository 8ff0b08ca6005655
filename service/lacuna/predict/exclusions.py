"""What is never predicted: recorded facts, facts answered "no", and what breaks a confirmed constraint."""

from weakref import WeakKeyDictionary

import numpy as np

from lacuna.answers.ledger import read_answers
from lacuna.answers.state import Answers
from lacuna.confidence.audits.verdicts import Known, completed, facts_of, known_of
from lacuna.kb.relation import Ids, Mask, Relation
from lacuna.kb.store import Store
from lacuna.predict.models import Reason
from lacuna.profile.constraints.confirmed import ENTRY_KIND, Confirmed, confirmed_constraints
from lacuna.profile.profile import Profile

_known: "WeakKeyDictionary[Store, Exclusions]" = WeakKeyDictionary()


class Exclusions:
    """Twins count as one predicate throughout. Threads may share it."""

    def __init__(self, answers: Answers, confirmed: Confirmed, version: int = 0) -> None:
        self._profile, self._answers, self._confirmed = confirmed.profile, answers, confirmed
        self._version = version
        self._verdicts: dict[str, tuple[Known, Ids, Ids]] = {}

    @classmethod
    def of(cls, store: Store, profile: Profile) -> "Exclusions":
        """The same object until the facts, the answers or the constraints change."""
        answers, version = read_answers(store), store.entries.read(ENTRY_KIND).version
        known = _known.get(store)
        if not known or (known._profile, known._answers, known._version) != (profile, answers, version):
            _known[store] = known = cls(answers, confirmed_constraints(store, profile), version)
        return known

    def reasons(self, predicate: str, subjects: Ids, objects: Ids) -> dict[Reason, Mask]:
        """Which of these facts each reason leaves out. Several may hold."""
        profile = self._profile
        if predicate not in self._verdicts:
            said = known_of(self._answers, profile, predicate)
            self._verdicts[predicate] = said, *completed(self._answers, profile, predicate)
        said, full_subjects, full_objects = self._verdicts[predicate]
        denied = said.denies(Relation(subjects, objects))
        if len(full_subjects) or len(full_objects):  # "No more values" denies all but those that were given.
            full = np.isin(subjects, full_subjects) | np.isin(objects, full_objects)
            denied |= full & ~said.true.contains(subjects, objects)
        reasons: dict[Reason, Mask] = {
            "recorded": facts_of(profile, predicate).contains(subjects, objects),
            "literal_subject": profile.snapshot.is_literal[subjects],
            "answered_no": denied,
        }
        if known := profile.snapshot.catalog.by_term.get(predicate):
            reasons["constraint"] = self._confirmed.rules_out(known.id, subjects, objects)
        return reasons

    def allows(self, predicate: str, subjects: Ids, objects: Ids) -> Mask:
        allowed: Mask = ~np.any(list(self.reasons(predicate, subjects, objects).values()), axis=0)
        return allowed
