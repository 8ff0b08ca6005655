"""The classes of a KB, by their size."""

import numpy as np

from lacuna.kb.store import Store
from lacuna.model import Labels, Languages, Model
from lacuna.paging import Page, PageRequest, slice_page
from lacuna.profile.building import current_profile
from lacuna.profile.constraints.hierarchy import hierarchy_of
from lacuna.profile.labels import labels_of


class ClassesRequest(PageRequest):
    language: Languages | None = None
    """The language of the labels."""


class ClassSize(Model):
    term: str
    members: int
    """With those of its subclasses."""


class ClassesReply(Page):
    revision: int
    total: int
    """The classes on all pages."""
    classes: list[ClassSize]
    """Largest first."""
    labels: Labels


def list_classes(store: Store, request: ClassesRequest) -> ClassesReply:
    """The classes that have members, but for `owl:Thing` and its like."""
    profile = current_profile(store)
    numbers, sizes = np.unique(hierarchy_of(profile).memberships.objects, return_counts=True)
    page, next_cursor = slice_page(request, len(numbers))
    classes = [
        ClassSize(term=profile.snapshot.terms[numbers[place]], members=int(sizes[place]))
        for place in np.argsort(-sizes, kind="stable")[page]
    ]
    return ClassesReply(
        revision=profile.snapshot.catalog.revision,
        total=len(numbers),
        classes=classes,
        labels=labels_of(store, (each.term for each in classes), request.language),
        next_cursor=next_cursor,
    )
