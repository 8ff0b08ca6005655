from dataclasses import replace

import pytest

from lacuna.kb.snapshot import Snapshot
from lacuna.predict.graph import Graph
from lacuna.predict.origin import Origin, Present
from lacuna.profile.building import profile_of
from lacuna.rules.stored import StoredRules

FACTS = [(f"p{n}", "livesIn", f"town{n % 7}") for n in range(5000)]


def present(facts, rules=(), **catalog):
    snapshot = Snapshot.from_triples(facts)
    catalog = {"id": "kb", "change": 2, "revision": 2, "earlier": (1,)} | catalog
    snapshot = replace(snapshot, catalog=replace(snapshot.catalog, **catalog))
    return Present(Graph.of(profile_of(snapshot)), StoredRules(len(rules), dict.fromkeys(rules)))


ORIGIN = Origin.from_arrays(Origin.of(present(FACTS, change=1, revision=1, earlier=())).to_arrays())


@pytest.mark.parametrize(
    ("facts", "rules", "words"),
    [
        (FACTS, (), None),
        ([*FACTS, ("p0", "knows", "p1")], (), None),
        ([*FACTS, *((f"p{n}", "knows", f"p{n + 1}") for n in range(10))], (), "predicate knows"),
        (FACTS[:4500] + [(subject, "livesIn", "p0") for subject, _, _ in FACTS[4500:]], (), "of the facts"),
        (FACTS, ("a rule",), "stored rules"),
    ],
)
def test_a_model_is_stale_only_after_much_change(facts, rules, words):
    reason = ORIGIN.staleness(present(facts, rules))
    assert words in reason if words else reason is None


def test_a_model_suits_only_what_grew_out_of_its_kb():
    assert ORIGIN.suits(present(FACTS))
    assert not ORIGIN.suits(present(FACTS, id="another"))
    assert not ORIGIN.suits(present(FACTS, earlier=(7,)))
    assert not ORIGIN.suits(present(FACTS[:100]))
