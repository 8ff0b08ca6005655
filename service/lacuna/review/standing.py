"""Where each answer in the ledger stands: staged, in conflict, overruled or committed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from lacuna.answers.events import Answer, Commit
from lacuna.answers.ledger import read_answers
from lacuna.answers.state import Answers
from lacuna.confidence.audits.verdicts import facts_of, has_value, with_twins
from lacuna.kb.store import Store
from lacuna.kb.terms import Triple, as_literal, literal
from lacuna.profile.building import current_profile
from lacuna.profile.constraints.confirmed import ENTRY_KIND, read_choices
from lacuna.profile.profile import Profile
from lacuna.review.models import State

REVIEW = "review r"
"""With a number, the name of a review's session."""

Statement = tuple[str, str, str | None]
"""A fact, or with None for its object, that there is some value."""


class Agreement(NamedTuple):
    """What tells whether two answers agree."""

    profile: Profile
    single: frozenset[str] = frozenset()
    """The predicates that a confirmed constraint allows only one value."""

    def restate(self, statement: Statement) -> list[Statement]:
        """The statement, and the same by each twin of its predicate."""
        subject, predicate, object_ = statement
        # With a literal in place of any value, inverse twins drop out: they speak of another subject.
        facts = with_twins(self.profile, (subject, predicate, object_ or '""'))
        return [(s, p, o if object_ else None) for s, p, o in facts]

    def is_recorded(self, fact: Triple) -> bool:
        subject, object_ = map(self.profile.snapshot.id_of, (fact[0], fact[2]))
        if subject is None or object_ is None:
            return False
        return bool(facts_of(self.profile, fact[1]).contains([subject], [object_])[0])


class Positions:
    """The "yes" and "no" answers among some, by what they say."""

    def __init__(self, agreement: Agreement, answers: Iterable[Answer]) -> None:
        self._agreement = agreement
        self._saying: dict[tuple[Statement, str], list[Answer]] = defaultdict(list)
        self._implying: dict[Statement, list[Answer]] = defaultdict(list)
        for answer in answers:
            for statement in agreement.restate(statement_of(answer)):
                self._saying[statement, answer.verdict].append(answer)
                if answer.verdict == "yes":
                    for implied in _implied(statement):
                        self._implying[implied].append(answer)

    def alike(self, statement: Statement, verdict: str) -> list[Answer]:
        return self._saying.get((statement, verdict), [])

    def rivals(self, statement: Statement, verdict: str) -> list[Answer]:
        """The answers that contradict this verdict, oldest first."""
        found: Iterable[Answer] = ()
        if verdict == "yes":
            found = chain.from_iterable(map(self._against, self._agreement.restate(statement)))
        elif verdict == "no" and not self._is_refuted(statement):
            found = self._implying.get(statement, ())
        by_number = {answer.number: answer for answer in found}
        return [by_number[number] for number in sorted(by_number)]

    def _against(self, statement: Statement) -> Iterator[Answer]:
        subject, predicate, object_ = statement
        for implied in _implied(statement):
            if (denials := self.alike(implied, "no")) and not self._is_refuted(implied):
                yield from denials
        if object_ and predicate in self._agreement.single:
            same = {answer.number for answer in self.alike(statement, "yes")}
            valued = self._implying.get((subject, predicate, None), ())
            yield from (answer for answer in valued if answer.object and answer.number not in same)

    def _is_refuted(self, statement: Statement) -> bool:
        """That there is no value at all counts for nothing once the KB records one."""
        return statement[2] is None and has_value(self._agreement.profile, statement[1], statement[0])


class Standing:
    """Immutable, so threads may share it."""

    def __init__(self, answers: Answers, agreement: Agreement) -> None:
        self.answers, self.agreement = answers, agreement
        every = (answer for session in answers.by_session.values() for answer in session.values())
        self.by_number = {answer.number: answer for answer in sorted(every, key=lambda a: a.number)}
        self.overruled_by = {n: each for each in self.by_number.values() for n in each.overrules}
        self.positions = Positions(
            agreement, (a for n, a in self.by_number.items() if n not in self.overruled_by)
        )
        self.committed: dict[Statement, str] = {
            fact: session
            for session, groups in answers.committed.items()
            for fact in chain.from_iterable(groups.values())
        }
        """Each committed fact, with a session that committed it."""
        self.reviews = {
            session: not any(isinstance(event, Commit) for event in events)
            for session in answers.by_session
            if session.startswith(REVIEW) and (events := answers.history(session))
        }
        """Whether each is open, which it is until its first commit: so each commit can be reverted alone."""
        self.states: dict[int, State] = {n: self._state(answer) for n, answer in self.by_number.items()}

    def is_open_review(self, session: str) -> bool:
        return self.reviews.get(session, False)

    @cached_property
    def names(self) -> dict[str, str]:
        """What the entities that interviews introduced are called."""
        steps = chain.from_iterable(map(self.answers.steps, self.answers.by_session))
        return {term: name for step in steps for term, name in step.names.items()}

    def decision(self, answer: Answer) -> Answer | None:
        """The reviewer's latest answer that overrules this one, or else that says the same."""
        alike = reversed(self.positions.alike(statement_of(answer), answer.verdict))
        agreeing = (each for each in alike if each.session.startswith(REVIEW) and each.verdict != "skip")
        return self.overruled_by.get(answer.number) or next(agreeing, None)

    def facts(self, *states: State) -> set[Statement]:
        return {statement_of(self.by_number[n]) for n, state in self.states.items() if state in states}

    def _state(self, answer: Answer) -> State:
        statement = statement_of(answer)
        if answer.number in self.overruled_by:
            return "overruled"
        if answer.verdict == "skip":
            return "skipped"
        if self.positions.rivals(statement, answer.verdict):
            return "conflict"
        if not states_fact(answer):
            return "noted"
        if statement in self.committed:
            return "committed"
        alike = self.positions.alike(statement, "yes")
        return "accepted" if any(self.is_open_review(each.session) for each in alike) else "staged"


standing_of = lru_cache(maxsize=1)(Standing)


def current_standing(store: Store) -> Standing:
    """The same object until the answers, the facts or the constraints change."""
    choices = read_choices(store.entries.read(ENTRY_KIND).values).values()
    limits = (each.definition for each in choices if each.status == "confirmed")
    single = frozenset(
        each.predicate for each in limits if each.n == 1 and not (each.classes or each.inverse)
    )
    return standing_of(read_answers(store), Agreement(current_profile(store), single))


def statement_of(answer: Answer) -> Statement:
    return answer.subject, answer.predicate, answer.object


def states_fact(answer: Answer) -> bool:
    """Whether the answer is one that a commit would make a fact."""
    return answer.verdict == "yes" and answer.object is not None


def _implied(statement: Statement) -> set[Statement]:
    """What a "yes" says too: that there is some value, and some in its language, written as `""@fr`."""
    subject, predicate, object_ = statement
    parts = as_literal(object_) if object_ else None
    in_language = literal("", language=parts.language) if parts and parts.language else None
    return {statement, (subject, predicate, None), (subject, predicate, in_language)}
