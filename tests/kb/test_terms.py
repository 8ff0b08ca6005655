import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lacuna.kb import terms
from lacuna.kb.terms import XSD, Literal

TRICKY = st.lists(
    st.sampled_from(['"', "<", ">", "\\", "@en", "^^", "rdf:", "a", "\n", "é"]), min_size=1
).map("".join)


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("New York", "New York"),
        ("007", "007"),
        ("<http://example.org/a>", "http://example.org/a"),
        ("rdf:type", terms.RDF_TYPE),
        ("wd:Q42", "wd:Q42"),
        ('"chat"@FR', '"chat"@fr'),
        ('"a"^^xsd:string', '"a"'),
        ('"01"^^xsd:integer', f'"01"^^<{XSD}integer>'),
        (r'"caf\u00E9"', '"café"'),
        ('"Weird_Al"_Yankovic', '"Weird_Al"_Yankovic'),
        ('<"Heroes">', '<"Heroes">'),
    ],
)
def test_canonical_spelling(text, term):
    assert terms.canonical(text) == term


@settings(derandomize=True)
@given(TRICKY)
def test_a_canonical_term_is_its_own_spelling(text):
    assert terms.canonical(terms.canonical(text)) == terms.canonical(text)


@settings(derandomize=True)
@given(TRICKY)
def test_any_name_survives_as_a_resource(name):
    term = terms.resource(name)
    assert (terms.canonical(term), terms.resource_name(term), terms.is_literal(term)) == (term, name, False)


@settings(derandomize=True)
@given(st.text() | TRICKY)
def test_any_text_survives_as_a_literal(value):
    term = terms.literal(value, language="en-GB")
    assert (terms.as_literal(term), terms.canonical(term)) == (Literal(value, None, "en-gb"), term)


def test_a_prefixed_name_is_tried_as_written_first():
    prefixes = {"wd": "http://example.org/"}
    assert terms.spellings("wd:Q42", prefixes) == ("wd:Q42", "http://example.org/Q42")
    assert terms.spellings("<wd:Q42>", prefixes) == ("wd:Q42",)
    assert terms.shorten("http://example.org/Q42", prefixes) == "wd:Q42"


def test_a_decomposed_name_also_means_the_composed_one():
    assert terms.spellings("Zoe\u0308", {}) == ("Zoe\u0308", "Zo\u00eb")
    assert terms.spellings("<Zoe\u0308>", {}) == ("Zoe\u0308",)
