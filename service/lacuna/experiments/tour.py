"""The demo's tour: the invented world goes into a KB, and Lacuna's answers are set beside the truth."""

from lacuna.confidence.audits.auditing import answer_audit
from lacuna.confidence.audits.drawing import start_audit
from lacuna.confidence.audits.models import AnswersRequest, AuditRequest, GivenAnswer, Tally
from lacuna.confidence.models import ConfidenceReply, ConfidenceRequest, PopularityPropensity
from lacuna.confidence.scoring import score_rules
from lacuna.confidence.stored.editing import add_rules
from lacuna.confidence.stored.models import AddRequest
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
    audit: Tally
    """Its answers are simulated from the truth."""
    audited: ConfidenceReply
    """The same rules after the audit, without a propensity."""
    first_questions: QuestionsReply
    next_questions: QuestionsReply
    """After a "yes" to the first question."""
    url: str | None = None
    """Where the KB is served, if it is."""


def take_tour(store: Store) -> Tour:
    """Fill an empty store with the world's recorded facts, score and audit its rules, and ask questions."""
    world = World.generate()
    truths = world.true_confidences()
    added = change_facts(store, FactsRequest(add=world.recorded)).added

    def ask(*yes: Claim) -> QuestionsReply:
        return next_questions(
            store, QuestionsRequest(entity=NEWCOMER, yes=list(yes), kinds=["fact"], limit=3)
        )

    first = ask()
    with_propensity = score_rules(store, ConfidenceRequest(rules=list(truths), propensity=PROPENSITY))
    tally = _simulate_audit(store, world, list(truths))
    return Tour(
        facts=added,
        true_head_facts=sum(predicate == HEAD for _, predicate, _ in world.truth),
        recorded_head_facts=sum(predicate == HEAD for _, predicate, _ in world.recorded),
        propensity=PROPENSITY,
        confidence=with_propensity,
        true_confidences=list(truths.values()),
        audit=tally,
        audited=score_rules(store, ConfidenceRequest(rules=list(truths))),
        first_questions=first,
        next_questions=ask(Claim(predicate=first.questions[0].predicate, object=first.questions[0].object)),
    )


def _simulate_audit(store: Store, world: World, rules: list[str]) -> Tally:
    add_rules(store, AddRequest(rules=rules))
    audit = start_audit(store, AuditRequest.parse({"predicate": HEAD, "seed": 1, "answer_error": 0}))
    truth = set(world.truth)
    answers = [
        GivenAnswer(question=each.id, answer="yes" if (each.subject, HEAD, each.object) in truth else "no")
        for each in audit.questions
    ]
    return answer_audit(store, audit.id, AnswersRequest(answers=answers, who="simulated")).tally
