"""What an answer to any kind of question says of the entity."""

from lacuna.errors import InputError
from lacuna.interview.models import Claim, Claims, Question, Response, ValueInput
from lacuna.interview.values import NewEntity, checked_term, input_for, term_of
from lacuna.kb.terms import literal
from lacuna.profile.profile import Profile

_HOW = {
    "fact": "Answer yes, no or skip.",
    "relation": "Answer yes, no or skip.",
    "choice": "Give the options that hold as objects, or answer other, none or skip.",
    "value": "Give values or objects, or answer no or skip.",
}


def claims_of(
    question: Question,
    response: Response,
    profile: Profile | None = None,
    new_entity: NewEntity | None = None,
) -> Claims:
    """The claims that an answer amounts to, or an `InputError` if it does not fit its question.

    With the `profile`, entities are found by name, and any question takes typed values.
    `new_entity` gives the term for a new entity's name; without it, the name is the term.
    """
    _check(question, response)
    predicate, language = question.predicate, question.input and question.input.language
    offered = [question.object] if question.object else [option.object for option in question.options]
    relation = Claim(predicate=predicate)
    whole = Claim(predicate=predicate, object=literal("", language=language)) if language else relation

    def facts(terms: list[str]) -> list[Claim]:
        return [Claim(predicate=predicate, object=term) for term in dict.fromkeys(terms)]

    if response.answer == "skip":
        return Claims(skipped=facts(offered) + [whole] * (question.kind != "fact"))
    given = _terms(question, response, offered, profile, new_entity)
    if response.answer == "yes":
        given = offered + given
    claims = Claims(yes=facts(given), no=facts([term for term in offered if term not in given]))

    if response.other or response.answer == "other" or (response.answer == "yes" and not given):
        claims.yes.append(relation)
        claims.open_with = relation
    elif language:
        claims.no += [whole] * (not given)
    elif response.complete or not (offered or given) or (response.answer == "none" and question.options):
        if given or question.further or question.promised:
            claims.complete.append(predicate)
        else:
            claims.no.append(relation)
    return claims


def _check(question: Question, response: Response) -> None:
    answer, has_values = response.answer, bool(response.objects or response.values)
    has_other = response.other or answer == "other"
    if answer is None and not (has_values or has_other or response.complete or response.objects is not None):
        raise InputError(f"The answer is empty. {_HOW[question.kind]}", field="answer")
    if answer == "skip" and (has_values or has_other or response.complete):
        raise InputError("A skip says nothing. Leave out either it or the other fields.", field="answer")
    if answer == "yes" and (question.kind == "choice" or (question.kind == "value" and not has_values)):
        raise InputError(
            f"A {question.kind} question needs more than yes. {_HOW[question.kind]}", field="answer"
        )
    denies_all = answer == "none" or (answer == "no" and question.kind in ("relation", "value"))
    if denies_all and (has_values or has_other):
        raise InputError(f"“{answer}” says that there is no value, but one is given.", field="answer")
    unnamed = answer == "yes" and question.kind == "relation" and not has_values
    if response.complete and (has_other or unnamed):
        raise InputError("The values cannot be complete while one is yet to be given.", field="complete")


def _terms(
    question: Question,
    response: Response,
    offered: list[str],
    profile: Profile | None,
    new_entity: NewEntity | None,
) -> list[str]:
    objects, wanted = response.objects or [], question.input
    if not wanted and profile and (response.values or not set(objects) <= set(offered)):
        wanted = input_for(profile, profile.snapshot.catalog.require(question.predicate, field="question").id)
    terms = [
        text if text in offered else checked_term(text, wanted, profile, f"objects.{number}")
        for number, text in enumerate(objects)
    ]
    terms += [
        term_of(value, wanted or ValueInput(type="entity"), profile, new_entity, f"values.{number}")
        for number, value in enumerate(response.values)
    ]
    if response.answer == "no" and not set(terms).isdisjoint(offered):
        raise InputError("“no” denies a value that is also given.", field="answer")
    return terms
