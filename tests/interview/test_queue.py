import numpy as np

from lacuna.answers.events import Answer, Step
from lacuna.answers.state import Answers
from lacuna.interview.queue import page_of_queue
from lacuna.interview.queue_estimates import Estimates
from lacuna.interview.queue_models import QueueRequest
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.building import profile_of
from lacuna.profile.gaps.listing import page_of_gaps
from lacuna.profile.gaps.models import GapsRequest

ORIGIN = {"session": "interview i1", "who": "tester", "time": "", "question": "q"}
BOOKS = profile_of(
    Snapshot.from_triples(
        [(f"book{i}", "rdf:type", "Book") for i in range(60)]
        + [(f"book{i}", "genre", f"genre{i % 2}") for i in range(3, 60)]
        + [(f"book{i}", "author", f"person{i % 20}") for i in range(1, 60)]
        + [(f"book{i}", "rdfs:label", f'"Book {i}"@en') for i in range(60)]
        + [(f"book{i}", "rdfs:label", f'"Livre {i}"@fr') for i in range(59)]
        + [(f"person{i}", "rdf:type", "Person") for i in range(20)]
        + [(f"person{i}", "born", f"town{i % 3}") for i in range(1, 20)]
    )
)


def ledger(*rows):
    fields = (dict(zip(("verdict", "subject", "predicate", "object"), row, strict=True)) for row in rows)
    return Answers().after([Answer(number=n, **each, **ORIGIN) for n, each in enumerate(fields)], 1)


def queue(state=None, profile=BOOKS, **fields):
    page = page_of_queue(profile, state or Answers(), QueueRequest.parse(fields), lambda terms: {})
    return {e.entity: sorted(k.predicate for k in e.lacks if k.expected > 0.5) for e in page.entities}


def test_the_queue_leads_with_those_who_lack_most():
    assert list(queue(limit=1).items()) == [("book0", ["author", "genre"])]
    assert set(queue(limit=4)) == {"book0", "book1", "book2", "person0"}
    assert queue(class_="Person") == {"person0": ["born"]}
    assert queue(profile=profile_of(Snapshot.from_triples([]))) == {}


def test_the_totals_are_the_sums_of_the_details(monkeypatch):
    monkeypatch.setattr("lacuna.interview.queue_estimates._CELLS_AT_ONCE", 7)
    estimates = Estimates(BOOKS)
    details = estimates.outlook(np.arange(len(estimates.totals))).expected
    assert np.allclose(estimates.totals, details.sum(axis=1))


def test_the_queue_skips_what_is_answered_or_interviewed():
    state = ledger(("no", "book0", "genre", None), ("no", "book1", "genre", "genre0"))
    state = state.after([Step(number=2, kind="fact", request="", entity="book2", **ORIGIN)], 2)
    assert queue(state, limit=3) == {"book0": ["author"], "book1": ["genre"], "person0": ["born"]}
    assert "book2" in queue(state, limit=4, interviewed=True)


def test_gaps_open_as_questions_until_an_answer_closes_them():
    def gaps(*rows):
        reply = page_of_gaps(BOOKS, GapsRequest(), lambda terms: {}, ledger(*rows))
        return {gap.entity: gap.interview for gap in reply.gaps if gap.entity in ("book1", "book59")}

    label = "http://www.w3.org/2000/01/rdf-schema#label"
    assert gaps()["book1"].command == "lacuna interview book1 --predicate genre"
    assert gaps()["book59"].request == {
        "entity": "book59",
        "open_with": {"predicate": label, "object": '""@fr'},
    }
    for rows, left in [
        ([("no", "book1", "genre", None), ("no", "book59", label, '""@fr')], 0),
        ([("yes", "book1", "genre", "new"), ("yes", "book59", label, '"Livre"@fr-ca')], 0),
        ([("no", "book1", "genre", "genre0"), ("yes", "book59", label, '"Buch"@de')], 2),
        ([("yes", "book1", "genre", None), ("skip", "book59", label, '""@fr')], 2),
        ([("yes", "book1", "genre", "new"), ("no", "book1", "genre", None)], 2),
    ]:
        assert len(gaps(*rows)) == left
