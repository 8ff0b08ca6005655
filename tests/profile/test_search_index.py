from dataclasses import replace

import pytest

from lacuna.kb.cache import Cache
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import RDFS_LABEL, SKOS, literal
from lacuna.profile.naming import Naming
from lacuna.profile.search_index import Index
from lacuna.profile.search_names import Names
from lacuna.profile.search_words import words_of

NAMING = Naming.of([RDFS_LABEL, f"{SKOS}altLabel", "firstName", "lastName"])


@pytest.fixture
def cache(tmp_path):
    cache = Cache(tmp_path)
    yield cache
    cache.close()


def labelled(**labels):
    return [(term, RDFS_LABEL, literal(label)) for term, label in labels.items()]


def find(names, text, limit=10):
    return [names.snapshot.terms[entity] for entity in names.find(words_of(text), limit).entities]


@pytest.mark.parametrize(
    ("label", "text", "found"),
    [
        ("Thomas Südhof", "SUDH tho", True),
        ("Łódź", "lodz", True),
        ("Straße", "strasse", True),
        ("İstanbul", "istanbul", True),
        ("Οδυσσεύς", "ΟΔΥΣΣΕΥΣ", True),
        ("Ёлка", "елк", True),
        ("مُحَمَّد", "محمد", True),
        ("東京都庁", "京都", True),
        ("東京都庁", "都京", False),
        ("서울특별시", "서우", True),
        ("किताब", "किता", True),
        ("किताब", "कुता", False),
        ("a\0b", "b", True),
        ("Marie Curie", "urie", False),
        ("Marie Curie", "pierre curie", False),
        ("Marie Curie", "...", False),
    ],
)
def test_matching(cache, label, text, found):
    names = Names(Snapshot.from_triples(labelled(x=label)), NAMING, cache)
    assert find(names, text) == ["x"] * found


def test_the_better_match_and_then_the_better_known_entity_is_first(cache):
    facts = labelled(a="Old Parisian", b="Parish", c="Paris Hilton", d="Lutetia", e="Paris", f="Paris")
    facts += [("d", "skos:altLabel", '"Paris"'), ("a", "in", "f"), ("a", "near", "f")]
    names = Names(Snapshot.from_triples(facts), NAMING, cache)
    assert find(names, "paris") == list("fedcba")
    assert find(names, "paris", limit=2) == list("fe")


def test_local_names_and_names_in_parts(cache):
    place = "http://example.org/S%C3%A3o_Paulo"
    facts = [("p", "firstName", '"Ada"'), ("p", "lastName", '"King"'), ("p", "in", place)]
    names = Names(Snapshot.from_triples([*facts, ("_:king", "a", "BigCity")]), NAMING, cache)
    assert [find(names, text) for text in ("king ada", "king", "sao paulo", "city", "bigc", "example")] == [
        ["p"], ["p"], [place], ["BigCity"], ["BigCity"], []
    ]  # fmt: skip


def test_an_empty_kb(cache):
    assert find(Names(Snapshot.from_triples([]), NAMING, cache), "a") == []


def test_a_small_write_indexes_only_its_own_names(cache, monkeypatch):
    facts = labelled(**{f"e{number}": f"thing {number}" for number in range(100)})
    first = Snapshot.from_triples(facts)
    Names(first, NAMING, cache)
    sizes, build = [], Index.of
    monkeypatch.setattr(Index, "of", lambda keys, texts: sizes.append(len(keys)) or build(keys, texts))

    def changed(terms, relation, **history):
        return Names(Snapshot(replace(first.catalog, **history), terms, [relation]), NAMING, cache)

    [old] = first.relations
    renamed = type(old).of(old.subjects, [len(first.terms), *old.objects[1:]])
    names = changed([*first.terms, '"novelty"'], renamed, change=2, earlier=(1,))
    assert (find(names, "novel"), find(names, "thing 0"), sizes) == (["e0"], [], [1])

    # In a database that was restored and changed anew, the same ids may be other terms.
    names = changed([term.replace("thing", "item") for term in first.terms], old, change=3, earlier=())
    assert (find(names, "item 0"), sizes) == (["e0"], [1, 200])
