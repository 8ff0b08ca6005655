"""The strategies that an experiment compares. Each gives the next question for a request."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from lacuna.experiments.interviews.expert import Expert
from lacuna.experiments.interviews.models import Strategy
from lacuna.interview.asking import plan_questions
from lacuna.interview.choosing import PAPER_MODELS
from lacuna.interview.evidence import Evidence, gather_evidence
from lacuna.interview.features import feature_table
from lacuna.interview.modelling import QuestionModel
from lacuna.interview.models import Kind, ModelName, Option, Question, QuestionsRequest
from lacuna.kb.relation import Floats
from lacuna.profile.profile import Profile

Interviewer = Callable[[QuestionsRequest], Question | None]

SETUPS: dict[Strategy, tuple[ModelName, list[Kind]]] = {
    "frequent": ("default", ["fact"]),
    "naive_bayes_as_written": ("naive_bayes_as_written", ["fact", "relation"]),
    "naive_bayes": ("naive_bayes", ["fact", "relation"]),
    "naive_bayes_tails": ("naive_bayes", ["fact"]),
    "default": ("default", ["fact", "relation"]),
    "choices": ("default", ["fact", "relation", "choice"]),
    "oracle": ("default", ["fact"]),
}
"""The `model` and `kinds` of each strategy's requests. None has value questions, which would be dictation."""

_CACHE_BYTES = 2**28
_MAX_REMEMBERED = 30_000


def by_default_model(profile: Profile, model: QuestionModel) -> Interviewer:
    """What `ask` asks. A fact that it fills in is put as a yes/no question, so that nothing comes free."""
    asked: dict[bytes, Question | None] = {}  # Many interviews begin with the same answers.

    def next_question(request: QuestionsRequest) -> Question | None:
        key = blake2b(request.model_dump_json().encode(), digest_size=16).digest()
        if key in asked:
            return asked[key]
        question = _first_question(profile, model, request)
        if len(asked) < _MAX_REMEMBERED:
            asked[key] = question
        return question

    return next_question


def by_frequency(profile: Profile) -> Interviewer:
    """The facts that most entities have, whatever the answers."""
    table = feature_table(profile)
    facts = np.flatnonzero(table.is_fact & ~table.nameless)
    order = facts[np.argsort(-table.counts[facts], kind="stable")]

    def next_question(request: QuestionsRequest) -> Question | None:
        told = {(claim.predicate, claim.object) for claim in request.yes + request.no}
        claims = (_claim(profile, feature) for feature in order[: len(told) + 1].tolist())
        return next((_yes_or_no(*claim) for claim in claims if claim not in told), None)

    return next_question


def by_oracle(profile: Profile, expert: Expert) -> Interviewer:
    """Only true facts, of those that some other entity has."""
    snapshot, table = profile.snapshot, feature_table(profile)
    askable = [
        (term, object_)
        for term, object_ in sorted(expert.facts)
        if (predicate := snapshot.catalog.by_term.get(term))
        and (number := snapshot.id_of(object_)) is not None
        and (feature := table.fact(predicate.id, number)) is not None
        and not table.nameless[feature]
    ]

    def next_question(request: QuestionsRequest) -> Question | None:
        told = {(claim.predicate, claim.object) for claim in request.yes}
        return next((_yes_or_no(*fact) for fact in askable if fact not in told), None)

    return next_question


class ByNaiveBayes:
    """What `ask` asks with one of the note's models, but sooner.

    A log score is a sum over the answers, so each turn adds one term to the last, and terms are kept.
    """

    def __init__(self, profile: Profile, model: ModelName, kinds: list[Kind]) -> None:
        self._profile, self._score = profile, PAPER_MODELS[model]
        self._blank = blank = gather_evidence(profile, QuestionsRequest())
        table = blank.table
        self._features = np.flatnonzero(
            blank.open & np.where(table.is_fact, "fact" in kinds, "relation" in kinds)
        )
        self._predicates = table.predicates[self._features]
        self._prior = self._scores(blank)
        self._term = lru_cache(_CACHE_BYTES // (self._prior.nbytes + 1))(self._term_of)
        self._answers: set[tuple[int, bool]] = set()
        self._total = self._prior

    def __call__(self, request: QuestionsRequest) -> Question | None:
        evidence = gather_evidence(self._profile, request)
        answers = {(f, True) for f in evidence.yes.tolist()} | {(f, False) for f in evidence.no.tolist()}
        if len(answers ^ self._answers) > len(answers):
            self._answers, self._total = set(), self._prior
        for answer in sorted(answers ^ self._answers):
            self._total = self._total + (self._term(*answer) if answer in answers else -self._term(*answer))
        self._answers = answers

        scores = self._total.round(9)  # Rounding errors are not to break ties.
        if evidence.closed:
            scores[np.isin(self._predicates, list(evidence.closed))] = -np.inf
        settled = evidence.table.find(evidence.settled.subjects, evidence.settled.objects).tolist()
        scores[np.isin(self._features, [*settled, *evidence.settled_relations])] = -np.inf
        if scores.max(initial=-np.inf) == -np.inf:
            return None
        return _yes_or_no(*_claim(self._profile, self._features[scores.argmax()]))

    def _term_of(self, feature: int, confirmed: bool) -> Floats:
        answer = np.array([feature])
        evidence = replace(self._blank, yes=answer) if confirmed else replace(self._blank, no=answer)
        vars(evidence)["open"] = self._blank.open  # It is the same, and takes long to work out.
        return self._scores(evidence) - self._prior

    def _scores(self, evidence: Evidence) -> Floats:
        return self._score(evidence).worth[self._features] if len(self._features) else np.empty(0)


def _first_question(profile: Profile, model: QuestionModel, request: QuestionsRequest) -> Question | None:
    agenda, predicates = plan_questions(profile, model, request), profile.snapshot.catalog.predicates
    if agenda.fills:
        fill = agenda.fills[0]
        return _yes_or_no(predicates[fill.fact.predicate].term, fill.fact.object, fill.probability)
    if not agenda.plans:
        return None
    plan = agenda.plans[0]
    options = [Option(object=tail.object, probability=tail.probability) for tail in plan.tails]
    return Question(
        kind=plan.kind,
        predicate=predicates[plan.slot.predicate].term,
        object=options[0].object if plan.kind == "fact" else None,
        options=options if plan.kind == "choice" else [],
        further=plan.further,
        promised=plan.promised,
        probability=plan.probability,
        text="",
        because=[],
    )


def _claim(profile: Profile, feature: int) -> tuple[str, str | None]:
    snapshot, table = profile.snapshot, feature_table(profile)
    predicate = snapshot.catalog.predicates[table.predicates[feature]].term
    return predicate, snapshot.terms[table.objects[feature]] if table.is_fact[feature] else None


def _yes_or_no(predicate: str, object_: str | None, probability: float = 0) -> Question:
    kind: Kind = "relation" if object_ is None else "fact"
    return Question(
        kind=kind, predicate=predicate, object=object_, probability=probability, text="", because=[]
    )
