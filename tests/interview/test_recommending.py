import pytest

from lacuna.errors import InputError
from lacuna.interview.modelling import QuestionModel
from lacuna.interview.recommending.models import RecommenderRequest
from lacuna.interview.recommending.recommender import Recommender
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.building import profile_of

WD, WDT = "http://www.wikidata.org/entity/", "http://www.wikidata.org/prop/direct/"


def recommender_of(triples):
    return Recommender(profile_of(Snapshot.from_triples(triples)))


def wikibase(item="", direct=""):
    """Thirty humans with a sex, of whom most have a birthplace, and twenty cities with a country."""
    for number in range(100, 150):
        facts = {"P31": "Q515", "P17": f"Q{30 + number % 2}"}
        if number < 130:
            facts = {"P31": "Q5", "P21": f"Q{6 + number % 2}", **({"P19": "Q140"} if number % 5 else {})}
        yield from ((f"{item}Q{number}", direct + p, item + o) for p, o in facts.items())
        yield f"{item}Q{number}", "http://www.w3.org/2000/01/rdf-schema#label", f'"item {number}"'
        yield f"{item}Q{number}", "http://www.wikidata.org/prop/qualifier/P580", '"2000"'


def suggest(recommender, model=None, **body):
    reply = recommender.recommend(RecommenderRequest.parse(body), model)
    return {each.property: each.probability for each in reply.recommendations}


@pytest.mark.parametrize("model", [None, QuestionModel.unfitted()])
@pytest.mark.parametrize(
    "bases",
    [("", ""), (WD, WDT), ("wd:", "wdt:"), ("https://a.example/entity/", "https://a.example/prop/direct/")],
)
def test_ids_are_matched_and_given_back_short(bases, model):
    recommender = recommender_of(wikibase(*bases))
    human = suggest(recommender, model, properties=["P31"], types=["Q5"])
    assert list(human) == ["P21", "P19", "P17"]
    assert 1 >= human["P21"] > human["P19"] > 0.5 > 0.1 > human["P17"]
    assert next(iter(suggest(recommender, model, properties=["P31"], types=["Q515"]))) == "P17"
    assert next(iter(suggest(recommender, model))) == "P31"
    noisy = {"Properties": ["P31", "P31", "P999", ""], "Types": ["Q5", "Q9", ""], "lang": "en"}
    assert suggest(recommender, model, **noisy) == human


def test_a_request_by_iris_gets_iris():
    suggested = suggest(recommender_of(wikibase()), properties=[WDT + "P31"], types=[WD + "Q515"])
    assert next(iter(suggested)) == WDT + "P17"


def test_a_kb_without_ids_is_asked_by_name_but_gives_a_wikibase_nothing():
    recommender = recommender_of([("ann", "type", "Poet"), ("ann", "wrote", "odes"), ("rex", "bites", "ann")])
    assert list(suggest(recommender, properties=["type"], types=["Poet"])) == ["wrote", "bites"]
    assert suggest(recommender, properties=["P31"], types=None) == {}


def test_what_an_item_lacks_is_evidence():
    """P4 is commoner than P3, but comes only with P5, which the item lacks."""
    kinds = [["P1", "P2", "P3"]] * 20 + [["P1", "P2", "P4", "P5"]] * 22 + [["P1", "P2"]] * 9
    recommender = recommender_of((f"Q{n + 10}", p, "Q1") for n, kind in enumerate(kinds) for p in kind)
    assert next(iter(suggest(recommender, properties=["P1", "P2"]))) == "P3"


def test_at_most_500_are_given_and_an_empty_kb_gives_none():
    wide = recommender_of((f"Q{number}", f"P{number}", f"Q{number + 1000}") for number in range(1, 520))
    assert len(suggest(wide)) == 500
    assert suggest(recommender_of([]), properties=["P31"], types=["Q5"]) == {}


@pytest.mark.parametrize("body", [[], {"properties": "P31"}, {"Types": [5]}])
def test_a_wrong_shape_is_refused(body):
    with pytest.raises(InputError):
        RecommenderRequest.parse(body)
