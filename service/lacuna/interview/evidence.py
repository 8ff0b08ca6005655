"""What is known about the entity: a request's answers and the entity's own facts, as features."""

from collections import Counter
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from lacuna.answers.state import Answers, reconcile
from lacuna.confidence.audits.verdicts import said_of
from lacuna.errors import InputError
from lacuna.interview.features import Features, FeatureTable, feature_table
from lacuna.interview.models import Claim, QuestionsRequest
from lacuna.kb.relation import Mask
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import canonical, is_literal
from lacuna.profile.constraints.confirmed import Confirmed
from lacuna.profile.lookup import labelled
from lacuna.profile.profile import Profile


@dataclass(frozen=True, eq=False)
class Evidence:
    table: FeatureTable
    """Without the entity, which is not its own example."""
    yes: Features
    """The confirmed features that some other entity has. A fact that none has stands for its relation."""
    no: Features
    """The denied features that some other entity has, short of the facts of a denied relation."""
    open: Mask
    """The features that may still be asked about."""
    num_values: dict[int, int]
    """How many values are confirmed for each predicate that has any."""
    entity: str | None
    known_facts: int
    warnings: list[str]


class _Answered(NamedTuple):
    predicate: int
    object: int | str | None
    """A term id; the term itself if the KB lacks it; None for a relation."""

    @property
    def relation(self) -> "_Answered":
        return _Answered(self.predicate, None)


def gather_evidence(
    profile: Profile,
    request: QuestionsRequest,
    constraints: Confirmed | None = None,
    ledger: Answers | None = None,
) -> Evidence:
    """Resolve a request against the KB.

    Answers that contradict each other, or a fact of the entity, count as unknown: they are neither evidence
    nor asked again. An unknown predicate is an `InputError`; an unknown object is a warning.
    What the constraints rule out, given the entity's facts and the answers, is not open. Nor is what the
    ledger holds a "no" to, which is evidence too unless the request or a fact says otherwise.
    """
    snapshot = profile.snapshot
    entity, entity_term = _find_entity(snapshot, request.entity)
    table, own = feature_table(profile).leave_out(entity)
    warnings: list[str] = []
    if request.entity and entity is None and (hint := _label_hint(profile, request.entity)):
        warnings.append(f"entity: The KB has no {request.entity}, so it is taken as new.{hint}")
    yes = _resolve(profile, request.yes, "yes", warnings)
    no = _resolve(profile, request.no, "no", warnings)
    skipped = _resolve(profile, request.skipped, "skipped", warnings)
    yes |= set(map(_Answered, table.predicates[own].tolist(), table.objects[own].tolist()))
    implied = {answer.relation for answer in yes}
    if ledger and entity_term:
        refused, agreed = _refusals(profile, ledger, entity_term)
        skipped |= refused
        no |= agreed - yes - implied

    is_open = (table.counts > 0) & ~table.nameless
    is_open[_features(table, yes | no | skipped | implied)] = False
    if entity is not None:
        is_open[table.objects == entity] = False

    disputed = no & (yes | implied)
    warnings += sorted(_describe_dispute(snapshot, answer) for answer in disputed)
    yes = {answer for answer in yes if answer not in disputed and answer.relation not in disputed}
    no = {answer for answer in no - disputed if answer.object is None or answer.relation not in no - disputed}
    is_open[np.isin(table.predicates, [answer.predicate for answer in no if answer.object is None])] = False
    if constraints and constraints.predicates:
        is_open &= ~_ruled_out(constraints, table, entity, yes)

    num_values = Counter(answer.predicate for answer in yes if answer.object is not None)
    yes = {answer if _is_seen(table, answer) else answer.relation for answer in yes}
    confirmed, denied = (_features(table, {a for a in side if _is_seen(table, a)}) for side in (yes, no))
    return Evidence(table, confirmed, denied, is_open, num_values, entity_term, len(own), warnings)


def _refusals(profile: Profile, ledger: Answers, entity: str) -> tuple[set[_Answered], set[_Answered]]:
    """All that somebody has denied of the entity, and the part of it that nobody disputes."""
    snapshot, refused, agreed = profile.snapshot, set(), set()
    answered = (snapshot.catalog.by_term.get(term) for term in ledger.by_predicate)
    for predicate in {member for each in answered if each for member in profile.family(each.id)}:
        if profile.roles[predicate] != "knowledge":
            continue
        said = said_of(ledger, profile, snapshot.catalog.predicates[predicate].term)
        said = [(claim, yes) for claim, yes in said if claim[0] == entity]
        verdicts = reconcile(said)
        for claim in (claim for claim, yes in said if not yes):
            found = None if claim[1] is None else snapshot.id_of(claim[1])
            refused.add(answer := _Answered(profile.speaker(predicate), claim[1] if found is None else found))
            if claim in verdicts:
                agreed.add(answer)
    return refused, agreed


