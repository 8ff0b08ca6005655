"""Rules and whole files as AMIE and AnyBURL write them."""

import pytest

from lacuna.errors import InputError
from tests.rules.helpers import printed, read

ODD_FACTS = [
    ("New York", "born in", "Washington,_D.C."),
    ("Ray_(film)", "size_(cm)", "two  blanks"),
    ("a => b", "p", "c :- d"),
]
HEADERS = [
    "Rule\tHead Coverage\tStd Confidence\tPCA Confidence\tPositive Examples\tBody size\tPCA Body size",
    "Rule\tHead Coverage\tPCA Confidence\tPositive Examples\tPCA Body size\tFunctional variable",
    "Rule\tHead Coverage\tStandard Confidence\tPca Confidence\tSupport\tBody Size\tPca Body Size",
]
START = "Loading files... \n  Starting train.tsv\nStarting the mining phase... Using 2 threads"
LINE = "?a  p  ?b   => ?a  r  ?b\t0.5\t0.25\t1\t3\t12\t3\t?a"
RULE = "r(?a, ?b) :- p(?a, ?b)"


def amie_output(*lines, mined=1):
    return "\n".join([START, HEADERS[0], *lines, "Mining done in 1 s", f"{mined} rules mined.", ""])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (LINE, RULE),
        ("?a p ?b => ?a r ?b", RULE),
        ("?f  q  ?b  ?a  p  ?f   => ?a  r  ?b", "r(?a, ?b) :- q(?f, ?b), p(?a, ?f)"),
        ("q(?f,?b) p(?a,?f)  => r(?a,?b)", "r(?a, ?b) :- q(?f, ?b), p(?a, ?f)"),
        ("?a  <p>  ?b   => ?a  <r>  ?b", RULE),
        ("?a  p  USA  Ann  q  ?b   => ?a  r  ?b", "r(?a, ?b) :- p(?a, USA), q(Ann, ?b)"),
        ("?x!=USA ?a  p  ?x   => ?a  r  USA", "r(?a, USA) :- p(?a, ?x), ?x != USA"),
        ("?x!=New York Ann  p  ?x   => ?x  r  USA", "r(?x, USA) :- p(Ann, ?x), ?x != <New York>"),
        ("p(?a,?x) ?x!=Ray_(film)  => r(?a,USA)", "r(?a, USA) :- p(?a, ?x), ?x != <Ray_(film)>"),
        (
            "?a  born in  New York   => ?a  r  two  blanks",
            "r(?a, <two  blanks>) :- <born in>(?a, <New York>)",
        ),
        ("?a born in New York => ?a r USA", "r(?a, USA) :- <born in>(?a, <New York>)"),
        ("?a  p  Washington,_D.C   => ?a  r  USA", "r(?a, USA) :- p(?a, <Washington,_D.C.>)"),
        ("?a  p  a => b   => ?a  r  c :- d", "r(?a, <c :- d>) :- p(?a, <a =>> b>)"),
        ('?a  p  "a, b"@en   => ?a  r  USA', 'r(?a, USA) :- p(?a, "a, b"@en)'),
        (
            "size_(cm)(Ray_(film),?b) p(Washington,_D.C.,Ann)  => r(USA,?b)",
            "r(USA, ?b) :- <size_(cm)>(<Ray_(film)>, ?b), p(<Washington,_D.C.>, Ann)",
        ),
        ("r(X,Y) <= p(X,Y)", f"{RULE}, ?a != ?b"),
        ("4\t2\t1.0E-4\tr(X,Y) <= p(X,A), p(Y,A)", "r(?a, ?b) :- p(?a, ?c), p(?b, ?c), all different"),
        ("r(USA,Y) <= p(Y,Ray_(film))", "r(USA, ?b) :- p(?b, <Ray_(film)>), all different"),
        (
            "r(X,Washington,_D.C.) <= born_in(X,New_York)",
            "r(?a, <Washington,_D.C.>) :- <born in>(?a, <New York>), all different",
        ),
        ("r(X,me_myself_i) <= p(X,A)", "r(?a, ?a) :- p(?a, ?c), ?a != ?c"),
        ("r(me_myself_i,Y) <= p(Y,me_myself_i)", "r(?a, ?a) :- p(?a, ?a)"),
    ],
)
def test_spellings(text, expected):
    assert printed(text, facts=ODD_FACTS) == [expected]
    assert read(expected, facts=ODD_FACTS).rules == read(text, facts=ODD_FACTS).rules


