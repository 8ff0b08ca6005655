from concurrent.futures import ThreadPoolExecutor

import pytest

from lacuna import KnowledgeBase
from lacuna.answers.commits import commit_answers, prompted_facts, revert_answers
from lacuna.answers.events import NewAnswer
from lacuna.answers.ledger import read_answers, record_answers, undo_answers
from lacuna.errors import InputError
from tests.facts import stored_facts


def say(kb, session, who, verdict, *claims):
    answers = [
        NewAnswer(question=f"{s} {o}", subject=s, predicate="p", object=o, verdict=verdict) for s, o in claims
    ]
    return record_answers(kb.store, session, {who: answers})


def num_prompted(kb):
    return len(prompted_facts(kb.store, kb.store.catalog(), "p"))


def test_answers_stand_until_replaced_or_undone(kb, neo4j, tmp_path):
    first = say(kb, "s", "A", "yes", ("a", "b"), ("a", "c"), ("d", "e"))
    assert say(kb, "s", "A", "yes", ("a", "b")).version == first.version
    say(kb, "s", "A", "no", ("a", "c"))
    say(kb, "s", "A", "skip", ("a", "z"))
    say(kb, "t", "B", "no", ("d", None), ("f", None))
    assert read_answers(kb.store).verdicts("p") == {("a", "b"): True, ("a", "c"): False, ("f", None): False}
    assert [answer.object for answer in undo_answers(kb.store, "s", "A", 2)] == ["z", "c"]
    assert undo_answers(kb.store, "s", "B") == []
    with KnowledgeBase(tmp_path, **neo4j) as other:
        assert read_answers(other.store).of("s") == first.of("s")[::2]


def test_answers_from_several_processes_are_all_kept(kb, neo4j, tmp_path):
    def answer(who):
        with KnowledgeBase(tmp_path, **neo4j) as own:
            for number in range(5):
                say(own, "s", who, "yes", ("a", str(number)))

    kb.health()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(answer, "ABC"))
    assert [answer.number for answer in read_answers(kb.store).of("s")] == list(range(15))


def test_revert_removes_only_what_nothing_else_supports(kb):
    kb.change(add=[("a", "p", "old")])
    say(
        kb,
        "s",
        "A",
        "yes",
        *(("a", value) for value in ("old", "own", "shared", "asserted", "disputed", None)),
    )
    say(kb, "t", "B", "yes", ("a", "shared"))
    say(kb, "t", "B", "no", ("a", "disputed"))
    assert kb.stats().facts == 1
    assert [commit_answers(kb.store, session, "A").added for session in "sst"] == [3, 0, 0]
    assert num_prompted(kb) == 3
    with pytest.raises(InputError, match="Revert"):
        say(kb, "s", "A", "no", ("a", "own"))

    assert kb.change(add=[("a", "p", "asserted")]).added == 0
    assert num_prompted(kb) == 2
    assert revert_answers(kb.store, "s", "A").removed == 1
    assert {o for _, _, o in stored_facts(kb)} == {"old", "shared", "asserted"}
    assert revert_answers(kb.store, "t", "B").removed == 1
    assert (num_prompted(kb), commit_answers(kb.store, "s", "A").added) == (0, 2)