def _ruled_out(constraints: Confirmed, table: FeatureTable, entity: int | None, yes: set[_Answered]) -> Mask:
    unused_ids = count(len(constraints.profile.snapshot.terms))
    subject, any_value = next(unused_ids) if entity is None else entity, next(unused_ids)
    assumed = constraints.assuming(
        (subject, predicate, next(unused_ids) if isinstance(object_, str) else object_)
        for predicate, object_ in yes
    )
    closed = np.zeros(len(table.counts), bool)
    first_fact = len(table.counts) - len(table.fact_keys)
    for predicate in constraints.predicates:
        bounds = first_fact + np.searchsorted(table.predicates[first_fact:], [predicate, predicate + 1])
        facts = slice(*bounds)
        closed[facts] = assumed.rules_out(predicate, subject, table.objects[facts])
        closed[predicate] = assumed.rules_out(predicate, subject, any_value)[0]
    return closed


def _find_entity(snapshot: Snapshot, text: str | None) -> tuple[int | None, str | None]:
    """The entity's id, if it is in the KB, and its term."""
    if text is None:
        return None, None
    entity = snapshot.find(text)
    term = canonical(text) if entity is None else snapshot.terms[entity]
    if is_literal(term):
        raise InputError(f"{text} is a literal, which has no facts. Give a name or an IRI.", field="entity")
    return entity, term


def _resolve(profile: Profile, claims: list[Claim], field: str, warnings: list[str]) -> set[_Answered]:
    snapshot, answers = profile.snapshot, set()
    for number, claim in enumerate(claims):
        place = f"{field}.{number}"
        if not (predicate := snapshot.catalog.find(claim.predicate)):
            hint = _label_hint(profile, claim.predicate, of_predicate=True)
            reason = snapshot.catalog.describe_unknown(claim.predicate) + hint
            raise InputError(reason, field=f"{place}.predicate")
        speaker = profile.speaker(predicate.id)
        if profile.roles[predicate.id] != "knowledge":
            warnings.append(f"{place}: {claim.predicate} does not state knowledge, so it is not used.")
        elif claim.object is None:
            answers.add(_Answered(speaker, None))
        elif (found := snapshot.find(claim.object)) is not None:
            answers.add(_Answered(speaker, found))
        else:
            answers.add(_Answered(speaker, canonical(claim.object)))
            use = f"counts only as some {claim.predicate}" if field == "yes" else "changes nothing"
            hint = _label_hint(profile, claim.object)
            warnings.append(f"{place}: The KB has no {claim.object}, so this {use}.{hint}")
    return answers


def _label_hint(profile: Profile, text: str, *, of_predicate: bool = False) -> str:
    """A sentence that names the terms with this label, if any. Questions show labels, so users type them."""
    predicates = profile.snapshot.catalog.by_term
    names = [term for term in labelled(profile, text) if (term in predicates) == of_predicate]
    return f" “{text}” is the label of {' and '.join(names[:3])}." if names else ""


def _feature(table: FeatureTable, answer: _Answered) -> int | None:
    if isinstance(answer.object, str):
        return None
    return answer.predicate if answer.object is None else table.fact(answer.predicate, answer.object)


def _features(table: FeatureTable, answers: set[_Answered]) -> Features:
    """Ascending, so that the order of the answers cannot change a sum."""
    found = (_feature(table, answer) for answer in answers)
    return np.array(sorted(feature for feature in found if feature is not None), np.intp)


def _is_seen(table: FeatureTable, answer: _Answered) -> bool:
    feature = _feature(table, answer)
    return feature is not None and bool(table.counts[feature])


def _describe_dispute(snapshot: Snapshot, answer: _Answered) -> str:
    claim = snapshot.catalog.predicates[answer.predicate].term
    if answer.object is not None:
        claim += f" {answer.object if isinstance(answer.object, str) else snapshot.terms[answer.object]}"
    return f'The "no" to {claim} contradicts a "yes" or a fact of the entity, so neither is evidence.'
