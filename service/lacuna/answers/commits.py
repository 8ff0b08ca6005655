"""Putting a session's "yes" answers into the KB, and taking them out again.

A fact that only a commit put there is *prompted*, until an import or a change of facts asserts it too.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from lacuna.answers.events import Commit, Event, Revert
from lacuna.answers.ledger import append, now, read_answers
from lacuna.answers.state import Answers, Claim
from lacuna.kb.catalog import Catalog
from lacuna.kb.encoding import Batch, EncodedFacts, encode
from lacuna.kb.relation import Relation
from lacuna.kb.store import Store
from lacuna.kb.terms import Triple
from lacuna.kb.writer import Written, write_facts
from lacuna_cypher.named import query

Plan = TypeVar("Plan")


def commit_answers(
    store: Store,
    session: str,
    who: str,
    restate: Callable[[Triple], list[Triple]] = lambda fact: [fact],
    verdicts_of: Callable[[Answers, str], dict[Claim, bool]] = Answers.verdicts,
) -> Written:
    """Add the facts that were answered "yes", unless someone answered "no".

    `restate` may add their twins, and `verdicts_of` may count the answers about those.
    """

    def plan(state: Answers) -> dict[int, list[Triple]]:
        answers = [
            a
            for a in state.of(session)
            if a.verdict == "yes"
            and not state.is_overruled(a)
            and a.number not in state.committed.get(session, {})
        ]
        verdicts = {predicate: verdicts_of(state, predicate) for predicate in {a.predicate for a in answers}}
        return {
            answer.number: restate((answer.subject, answer.predicate, answer.object))
            for answer in answers
            if answer.object is not None and verdicts[answer.predicate].get((answer.subject, answer.object))
        }

    return _carry_out(
        store,
        plan,
        lambda facts: (_encode([fact for group in facts.values() for fact in group]), None),
        lambda facts: [Commit(session=session, who=who, time=now(), facts=facts)] if facts else [],
    )


def revert_answers(store: Store, session: str, who: str) -> Written:
    """Remove the session's prompted facts that no other commit supports. Its answers stand, uncommitted."""

    def plan(state: Answers) -> set[Triple] | None:
        if not state.committed.get(session):
            return None
        facts = {
            name: {fact for group in groups.values() for fact in group}
            for name, groups in state.committed.items()
        }
        return facts.pop(session).difference(*facts.values())

    return _carry_out(
        store,
        plan,
        lambda facts: (_encode([]), _encode(sorted(facts or ()))),
        lambda facts: [] if facts is None else [Revert(session=session, who=who, time=now())],
    )


def prompted_facts(store: Store, catalog: Catalog, predicate: str) -> Relation:
    """A predicate's prompted facts. Call it inside `Store.read`, which notices a change meanwhile."""
    entry = catalog.by_term.get(predicate)
    if not entry or not entry.prompted:
        return Relation.of()
    key, stamp = f"prompted {predicate}", catalog.stamp([predicate])
    if stored := store.cache.get(key, stamp):
        return Relation.from_keys(stored[0])
    facts = Relation.of(*store.database.run(entry.splice(query("read.prompted")))[0])
    if store.catalog().stamp([predicate]) == stamp:
        store.cache.put(key, stamp, [facts.keys])
    return facts


class _OutdatedError(Exception):
    """Someone answered or committed in a way that alters the plan."""


def _carry_out(
    store: Store,
    plan: Callable[[Answers], Plan],
    changes: Callable[[Plan], tuple[EncodedFacts, EncodedFacts | None]],
    events: Callable[[Plan], list[Event]],
) -> Written:
    """Change the facts and the ledger together. The change's last transaction checks that the plan holds."""

    def attempt(planned: Plan) -> Written:
        def decide(state: Answers) -> list[Event]:
            if plan(state) != planned:
                raise _OutdatedError
            return events(planned)

        return write_facts(
            store, *changes(planned), prompted=True, finish=lambda last, _: append(store, last, decide)
        )

    while True:
        with suppress(_OutdatedError):
            return attempt(plan(read_answers(store)))


def _encode(facts: list[Triple]) -> EncodedFacts:
    return encode([Batch.of(facts)])
