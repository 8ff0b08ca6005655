"""Lists of the ledger's answers, its sessions, and its commits and reverts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TypeVar, get_args

from lacuna.answers.events import Answer
from lacuna.answers.history import read_history
from lacuna.answers.ledger import read_answers
from lacuna.answers.state import Answers
from lacuna.confidence.audits.agreement import statement_of
from lacuna.errors import InputError, NotFoundError, did_you_mean
from lacuna.kb.store import Store
from lacuna.kb.terms import spellings
from lacuna.model import Labels
from lacuna.paging import Numbered, PageRequest, read_page, slice_page
from lacuna.profile.labels import labels_of
from lacuna.profile.lookup import find_entity, find_predicate
from lacuna.review.models import (
    AnswerFilter,
    AnswerPage,
    AnswersRequest,
    HistoryPage,
    HistoryRequest,
    ListedAnswer,
    ListedChange,
    ListedSession,
    Said,
    SessionPage,
    State,
)
from lacuna.review.standing import REVIEW, Standing, current_standing

Item = TypeVar("Item", bound=Numbered)

_SHOWN = 20
_OPEN = ("staged", "accepted", "conflict")


def list_answers(store: Store, request: AnswersRequest) -> AnswerPage:
    """One page of the answers that pass the filters, newest first.

    A reviewer's decision comes with the answer that it is about. It is a row of its own if there is no such
    answer, or if the list is of one session or person.
    """
    standing = current_standing(store)
    answers = select_answers(standing, request)
    if not (request.session or request.who):
        theirs = (answer for answer in answers if not answer.session.startswith(REVIEW))
        shown = {decision.number for decision in map(standing.decision, theirs) if decision}
        # A decision that others contradict or overrule must be seen, and be there to choose.
        answers = [
            answer
            for answer in answers
            if answer.number not in shown or standing.states[answer.number] in ("conflict", "overruled")
        ]
    wanted = {"open": _OPEN, "all": get_args(State)}.get(request.state, (request.state,))
    passing = [answer for answer in answers if standing.states[answer.number] in wanted]
    page, next_cursor = _newest(request, passing)
    listed = [_describe(standing, answer) for answer in page]
    return AnswerPage(
        total=len(passing),
        counts=_count(standing, answers),
        answers=listed,
        labels=labels_in(store, standing, (said for each in listed for said in (each, *each.conflicts))),
        next_cursor=next_cursor,
    )


def list_sessions(store: Store, request: PageRequest) -> SessionPage:
    """One page of the audits, interviews and reviews that have answers."""
    standing = current_standing(store)
    ledger = standing.answers
    sessions = sorted(filter(None, map(ledger.of, ledger.by_session)), key=lambda each: -each[-1].number)
    page, next_cursor = slice_page(request, len(sessions))
    listed = [
        ListedSession(
            session=answers[0].session,
            people=sorted({answer.who for answer in answers}),
            time=answers[-1].time,
            counts=_count(standing, answers),
            revertible=bool(ledger.committed.get(answers[0].session)),
        )
        for answers in sessions[page]
    ]
    return SessionPage(sessions=listed, next_cursor=next_cursor)


def list_history(store: Store, request: HistoryRequest) -> HistoryPage:
    """One page of the commits and reverts, newest first."""
    ledger = read_answers(store)
    session = request.session and find_session(ledger, request.session)
    changes = [
        change
        for change in read_history(ledger)
        if session in (None, change.event.session) and request.who in (None, change.event.who)
    ]
    page, next_cursor = _newest(request, changes)
    listed = [
        ListedChange(
            number=change.number,
            kind=change.event.event,
            session=change.event.session,
            who=change.event.who,
            time=change.event.time,
            count=len(change.facts),
            facts=change.facts[:_SHOWN],
            reverted_by=change.reverted_by,
        )
        for change in page
    ]
    labels = labels_of(store, (term for change in listed for fact in change.facts for term in fact))
    return HistoryPage(changes=listed, labels=labels, next_cursor=next_cursor)


def select_answers(standing: Standing, wanted: AnswerFilter) -> list[Answer]:
    """The answers that pass the filters, oldest first."""
    answers = list(standing.by_number.values())
    profile = standing.agreement.profile
    catalog = profile.snapshot.catalog

    def answered(text: str, terms: Iterable[str | None]) -> str | None:
        """What is new is in the ledger before it is in the KB."""
        known = set(terms)
        return next((term for term in spellings(text, catalog.prefixes) if term in known), None)

    if wanted.entity:
        entity = answered(wanted.entity, (term for a in answers for term in (a.subject, a.object)))
        entity = entity or profile.snapshot.terms[find_entity(profile, wanted.entity, "entity")]
        answers = [answer for answer in answers if entity in (answer.subject, answer.object)]
    if wanted.predicate:
        term = answered(wanted.predicate, standing.answers.by_predicate)
        term = term or find_predicate(profile, wanted.predicate, "predicate").term
        family = {predicate for _, predicate, _ in standing.agreement.restate(("a", term, "b"))}
        answers = [answer for answer in answers if answer.predicate in family]
    session = wanted.session and find_session(standing.answers, wanted.session)
    return [
        answer for answer in answers if session in (None, answer.session) and wanted.who in (None, answer.who)
    ]


def find_session(ledger: Answers, text: str) -> str:
    """The session with this name, such as `audit a1`, or with this id."""
    ids = {session: session.partition(" ")[2] for session in ledger.by_session}
    found = [session for session, id in ids.items() if text in (session, id)]
    if len(found) > 1:
        raise InputError(f"Say which is meant: {' or '.join(found)}.", field="session")
    if not found:
        hint = did_you_mean(text, ids.values())
        raise NotFoundError(f"No audit, interview or review {text} has answers.{hint}", field="session")
    return found[0]


def said(answer: Answer) -> Said:
    return Said(**answer.model_dump(include=set(Said.model_fields)))


def labels_in(store: Store, standing: Standing, answers: Iterable[Said]) -> Labels:
    """A new entity goes by the name under which it was introduced, until the KB has it."""
    terms = {term for each in answers for term in (each.subject, each.predicate, each.object) if term}
    new = (
        term
        for term in terms & standing.names.keys()
        if standing.agreement.profile.snapshot.id_of(term) is None
    )
    return labels_of(store, sorted(terms)) | {term: standing.names[term] for term in new}


def _describe(standing: Standing, answer: Answer) -> ListedAnswer:
    state, decision = standing.states[answer.number], standing.decision(answer)
    rivals = standing.positions.rivals(statement_of(answer), answer.verdict) if state == "conflict" else []
    fact = answer.object and (answer.subject, answer.predicate, answer.object)
    return ListedAnswer(
        **dict(said(answer)),
        state=state,
        origin=answer.origin,
        probability=answer.probability,
        in_kb=standing.agreement.is_recorded(fact) if fact else False,
        decision=said(decision) if decision else None,
        conflicts=[said(rival) for rival in rivals[:_SHOWN]],
    )


def _count(standing: Standing, answers: Iterable[Answer]) -> dict[State, int]:
    counts = Counter(standing.states[answer.number] for answer in answers)
    return {state: counts[state] for state in get_args(State)}


def _newest(request: PageRequest, oldest_first: Sequence[Item]) -> tuple[Sequence[Item], str | None]:
    def fetch(before: int | None, limit: int) -> list[Item]:
        return list(islice((i for i in reversed(oldest_first) if before is None or i.number < before), limit))

    return read_page(request, fetch)
