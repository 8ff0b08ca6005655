"""Confirm, reject, add and reset constraints."""

from lacuna.errors import InputError, did_you_mean
from lacuna.kb.store import Store
from lacuna.kb.terms import shorten, spellings
from lacuna.profile.constraints.checks import Checker
from lacuna.profile.constraints.confirmed import Choice
from lacuna.profile.constraints.hierarchy import datatypes_of, is_datatype
from lacuna.profile.constraints.models import ChoicesRequest, ConstraintsReply, Definition
from lacuna.profile.constraints.register import Register


def choose_constraints(store: Store, request: ChoicesRequest) -> ConstraintsReply:
    """Store the choices. The reply has the constraints that they touched, short of those that are gone."""
    register = Register(store)
    changes: dict[str, Choice | None] = {}

    def change(id: str, choice: Choice | None, field: str) -> None:
        if changes.setdefault(id, choice) != choice:
            raise InputError(f"{id} is given two different choices. Keep one.", field=field)

    for name, ids in (("confirm", request.confirm), ("reject", request.reject), ("reset", request.reset)):
        for number, id in enumerate(ids):
            found = register.find(id, f"{name}.{number}")
            status = "confirmed" if name == "confirm" else "rejected"
            choice = Choice.parse({"definition": found.definition, "source": found.source, "status": status})
            change(id, None if name == "reset" else choice, f"{name}.{number}")
    # A constraint that is there in other words is confirmed as it stands, so that it has just one status.
    known = {register.checker.compile(choice.definition): choice for choice in register.choices.values()}
    for number, given in enumerate(request.add):
        definition = _resolve(register.checker, given, f"add.{number}")
        added = Choice(definition=definition, source="user", status="confirmed")
        choice = known.setdefault(register.checker.compile(definition), added)
        change(
            choice.definition.identify(), choice.model_copy(update={"status": "confirmed"}), f"add.{number}"
        )
    register.record(changes)
    left = [register.find(id) for id in changes if id in register.choices or id in register.proposals]
    constraints, labels = register.present(left)
    return ConstraintsReply(revision=register.revision, constraints=constraints, labels=labels)


def _resolve(checker: Checker, given: Definition, place: str) -> Definition:
    """The definition with canonical terms, all of which the KB must know."""
    catalog = checker.profile.snapshot.catalog
    predicate = catalog.require(given.predicate, field=f"{place}.predicate")
    other = catalog.require(given.other, field=f"{place}.other") if given.other else None
    if other and checker.side(predicate.id) == checker.side(other.id, given.inverse):
        reason = f"{given.predicate} and {given.other} state the same facts. Name two different predicates."
        raise InputError(reason, field=f"{place}.other")
    classes = {_find_class(checker, predicate.id, text, f"{place}.classes") for text in given.classes}
    if (given.kind == "domain" or given.inverse) and any(map(is_datatype, classes)):
        raise InputError("A subject has no datatype. Name a class.", field=f"{place}.classes")
    terms = {"predicate": predicate.term, "other": other and other.term, "classes": sorted(classes)}
    return given.model_copy(update=terms)


def _find_class(checker: Checker, predicate: int, text: str, field: str) -> str:
    snapshot, classes = checker.profile.snapshot, checker.hierarchy.ids
    terms = spellings(text, snapshot.catalog.prefixes)
    if found := next((term for term in terms if term in classes or is_datatype(term)), None):
        return found
    values = (snapshot.terms[number] for number in snapshot.relations[predicate].distinct_objects.tolist())
    datatypes = {datatype for value in values for datatype in datatypes_of(value)}
    if found := next((term for term in terms if term in datatypes), None):
        return found
    hint = did_you_mean(text, (shorten(term, snapshot.catalog.prefixes) for term in classes))
    raise InputError(f"The KB has no class {text}.{hint}", field=field)
