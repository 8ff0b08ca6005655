"""Take whole entities out of a KB, so that they can be interviewed about as if they were new."""

import zlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lacuna.experiments.interviews.models import Split
from lacuna.kb.relation import Mask, Relation
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import is_blank

LEAST_FACTS = 5
_REMAINDERS: dict[Split, int] = {"test": 0, "validation": 1}


class HeldOut(NamedTuple):
    snapshot: Snapshot
    """The KB without any fact that mentions a held-out entity."""
    facts: dict[str, list[tuple[str, str]]]
    """The predicates and objects of each held-out entity. Both are in the order of their terms."""


def hold_out(snapshot: Snapshot, split: Split = "test", limit: int | None = None) -> HeldOut:
    """Hold out a tenth of the subjects with 5 facts or more, by the CRC-32 of their terms.

    The test entities are missing from the validation KB too, so that tuning never sees them. With a `limit`,
    the KB is the same, and `facts` has an even sample.
    """
    terms, predicates = snapshot.terms, snapshot.catalog.predicates
    sizes = np.bincount(snapshot.subjects, minlength=len(terms))
    eligible = (s for s in np.flatnonzero(sizes >= LEAST_FACTS).tolist() if not is_blank(terms[s]))
    remainders = {subject: zlib.crc32(terms[subject].encode()) % 10 for subject in eligible}
    removed = np.zeros(len(terms), bool)
    removed[[subject for subject, rest in remainders.items() if rest <= _REMAINDERS[split]]] = True
    held = sorted((s for s, rest in remainders.items() if rest == _REMAINDERS[split]), key=terms.__getitem__)
    if limit and limit < len(held):
        held = [held[place * len(held) // limit] for place in range(limit)]

    facts: dict[str, list[tuple[str, str]]] = {terms[subject]: [] for subject in held}
    rows = np.isin(snapshot.subjects, held)
    columns = (column[rows].tolist() for column in (snapshot.subjects, snapshot.predicates, snapshot.objects))
    for subject, predicate, object_ in zip(*columns, strict=True):
        facts[terms[subject]].append((predicates[predicate].term, terms[object_]))
    return HeldOut(_without(snapshot, removed), {entity: sorted(own) for entity, own in facts.items()})


def _without(snapshot: Snapshot, removed: Mask) -> Snapshot:
    relations = []
    for relation in snapshot.relations:
        kept = ~(removed[relation.subjects] | removed[relation.objects])
        relations.append(Relation(relation.subjects[kept], relation.objects[kept]))
    predicates = tuple(p._replace(facts=len(relations[p.id])) for p in snapshot.catalog.predicates)
    return Snapshot(replace(snapshot.catalog, predicates=predicates), snapshot.terms, relations)
