"""The answers that stand at one point of the ledger."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from lacuna.answers.events import Answer, Close, Commit, Event, Revert, Undo
from lacuna.kb.terms import Triple

Claim = tuple[str, str | None]
"""A subject, with an object or None for any value."""
Value = TypeVar("Value")
_Grouped = Mapping[str, dict[int, Value]]


@dataclass(frozen=True, eq=False)
class Answers:
    """Immutable. The inner maps are by the answers' numbers, oldest first, and leave out what was undone."""

    version: int = 0
    """Differs whenever the ledger does, so it can stamp a cache."""
    num_events: int = 0
    by_session: _Grouped[Answer] = field(default_factory=dict)
    by_predicate: _Grouped[Answer] = field(default_factory=dict)
    committed: _Grouped[list[Triple]] = field(default_factory=dict)
    """By session, the facts of each answer that is committed and not reverted."""
    closed: frozenset[str] = frozenset()
    """The sessions that were deleted."""

    def of(self, session: str) -> list[Answer]:
        return list(self.by_session.get(session, {}).values())

    def verdicts(self, predicate: str) -> dict[Claim, bool]:
        """What is known to be true or false. Skips and conflicting answers say nothing."""
        return reconcile(self.said(predicate))

    def said(self, predicate: str) -> list[tuple[Claim, bool]]:
        """Each "yes" and "no" about a predicate."""
        answers = self.by_predicate.get(predicate, {}).values()
        return [((a.subject, a.object), a.verdict == "yes") for a in answers if a.verdict != "skip"]

    def after(self, events: Iterable[Event], version: int) -> "Answers":
        """The state once these further events are applied. Only the groups that they touch are copied."""
        sessions, predicates, committed = (
            _Copy(self.by_session),
            _Copy(self.by_predicate),
            _Copy(self.committed),
        )
        num_events, closed = self.num_events, self.closed
        for event in events:
            num_events += 1
            match event:
                case Answer():
                    sessions[event.session][event.number] = predicates[event.predicate][event.number] = event
                case Undo():
                    for number in event.answers:
                        del predicates[sessions[event.session].pop(number).predicate][number]
                case Commit():
                    committed[event.session].update(event.facts)
                case Revert():
                    committed[event.session].clear()
                case Close():
                    closed |= {event.session}
        return Answers(version, num_events, sessions.whole(), predicates.whole(), committed.whole(), closed)


def reconcile(said: Sequence[tuple[Claim, bool]]) -> dict[Claim, bool]:
    """The claims on which the answers agree. A "yes" to a fact conflicts with a "no" to any value at all."""
    yes, no = ({claim: None for claim, verdict in said if verdict == side} for side in (True, False))
    with_value = {(subject, None) for subject, _ in yes}
    return {claim: True for claim in yes if claim not in no and (claim[0], None) not in no} | {
        claim: False for claim in no if claim not in yes and claim not in with_value
    }


class _Copy(dict[str, dict[int, Value]]):
    """Copies a group when it is first asked for."""

    def __init__(self, original: _Grouped[Value]) -> None:
        self._original = original

    def __missing__(self, key: str) -> dict[int, Value]:
        return self.setdefault(key, dict(self._original.get(key, {})))

    def whole(self) -> _Grouped[Value]:
        return {**self._original, **self}
