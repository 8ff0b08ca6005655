"""Confirm, reject, add and reset constraints."""

from lacuna.errors import InputError
from lacuna.kb.store import Store
from lacuna.kb.terms import spellings
from lacuna.profile.constraints.confirmed import Choice
from lacuna.profile.constraints.hierarchy import datatypes_of, is_datatype
from lacuna.profile.constraints.models import ChoicesRequest, ConstraintsReply, Definition
from lacuna.profile.constraints.register import Register
from lacuna.profile.lookup import find_class, find_predicate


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
        definition = _resolve(register, given, f"add.{number}")
        added = Choice(definition=definition, source="user", status="confirmed")
        choice = known.setdefault(register.checker.compile(definition), added)
        change(
            choice.definition.identify(), choice.model_copy(update={"status": "confirmed"}), f"add.{number}"
        )
    register.record(changes)
    left = [register.find(id) for id in changes if id in register.choices or id in register.proposals]
    constraints, labels = register.present(left)
    return ConstraintsReply(revision=register.revision, constraints=constraints, labels=labels)


def _resolve(register: Register, given: Definition, place: str) -> Definition:
    """The definition with canonical terms, all of which the KB must know."""
    profile, checker = register.profile, register.checker
    predicate = find_predicate(profile, given.predicate, f"{place}.predicate")
    other = find_predicate(profile, given.other, f"{place}.other") if given.other else None
    if other and checker.side(predicate.id) == checker.side(other.id, given.inverse):
        reason = f"{given.predicate} and {given.other} state the same facts. Name two different predicates."
        raise InputError(reason, field=f"{place}.other")
    classes = {_find_class(register, predicate.id, text, f"{place}.classes") for text in given.classes}
    if (given.kind == "domain" or given.inverse) and any(map(is_datatype, classes)):
        raise InputError("A subject has no datatype. Name a class.", field=f"{place}.classes")
    terms = {"predicate": predicate.term, "other": other and other.term, "classes": sorted(classes)}
    return given.model_copy(update=terms)


def _find_class(register: Register, predicate: int, text: str, field: str) -> str:
    snapshot, classes = register.profile.snapshot, register.checker.hierarchy.ids
    terms = spellings(text, snapshot.catalog.prefixes)
    if found := next((term for term in terms if term in classes or is_datatype(term)), None):
        return found
    values = (snapshot.terms[number] for number in snapshot.relations[predicate].distinct_objects.tolist())
    datatypes = {datatype for value in values for datatype in datatypes_of(value)}
    if found := next((term for term in terms if term in datatypes), None):
        return found
    if (found := find_class(register.profile, text, field)) not in classes:
        raise InputError(f"Everything is of the class {text}. Name a narrower one.", field=field)
    return found
