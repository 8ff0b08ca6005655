import pytest

from lacuna.errors import InputError
from lacuna.exchange.filters import LanguageFilter, PredicateFilter
from lacuna.kb.encoding import Batch
from lacuna.kb.terms import RDF_TYPE

BATCH = Batch(["a", "b", "c"], ["knows", "http://e/p", RDF_TYPE], ["x", "y", "z"], ["", "g", "h"])


@pytest.mark.parametrize(
    ("wanted", "unwanted", "kept"),
    [
        ([], [], "abc"),
        (["knows", "rdf:type"], [], "ac"),
        (["e:p"], [], "b"),
        ([], ["<http://e/p>"], "ac"),
        (["knows", "e:p"], ["knows"], "b"),
    ],
)
def test_predicates_are_named_as_anywhere_else(wanted, unwanted, kept):
    keep = PredicateFilter(wanted, unwanted, {"e": "http://e/"})
    assert list(zip(*keep(BATCH), strict=True)) == [row for row in zip(*BATCH, strict=True) if row[0] in kept]
    assert keep.unmatched() == []


def test_a_mistyped_predicate_is_pointed_out():
    some, none = PredicateFilter(["knows", "rdf:typ"], [], {}), PredicateFilter(["nows"], [], {})
    some(BATCH), none(BATCH)
    assert some.unmatched() == ["No fact has the predicate rdf:typ. Did you mean rdf:type?"]
    with pytest.raises(InputError, match="Did you mean knows"):
        none.unmatched()


def test_a_prefix_that_comes_too_late_loses_no_fact_silently():
    keep = PredicateFilter(["knows", "e:p"], [], prefixes := {})
    keep(BATCH)
    prefixes["e"] = "http://e/"
    with pytest.raises(InputError, match="Write http://e/p"):
        keep.unmatched()


def test_languages():
    kept = ['"a"@en', '"a"@en-gb', '"a"@pt-br', '"a@fr"', '"1"^^<http://e/@fr>', "ann@fr", '"odd@fr']
    objects = [*kept, '"a"@fr', '"a"@eng', '"a"@pt']
    keep = LanguageFilter(["en", "pt-BR", "de"])
    assert keep(Batch(objects, objects, objects)).objects == kept
    assert keep.unmatched() == ["No literal has the language de."]
