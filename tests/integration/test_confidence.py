import gzip
import json

import pytest

from lacuna.errors import InputError

RULE = "livesIn(?a, ?b) :- bornIn(?a, ?b)"
RECURSIVE = "livesIn(?a, ?b) :- marriedTo(?a, ?c), livesIn(?c, ?b)"
FACTS = [
    *((name, "bornIn", "Oslo") for name in ("Ann", "Bob", "Cy", "Dee", "Eve", "Fay")),
    ("Ann", "livesIn", "Oslo"),
    ("Bob", "livesIn", "Oslo"),
    ("Cy", "livesIn", "Rome"),
    ("Ann", "marriedTo", "Bob"),
    ("Dee", "marriedTo", "Cy"),
    ("Ann", "actedIn", "Dune"),
    ("livesIn", "rdfs:label", '"lives in"'),
]


@pytest.fixture
def kb(kb):
    kb.change(add=FACTS)
    return kb


def test_a_whole_reply(kb):
    reply = kb.confidence([RULE]).model_dump(exclude_none=True)
    assert "bornIn" in reply["results"][0].pop("cypher")
    assert reply == {
        "revision": kb.stats().revision,
        "source": "cypher",
        "results": [
            {
                "id": kb.rules.add(RULE).ids[0],
                "rule": RULE,
                "text": "If A “born in” B, then A “lives in” B.",
                "labelled_rule": "<lives in>(?a, ?b) :- bornIn(?a, ?b)",
                "head": "livesIn",
                "predictions": 6,
                "support": 2,
                "head_coverage": 2 / 3,
                "pca_side": "subject",
                "pca_body_size": 3,
                "recursive": False,
                "estimates": {"cwa": 2 / 6, "pca": 2 / 3, "pca_subject": 2 / 3, "pca_object": 2 / 6},
                "confidence": {"value": 2 / 6, "low": 2 / 6, "high": 1, "basis": "bounds"},
                "cypher_parameters": {},
            }
        ],
        "skipped_empty": 0,
        "warnings": [],
        "labels": {"livesIn": "lives in"},
    }


def test_every_kind_of_propensity(kb):
    for propensity, weights in [
        (0.5, 2 + 2),
        ({"kind": "per_predicate", "values": {"livesIn": 0.8}}, 1.25 + 1.25),
        ({"kind": "group", "predicate": "actedIn", "inside": 1, "outside": 0.25}, 1 + 4),
        ({"kind": "popularity", "k": 1, "floor": 0.8}, 1 / 0.9051483 + 1.25),
        ({"kind": "table", "subjects": {"Ann": 0.5}, "facts": [["Bob", "Oslo", 1]], "default": 0.1}, 2 + 1),
    ]:
        reply = kb.confidence([RULE], propensity=propensity)
        (result,) = reply.results
        assert result.estimates.ipw == pytest.approx(weights / 6)
        assert 2 / 6 <= result.confidence.low <= weights / 6 <= result.confidence.high
        assert (result.confidence.basis, reply.warnings) == ("propensity", [])


def test_propensities_follow_a_change_of_facts(kb):
    group = {"kind": "group", "predicate": "actedIn", "inside": 1, "outside": 0.25}
    before = kb.confidence([RULE], propensity=group)
    kb.change(add=[("Bob", "actedIn", "Jaws")])
    after = kb.confidence([RULE], propensity=group)
    assert [reply.results[0].estimates.ipw for reply in (before, after)] == [5 / 6, 2 / 6]
    assert after.revision == before.revision + 1


def test_recursive_rules_keep_their_bounds(kb):
    negated = "livesIn(?a, ?b) :- bornIn(?a, ?b), not livesIn(?a, ?_)"
    results = kb.confidence([RECURSIVE, negated, RULE], propensity=0.5).results
    assert [(result.recursive, result.confidence.basis) for result in results] == [
        (True, "bounds"),
        (True, "bounds"),
        (False, "propensity"),
    ]
    assert (results[0].confidence.value, results[0].estimates.ipw) == (0.5, 1)


def test_no_propensity_is_guessed(kb):
    reply = kb.confidence([RULE], propensity={"kind": "per_predicate", "values": {"bornIn": 0.5}})
    assert (reply.results[0].confidence.basis, reply.results[0].estimates.ipw) == ("bounds", None)
    assert "Rules for livesIn have no propensity" in reply.warnings[0]


