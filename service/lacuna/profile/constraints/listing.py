"""List the constraints of a KB."""

from lacuna.kb.store import Store
from lacuna.paging import slice_page
from lacuna.profile.constraints.models import ConstraintPage, ConstraintsRequest, Status
from lacuna.profile.constraints.register import Register
from lacuna.profile.lookup import find_predicate


def list_constraints(store: Store, request: ConstraintsRequest) -> ConstraintPage:
    """The confirmed ones by id, and then the open proposals, the most useful first."""
    register = Register(store)
    catalog = register.profile.snapshot.catalog
    statuses: list[Status] = [request.status] if request.status else ["confirmed", "proposed"]
    family = None
    if request.predicate:
        predicate = find_predicate(register.profile, request.predicate, "predicate")
        family = {catalog.predicates[number].term for number in register.profile.family(predicate.id)}
    listed = [
        constraint
        for status in statuses
        for constraint in (register.open_proposals() if status == "proposed" else register.chosen(status))
        if request.kind in (None, constraint.definition.kind)
        and (not family or family & {constraint.definition.predicate, constraint.definition.other})
    ]
    page, next_cursor = slice_page(request, len(listed))
    constraints, labels = register.present(listed[page])
    return ConstraintPage(
        revision=register.revision,
        total=len(listed),
        constraints=constraints,
        labels=labels,
        next_cursor=next_cursor,
    )
