"""The demo's tour: the invented world goes into a KB, and Lacuna's answers are set beside the truth."""

from lacuna.confidence.models import ConfidenceReply, ConfidenceRequest, PopularityPropensity
from lacuna.confidence.scoring import score_rules
from lacuna.experiments.world import HEAD, NEWCOMER, PROPENSITY, World
from lacuna.interview.asking import next_questions
from lacuna.interview.models import Claim, QuestionsReply, QuestionsRequest
from lacuna.kb.facts import FactsRequest, change_facts
from lacuna.kb.store import Store
from lacuna.model import Model


class Tour(Model):
    facts: int
    true_head_facts: int
    recorded_head_facts: int
    propensity: PopularityPropensity
    confidence: ConfidenceReply
    true_confidences: list[float]
    """One for each result of `confidence`."""
    first_questions: QuestionsReply
    next_questions: QuestionsReply
    """After a "yes" to the first question."""
    url: str | None = None
    """Where the KB is served, if it is."""


def take_tour(store: Store) -> Tour:
    """Fill an empty store with the world's recorded facts, score its rules and ask about a newcomer."""
    world = World.generate()
    truths = world.true_confidences()
    added = change_facts(store, FactsRequest(add=world.recorded)).added

    def ask(*yes: Claim) -> QuestionsReply:
        return next_questions(
            store, QuestionsRequest(entity=NEWCOMER, yes=list(yes), kinds=["fact"], limit=3)
        )

    first = ask()
    return Tour(
        facts=added,
        true_head_facts=sum(predicate == HEAD for _, predicate, _ in world.truth),
        recorded_head_facts=sum(predicate == HEAD for _, predicate, _ in world.recorded),
        propensity=PROPENSITY,
        confidence=score_rules(store, ConfidenceRequest(rules=list(truths), propensity=PROPENSITY)),
        true_confidences=list(truths.values()),
        first_questions=first,
        next_questions=ask(Claim(predicate=first.questions[0].predicate, object=first.questions[0].object)),
    )