@pytest.mark.parametrize(
    ("marked", "reason"),
    [
        ("?a  p  ?f  ▸?f  q   => ?a  r  ?b", "Expected an atom like AMIE's"),
        ("?a  p  ?b   => ▸?a  r", "The head is not one atom"),
        ("?a  ▸livsIn  USA  Ann  p  ?b   => ?a  r  ?b", "no predicate livsIn. Did you mean livesIn?"),
        ("?a  p  ?c   => ?a  r  ▸?b", "head variable ?b is unbound"),
        ("r(X,Y) <= p(X,A), ▸q(A,Y", "Expected an atom like AnyBURL's"),
        ("r(X,▸Y) <= p(X,A)", "head variable Y is unbound"),
        ("r(X,USA) <=▸", "has no body"),
        ("r(▸?a, ?b) <= p(?a, ?b)", "?a is no variable here"),
    ],
)
def test_a_fault_is_pointed_at(marked, reason):
    with pytest.raises(InputError) as raised:
        read(marked.replace("▸", ""))
    assert reason in raised.value.reason
    assert raised.value.column == marked.index("▸") + 1


def test_two_readings_that_both_fit_are_refused():
    with pytest.raises(InputError, match="more than one way"):
        read("p(?a,?b) q(a,b,c)  => r(?a,?b)", facts=[("a", "q", "b,c"), ("a,b", "q", "c")])


def test_endless_readings_are_refused():
    with pytest.raises(InputError, match="too many ways"):
        read("x  " * 5000 + "=> ?a  r  ?b")


@pytest.mark.parametrize(
    "file",
    [
        *(f"{header}\n{LINE}\n" for header in HEADERS),
        LINE,
        amie_output(LINE),
        "\ufeff" + amie_output("", LINE).replace("\n", "\r\n"),
        amie_output(LINE.replace("0.", "0,")),
        amie_output("?a  p  ?b   => ?a  r  ?b\t0.500000\t-3.000000\tNaN\t3\t-1\t3\t-1"),
        amie_output("?a  q  ?b   => ?a  r  ?b is a rewrite of ?a  p  ?b   => ?a  r  ?b", LINE),
        amie_output(LINE).replace("threads\n", "threads"),
        f"# A comment\n\n  {RULE}\r",
    ],
)
def test_files_of_one_rule(file):
    assert printed(file=file) == [RULE]
    assert read(file=file)[1:] == (0, [])


def test_the_prefix_table_follows_the_rules():
    facts = [("a", "http://example.org/p", '"1"^^xsd:integer'), ("a", "http://other.org/ns#r", "urn:b")]
    rule = '?a  p0:p  "1"^^p2:integer>   => ?a  p1:r  null:urn:b\t0.5'
    file = amie_output(rule, "p0:http://example.org/", "p1:http://other.org/ns#")
    assert printed(file=file, facts=facts) == [
        '<http://other.org/ns#r>(?a, urn:b) :- ex:p(?a, "1"^^<http://www.w3.org/2001/XMLSchema#integer>)'
    ]


def test_lost_rules_are_noticed():
    with pytest.raises(InputError, match=r"rules\.txt, line 7, .* mined 2 rules, but the file holds 1"):
        read(file=amie_output(LINE, mined=2))
    with pytest.raises(InputError, match="cut short in this rule"):
        read(file=f"{START}\n{LINE}\n?a  p  ?b   => ?a  r  US")
    assert "may be cut short" in read(file=f"{START}\n{LINE}\n").warnings[0]


def test_each_run_of_amie_has_its_own_count():
    assert printed(file=amie_output(LINE) + amie_output(LINE, LINE, mined=2)) == [RULE] * 3


def test_a_damaged_line_is_not_taken_for_the_log():
    with pytest.raises(InputError) as raised:
        read(file=amie_output(LINE.replace("=>", "")))
    assert (raised.value.source, raised.value.line) == ("rules.txt", 5)


def test_empty_bodies_are_skipped_and_counted():
    file = (
        "9\t3\t0.3\tr(X,USA) <= \n9\t3\t0.3\tr(X,Y) <= p(X,Y)\n9\t3\t0.3\tr(Mars,Y) <=\n => ?a  r  USA\t0.1"
    )
    found = read(file=file)
    assert (len(found.rules), found.skipped_empty, found.warnings) == (1, 3, [])
