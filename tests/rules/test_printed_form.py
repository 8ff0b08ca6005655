import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lacuna.errors import InputError, LimitError
from lacuna.kb.terms import XSD, is_blank, literal, resource
from lacuna.rules.printing import print_rule
from lacuna_cypher import Atom, Inequality, Rule, Variable
from tests.rules.helpers import PREFIXES, printed, read

PIECES = [
    *"\"'`\\<>(),.?!=#:{} \t\n\r\0\x1b\u202eX7é東ع🙂",
    *("\\u0060", ":-", " => ", " <= ", "!=", ">{a}", "not", "all different", "ex:", "rdf:", "_:", "\t1"),
    PREFIXES["ex"],
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join) | st.text(min_size=1)
names = texts.filter(lambda text: "\0" not in text).map(resource)
constants = (
    names
    | st.builds(literal, texts, language=st.sampled_from([None, "fr", "ar--rtl"]))
    | st.builds(literal, texts, st.sampled_from([f"{XSD}date", "http://example.org/a(b),c"]))
)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(names, names.filter(lambda name: not is_blank(name)), constants, constants, st.booleans())
def test_every_printed_rule_parses_back(head, predicate, first, second, all_different):
    a, b = Variable("a"), Variable("名")
    body = Atom(predicate, a, b), Atom("p", first, b)
    rule = Rule(Atom(head, a, second), body, (Atom(predicate, b, Variable("_1")),))
    rule = (
        rule.all_different()
        if all_different
        else Rule(rule.head, body, rule.negated, (Inequality(first, a),))
    )
    text = print_rule(rule, PREFIXES)
    facts = [(first, predicate, second)]
    assert read(text, file=text, facts=facts).rules == [rule, rule]
    assert not set(text) & set("\n\r\t\0\x1b\u202e")


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("r(?a, ?b) :- p(?a, ?c), q(?b, ?c), ?a != ?b, not r(?b, ?a)", None),
        ("livesIn(?a, USA) :- p(?c, ?y), q(?c, ?a)", None),
        ("r(?a, ?b) :- p(?a, USA), q(Ann, ?b)", None),
        ("r(?a, Ann) :- p(?a, USA), q(?c, USA)", None),
        ("r(?x, ?x) :- p(?x, ?x), not q(?x, ?_)", None),
        ("r(Ann, USA) :- p(Ann, USA)", None),
        ("r(?a, ?b) :- p(?a, ?c), p(?b, ?c), all different", None),
        ("r(?a,?b):-p(?a,?b),USA!=?a.", "r(?a, ?b) :- p(?a, ?b), USA != ?a"),
        (" r (?a, ?b)\n\t:- NOT <q>(?a, ?b),\r\n p(?a, ?b) ", "r(?a, ?b) :- p(?a, ?b), not q(?a, ?b)"),
        ("r(?a, ?_1) :- p(?a, ?_), q(?_1, ?_)", None),
        ("r(?a, http://example.org/b) :- p(?a, ex:b)", "r(?a, ex:b) :- p(?a, ex:b)"),
        ('r(?a, "chat"@FR) :- p(?a, "x"^^xsd:string)', 'r(?a, "chat"@fr) :- p(?a, "x")'),
        ("r(?a, <New York>) :- p(?a, Washington_D.C.), q(?a, <C:\\u0060>)", None),
    ],
)
def test_spellings(text, normal):
    assert printed(text) == [normal or text]


def test_a_bare_name_means_what_the_kb_has():
    facts = [("ex:a", "p", "007"), ("http://example.org/b", "p", literal("42", f"{XSD}integer"))]
    [rule] = read("r(ex:a, 007) :- p(ex:b, 42)", facts=facts).rules
    assert rule.constants == tuple(term for subject, _, object_ in facts for term in (subject, object_))


