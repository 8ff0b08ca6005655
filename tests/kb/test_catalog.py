import pytest

from lacuna.errors import InputError
from lacuna.kb.snapshot import Snapshot


def catalog_of(*predicates):
    return Snapshot.from_triples([("a", predicate, "b") for predicate in predicates]).catalog


def test_relationship_types_are_readable_safe_and_distinct():
    catalog = catalog_of(
        "http://a.example/birthPlace", "http://b.example#birthPlace", "né à", "住む", "a`]->("
    )
    assert [p.type for p in catalog.predicates] == ["birthPlace", "birthPlace_2", "ne_a", "p", "a"]


@pytest.mark.parametrize(("asked", "offered"), [("livesin", "livesIn"), ("knows", "http://a.example/knows")])
def test_an_unknown_predicate_brings_a_suggestion(asked, offered):
    with pytest.raises(InputError, match=f"Did you mean {offered}"):
        catalog_of("livesIn", "http://a.example/knows").require(asked)
