"""The terms of a request for predictions, which users may give by name and may mistype."""

from difflib import get_close_matches

import numpy as np

from lacuna.errors import InputError
from lacuna.kb.relation import distinct
from lacuna.kb.terms import is_literal, shorten, spellings
from lacuna.predict.origin import Present
from lacuna.profile.labels import naming_of
from lacuna.profile.lookup import find_entity, find_predicate, labelled
from lacuna.profile.naming import plain_name
from lacuna.profile.profile import Profile

_MAX_COMPARED = 20_000
_MAX_NAME_CHARACTERS = 100


class NotKnowledgeError(InputError):
    """The predicate is of a role that is never predicted."""


def predictable(present: Present, text: str, field: str, *, patient: bool = True) -> str:
    """The term of the predicate that a user means. One without facts will do if a stored rule predicts it.

    Unless `patient`, it must be given by its term.
    """
    profile, catalog = present.profile, present.catalog
    predicted = next(filter(present.rules.of_head, spellings(text, catalog.prefixes)), None)
    if predicted and not catalog.find(text):
        return predicted
    if not patient and not catalog.find(text):
        raise InputError(f"The KB has no predicate {text}.", field=field)
    predicate = find_predicate(profile, text, field)
    if (role := profile.roles[predicate.id]) != "knowledge":
        raise NotKnowledgeError(
            f"{shorten(predicate.term, catalog.prefixes)} has the role {role}, and only knowledge is "
            "predicted. If that is wrong, correct it with `lacuna profile PREDICATE --role knowledge`.",
            field=field,
        )
    return predicate.term


def entity(profile: Profile, text: str, field: str, *, patient: bool = True) -> int:
    """As `find_entity`, and if `patient`, the error for an unknown one suggests close names."""
    try:
        return find_entity(profile, text, field)
    except InputError:
        if not patient or labelled(profile, text) or not (hint := _hint(profile, text)):
            raise
        raise InputError(f"The KB has no entity {text}.{hint}", field=field) from None


def _hint(profile: Profile, text: str) -> str:
    """IRIs are compared by their local names, since a slip would be lost in the likeness of the rest."""
    snapshot, name = profile.snapshot, plain_name(text)[:_MAX_NAME_CHARACTERS].casefold()
    used = distinct(np.concatenate([snapshot.subjects, snapshot.objects]))
    labels = (snapshot.relation(term).objects for term in naming_of(profile).shown)
    texts = [snapshot.terms[n] for n in np.concatenate([used[~snapshot.is_literal[used]], *labels]).tolist()]
    if len(texts) > _MAX_COMPARED:  # One slip leaves one half of a name as it was.
        start, end = name[: len(name) // 2], name[len(name) // 2 + 1 :]
        texts = [
            each for each in texts if start in (plain := each.casefold().replace("_", " ")) or end in plain
        ]
    terms = {plain_name(each).casefold(): each for each in texts[:_MAX_COMPARED]}
    close = [terms[match] for match in get_close_matches(name, terms, cutoff=0.7)]
    shown = [plain_name(t) if is_literal(t) else shorten(t, snapshot.catalog.prefixes) for t in close]
    return f" Did you mean {' or '.join(shown)}?" if shown else ""
