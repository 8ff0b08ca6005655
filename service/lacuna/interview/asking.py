"""Answer a request for the next questions, in words that an expert can read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lacuna.answers.ledger import read_answers
from lacuna.answers.state import Answers
from lacuna.interview.choosing import Choice, Ground, choose_questions, find_grounds
from lacuna.interview.evidence import Evidence, gather_evidence
from lacuna.interview.models import Question, QuestionsReply, QuestionsRequest, Reason
from lacuna.kb.snapshot import Snapshot
from lacuna.model import Labels
from lacuna.profile.building import current_profile
from lacuna.profile.constraints.confirmed import Confirmed, confirmed_constraints
from lacuna.profile.labels import labels_of
from lacuna.profile.naming import plain_name
from lacuna.profile.profile import Profile

if TYPE_CHECKING:
    from lacuna.kb.store import Store


def next_questions(store: "Store", request: QuestionsRequest) -> QuestionsReply:
    """The best questions to ask next, from the KB's current revision. Nothing is stored."""
    profile = current_profile(store)
    constraints = confirmed_constraints(store, profile)
    return ask(profile, request, lambda terms: labels_of(store, terms), constraints, read_answers(store))


def ask(
    profile: Profile,
    request: QuestionsRequest,
    find_labels: Callable[[list[str]], Labels],
    constraints: Confirmed | None = None,
    ledger: Answers | None = None,
) -> QuestionsReply:
    """As `next_questions`, for any profile. `find_labels` is called once, with the terms of the reply."""
    snapshot, evidence = profile.snapshot, gather_evidence(profile, request, constraints, ledger)
    choices = choose_questions(evidence, request.model, request.kinds, request.limit)
    grounds = [find_grounds(evidence, choice.feature) for choice in choices]
    features = [choice.feature for choice in choices] + [g.feature for some in grounds for g in some]
    claims = {feature: claim_of(snapshot, evidence, feature) for feature in features}
    terms = [evidence.entity, *(term for claim in claims.values() for term in claim)]
    wording = _Wording(evidence.entity, claims, find_labels(list(dict.fromkeys(filter(None, terms)))))
    warnings = evidence.warnings
    if not evidence.table.num_entities:
        warnings = [*warnings, "The KB has no other entity to learn questions from. Import some facts first."]
    return QuestionsReply(
        revision=snapshot.catalog.revision,
        entity=evidence.entity,
        known_facts=evidence.known_facts,
        questions=list(map(wording.question, choices, grounds)),
        labels=wording.labels,
        warnings=warnings,
    )


def claim_of(snapshot: Snapshot, evidence: Evidence, feature: int) -> tuple[str, str | None]:
    """A feature's predicate and object as terms. A relation has no object."""
    table = evidence.table
    predicate = snapshot.catalog.predicates[table.predicates[feature]].term
    return predicate, snapshot.terms[table.objects[feature]] if table.is_fact[feature] else None


@dataclass(frozen=True)
class _Wording:
    """A predicate's label may be a noun or a verb, so it is quoted and never made part of the grammar."""

    entity: str | None
    claims: dict[int, tuple[str, str | None]]
    labels: Labels

    def question(self, choice: Choice, grounds: Iterable[Ground]) -> Question:
        predicate, object_ = self.claims[choice.feature]
        entity = self._name(self.entity) if self.entity else "this entity"
        return Question(
            kind="relation" if object_ is None else "fact",
            predicate=predicate,
            object=object_,
            probability=choice.probability,
            text=f"Does {entity} have {self._phrase(choice.feature)}?",
            because=[self._reason(ground) for ground in grounds],
        )

    def _reason(self, ground: Ground) -> Reason:
        predicate, object_ = self.claims[ground.feature]
        group = f"{'with' if ground.confirmed else 'without'} {self._phrase(ground.feature)}"
        noun = "entity" if ground.entities == 1 else "entities"
        return Reason(
            predicate=predicate,
            object=object_,
            answer="yes" if ground.confirmed else "no",
            entities=ground.entities,
            support=ground.support,
            text=f"True of {ground.support:,} of {ground.entities:,} {noun} {group}.",
        )

    def _phrase(self, feature: int) -> str:
        predicate, object_ = self.claims[feature]
        if object_ is None:
            return f"a value for “{self._name(predicate)}”"
        return f"“{self._name(predicate)}: {self._name(object_)}”"

    def _name(self, term: str) -> str:
        return self.labels.get(term) or plain_name(term)