@pytest.mark.parametrize(
    ("marked", "reason"),
    [
        ("▸", "ends too soon: expected a name"),
        ("r(?a, ?b)▸", "expected ':-'"),
        ("r(?a, ?b) :-▸", "has no body"),
        ("r(?a, ?b) :- p(?a, ?b▸", "expected ')'"),
        ("r(?a, ?b) :- p(?a ▸?b)", "Expected ','"),
        ("r(?a, ?b) :- p(?a, ?b) ▸q(?a, ?b)", "Expected ','"),
        ("r(?a, ?b) :- p(?a▸)", "two arguments"),
        ("r(?a, ?b) :- p(?a, ?b▸, ?c)", "two arguments"),
        ("r(?a, ?b) ▸<- p(?a, ?b)", "Expected ':-'"),
        ("r(?a, New ▸York) :- p(?a, ?b)", "goes in <>"),
        ("r(?a, ▸<New York) :- p(?a, ?b)", "no closing >"),
        ('r(?a, ▸"chat) :- p(?a, ?b)', 'no closing "'),
        ('r(?a, ▸"C:\\x") :- p(?a, ?b)', "bad escape"),
        ("r(?a, ?b) :- ▸livsIn(?a, ?b)", "no predicate livsIn. Did you mean livesIn?"),
        ("r(?a, ?b) :- p(?a, ?b), not ▸livsIn(?a, ?b)", "no predicate livsIn"),
        ("r(?a, ▸?b) :- p(?a, ?c)", "head variable ?b is unbound"),
        ("r(?a, ▸?b) :- p(?a, ?c), not q(?a, ?b)", "head variable ?b is unbound"),
        ("r(?a, ?b) :- p(?a, ?b), not q(?a, ▸?c)", "write ?_"),
        ("r(?a, ?b) :- p(?a, ?b), ?a != ▸?c", "?c is unbound"),
        ("r(?a, ?b) :- not p(▸?a, ?b)", "an atom that is not negated"),
        ("r(?a, ?b) :- p(?a, ?b), ▸q(?c, ?d)", "shares no variable or constant"),
        ("r(▸X, Y) :- p(X, Y)", "X is no variable here"),
    ],
)
def test_a_fault_is_pointed_at(marked, reason):
    text = marked.replace("▸", "")
    with pytest.raises(InputError) as raised:
        read("r(?a, ?b) :- p(?a, ?b)", text)
    error = raised.value
    assert reason in error.reason
    assert (error.field, error.column, error.excerpt) == ("rules.1", marked.index("▸") + 1, text)


def test_a_fault_in_a_rule_of_several_lines():
    with pytest.raises(InputError) as raised:
        read("r(?a, ?b) :-\n  p(?a; ?b)")
    assert (raised.value.line, raised.value.column, raised.value.excerpt) == (2, 7, "  p(?a; ?b)")


def test_half_a_surrogate_pair_is_refused():
    with pytest.raises(InputError, match="not valid Unicode"):
        read("r(?a, \udc80) :- p(?a, ?b)")


def test_unknown_heads_and_constants_are_warned_of_once():
    assert read("livsIn(?a, Mars) :- p(?a, USA)", "livsIn(?a, ?b) :- p(?a, ?b), q(?a, Mars)").warnings == [
        "rules.0, column 1: The KB has no predicate livsIn. Did you mean livesIn?",
        "rules.0, column 12: The KB has no fact about Mars.",
    ]


def test_warnings_are_capped():
    warnings = read(*(f"r(?a, c{number}) :- p(?a, ?b)" for number in range(30))).warnings
    assert warnings[20:] == ["The KB lacks 10 more of the rules' names."]


@pytest.mark.parametrize(
    ("form", "atom", "separator"),
    [
        ("r(?a, ?b) :- {}", "p(?a, ?b)", ", "),
        ("{} => ?a  r  ?b", "?a  p  ?b", "  "),
        ("r(X,Y) <= {}", "p(X,Y)", ", "),
    ],
)
def test_the_limit_on_atoms(form, atom, separator):
    assert len(read(form.format(separator.join([atom] * 11))).rules[0].atoms) == 12
    for size in (12, 100_000):
        with pytest.raises(LimitError, match="LACUNA_MAX_RULE_ATOMS"):
            read(form.format(separator.join([atom] * size)))


@pytest.mark.parametrize(
    "text",
    [
        "r(?a, USA) :- p(?a, ?_), q(?_, ?a), not r(?a, ?_)",
        "r(?a, USA) :- p(?a, ?_), all different",
        "r(?a, USA) :- p(?a, ?_1), q(?_1, ?_)",
        "r(?a, USA) :- p(?a, ?_1), ?_1 != ?a",
    ],
)
def test_an_anonymous_variable_is_printed_as_written(text):
    assert printed(text) == [text]


@pytest.mark.parametrize(
    ("body", "advice"),
    [("?p(?a, ?b)", "A predicate must be a name"), ("p(?a, ?b), ?b = USA", "write the same term")],
)
def test_what_rules_cannot_say_gets_fitting_advice(body, advice):
    with pytest.raises(InputError, match=advice):
        read(f"r(?a, ?b) :- {body}")
