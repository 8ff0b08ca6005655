"""Answers a request to correct roles and twins."""

import json
from collections.abc import Iterator, Mapping

from lacuna.errors import InputError
from lacuna.kb.catalog import Catalog
from lacuna.kb.entries import Stored
from lacuna.kb.store import Store
from lacuna.kb.terms import shorten, spellings
from lacuna.profile.building import current_profile
from lacuna.profile.corrections import KIND, Bond, Corrections
from lacuna.profile.describing import reply_about
from lacuna.profile.predicate_models import Correction, CorrectionsRequest, PredicatesReply, Role
from lacuna.profile.twins import join

_Entries = dict[tuple[str, ...], Role | Bond]


def correct_predicates(store: Store, request: CorrectionsRequest) -> PredicatesReply:
    """Store all the corrections or none, and describe the corrected predicates."""
    catalog = store.catalog()

    def edit(present: Mapping[str, str]) -> dict[str, str | None]:
        entries: _Entries = {tuple(json.loads(key)): json.loads(value) for key, value in present.items()}
        for number, correction in enumerate(request.corrections):
            _apply(entries, catalog, correction, f"corrections.{number}")
        values = {json.dumps(terms): json.dumps(value) for terms, value in entries.items()}
        _refuse_contradiction(catalog, Corrections.of(Stored(0, values)))
        return {**dict.fromkeys(present), **values}

    store.entries.update(KIND, edit)
    profile = current_profile(store)
    found = (profile.snapshot.catalog.find(correction.predicate) for correction in request.corrections)
    return reply_about(store, profile, list(dict.fromkeys(filter(None, found))))


def _apply(entries: _Entries, catalog: Catalog, correction: Correction, place: str) -> None:
    if correction.reset:
        found = catalog.find(correction.predicate)
        names = {found.term} if found else set(spellings(correction.predicate, catalog.prefixes))
        forgotten = [terms for terms in entries if not names.isdisjoint(terms)]
        for terms in forgotten:
            del entries[terms]
        if forgotten and not correction.sets_anything:  # Its facts may be gone.
            return
    term = catalog.require(correction.predicate, field=f"{place}.predicate").term
    if correction.role:
        entries[term,] = correction.role
    given: dict[str, Bond] = {}
    for other, bond, field in _bonds(catalog, correction, term, place):
        if other == term and bond == "equal":
            raise InputError("A predicate is always equal to itself. Name another.", field=field)
        if given.setdefault(other, bond) != bond:
            name = shorten(other, catalog.prefixes)
            raise InputError(f"{name} is given as two kinds of twin. Choose one.", field=field)
        entries[tuple(sorted((term, other)))] = bond


def _bonds(
    catalog: Catalog, correction: Correction, term: str, place: str
) -> Iterator[tuple[str, Bond, str]]:
    """Each twin's term, what it is to be, and the field that says so."""
    if correction.symmetric is not None:
        yield term, "inverse" if correction.symmetric else "none", f"{place}.symmetric"
    lists: tuple[tuple[Bond, str], ...] = (("inverse", "inverse"), ("equal", "equal"), ("none", "not_twins"))
    for bond, name in lists:
        for number, text in enumerate(getattr(correction, name)):
            field = f"{place}.{name}.{number}"
            yield catalog.require(text, field=field).term, bond, field


def _refuse_contradiction(catalog: Catalog, corrections: Corrections) -> None:
    links = set(corrections.links(catalog))
    if dropped := links.difference(join(0, links)[1]):
        link = min(dropped)
        first, second = (shorten(catalog.predicates[p].term, catalog.prefixes) for p in link[:2])
        raise InputError(
            f"With {first} and {second} as twins, predicates that were set to be no twins would be twins. "
            "Reset one of them first.",
            field="corrections",
        )