def test_a_head_with_a_constant_takes_pca_on_its_variable(kb):
    kb.change(add=[("Ann", "livesIn", town) for town in ("Bern", "Graz", "Linz")])
    results = kb.confidence([RULE, "livesIn(?a, Oslo) :- bornIn(?a, Oslo)"]).results
    assert [(each.pca_side, each.pca_body_size, each.estimates.pca) for each in results] == [
        ("object", 6, 2 / 6),
        ("subject", 3, 2 / 3),
    ]


def test_heads_that_the_kb_lacks(kb):
    rules = ["diedIn(?a, ?b) :- bornIn(?a, ?b)", "livesIn(Zed, ?b) :- bornIn(?a, ?b)"]
    reply = kb.confidence(rules, propensity={"kind": "popularity", "k": 0.1})
    assert [(result.predictions, result.support) for result in reply.results] == [(6, 0), (1, 0)]
    assert reply.results[0].head_coverage is None
    assert len(reply.warnings) == 2


def test_an_unknown_group_predicate_is_an_error(kb):
    with pytest.raises(InputError, match=r"propensity\.predicate: .* Did you mean actedIn"):
        kb.confidence([RULE], propensity={"kind": "group", "predicate": "acted", "inside": 1, "outside": 1})


def test_support_and_body_size_stand_beside_equal_confidences(kb, run_cli):
    bodies = [(f"s{n}", name, "o") for name, size in (("few", 4), ("many", 100)) for n in range(size)]
    kb.change(add=bodies + [(f"s{n}", "r", "o") for n in range(1, 76)])
    shown = run_cli("confidence", "r(?a, ?b) :- few(?a, ?b)", "r(?a, ?b) :- many(?a, ?b)").stdout
    rows = [line.split()[2:5] for line in shown.splitlines() if line.startswith("  at least")]
    assert rows == [["75.0%", "3", "4"], ["75.0%", "75", "100"]]
    assert "basis `bounds`" in shown


def test_the_command_reads_files_and_prints_the_reply(kb, run_cli, tmp_path):
    text = "6\t2\t0.33\tlivesIn(X,Y) <= bornIn(X,Y)\r\n6\t2\t0.33\tlivesIn(X,Oslo) <= \r\n"
    (tmp_path / "rules.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    (tmp_path / "e.json").write_text('{"kind": "constant", "value": 0.5}', "utf-8-sig")
    done = run_cli("confidence", RECURSIVE, "--rules", "rules.gz", "--propensity", "e.json", "--json")
    reply = kb.confidence([RECURSIVE], propensity=0.5, rule_file=text)
    assert json.loads(done.stdout) == reply.model_dump()
    assert (len(reply.results), reply.skipped_empty) == (2, 1)


def test_the_table_fits_80_columns_and_keeps_names_as_text(kb, run_cli):
    kb.change(add=[("bornIn", "rdfs:label", '"[red]born\\u001b[2J"')])
    shown = run_cli("confidence", RULE, RECURSIVE, "--propensity", ".5", env={"COLUMNS": "80"}).stdout
    assert max(map(len, shown.splitlines())) <= 80
    assert all(text in shown for text in ("[recursive]", "% (33.3-", "95% interval", "[red]born"))
    assert "\x1b" not in shown


def test_the_command_shows_cypher(kb, run_cli):
    shown = run_cli("confidence", "livesIn(?a, Rome) :- bornIn(?a, Oslo)", "--show-cypher").stdout
    assert "MATCH" in shown
    assert '=> "Oslo"' in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([RULE, "--propensity", "1.5"], "propensity: A propensity must be in (0, 1], not 1.5."),
        ([RULE, "--propensity", "{kind}"], "not valid JSON"),
        ([RULE, "--propensity", "30%"], "30% is not a number"),
        (["--rules", "bad.txt"], "bad.txt, line 2"),
    ],
)
def test_mistakes_get_a_message(kb, run_cli, tmp_path, arguments, message):
    (tmp_path / "bad.txt").write_text(f"{RULE}\nlivesIn(?a, ?b) :- burnIn(?a, ?b)\n")
    done = run_cli("confidence", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
