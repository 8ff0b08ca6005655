"""Constraints on one predicate that the data suggests: its classes, its number of values, no loops."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from lacuna.kb.catalog import Predicate
from lacuna.kb.relation import Ids, Relation, among, distinct
from lacuna.kb.terms import XSD_STRING
from lacuna.profile.constraints.checks import Checker
from lacuna.profile.constraints.hierarchy import ANY_LITERAL, TAGGED_STRING, datatypes_of, values_of
from lacuna.profile.constraints.models import Definition, Kind

MIN_CASES = 20
TOLERANCE = 0.02
"""The share of cases that may be exceptions."""

_MIN_MEMBERS = 5
_MIN_UNSHARED = 100
_MAX_UNION = 3
_MAX_BOUND = 3
_MIN_SHARE = 0.2
_MIN_VALUES = 1.3


class SingleSuggester:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._snapshot = checker.profile.snapshot
        self._hierarchy = checker.hierarchy
        self._members = checker.hierarchy.memberships
        self._sizes = np.bincount(self._members.objects)

    def suggest(self, predicate: Predicate) -> Iterator[Definition]:
        """For this predicate and its twins."""
        checker, term = self._checker, predicate.term
        forwards, backwards = checker.side(predicate.id), checker.side(predicate.id, True)
        facts = checker.relation(forwards)
        if len(facts) < MIN_CASES:
            return
        ends: tuple[tuple[Kind, Ids], ...] = ("domain", facts.subjects), ("range", facts.objects)
        for kind, terms in ends:
            if classes := self._datatype(terms) or self._classes(distinct(terms)):
                yield Definition(kind=kind, predicate=term, classes=sorted(classes))
        if among(facts.distinct_subjects, facts.distinct_objects).sum() >= MIN_CASES:
            yield Definition(kind="irreflexive", predicate=term)
        for n, classes in self._bounds(facts):
            yield Definition(kind="at_most", predicate=term, n=n, classes=classes)
        # That no two subjects share a date, or one of a few values, is mostly chance.
        if len(facts) >= _MIN_UNSHARED and not self._snapshot.is_literal[facts.objects].any():
            twin = next((t for t in checker.profile.twins[predicate.id] if t.inverse), None)
            named = self._snapshot.catalog.predicates[twin.predicate].term if twin else term
            for n, classes in self._bounds(checker.relation(backwards)):
                yield Definition(kind="at_most", predicate=named, n=n, classes=classes, inverse=not twin)

    def _datatype(self, terms: Ids) -> list[str]:
        """The narrowest datatype of nearly all values, unless they are just text."""
        if self._snapshot.is_literal[terms].mean() < 1 - TOLERANCE:
            return []
        counts: Counter[str] = Counter()
        for number, facts in Counter(terms.tolist()).items():
            for datatype in datatypes_of(self._snapshot.terms[number]):
                counts[datatype] += facts
        common = [datatype for datatype, facts in counts.items() if facts >= (1 - TOLERANCE) * len(terms)]
        narrowest = min(common, key=counts.__getitem__, default=ANY_LITERAL)
        return [] if narrowest in (ANY_LITERAL, XSD_STRING, TAGGED_STRING) else [narrowest]

    def _classes(self, entities: Ids) -> list[str]:
        """The narrowest class, or few, of nearly all entities that have one, if that leaves anything out."""
        rows, classes = values_of(self._members, entities)
        typed = left = len(distinct(rows))
        if typed < max(_MIN_MEMBERS, len(entities) / 2):
            return []
        everything = len(self._members.distinct_subjects)
        chosen: list[int] = []
        while left:
            names, counts = np.unique(classes, return_counts=True)
            # A class that everything has would explain anything.
            counts[self._sizes[names] == everything] = 0
            spare = TOLERANCE * typed
            if left <= spare:
                # The rest are exceptions, unless they make up most of some class.
                counts[2 * counts <= self._sizes[names]] = spare = 0
            if len(chosen) == _MAX_UNION or counts.max() < _MIN_MEMBERS:
                break
            good = counts >= min(counts.max(), left - spare)
            chosen.append(
                self._narrowest(dict(zip(names[good].tolist(), counts[good].tolist(), strict=True)))
            )
            kept = ~among(rows, rows[classes == chosen[-1]])
            rows, classes = rows[kept], classes[kept]
            left = len(distinct(rows))
        says_little = len(chosen) > 1 and self._sizes[chosen].sum() > (1 - _MIN_SHARE) * everything
        return [] if left > TOLERANCE * typed or says_little else [self._snapshot.terms[c] for c in chosen]

    def _narrowest(self, counts: dict[int, int]) -> int:
        """Of the classes with no other below them, the one with most of the entities and fewest others."""
        above = {number: self._hierarchy.above([number]) for number in counts}
        wider = {high for low in counts for high in above[low] & counts.keys() if low not in above[high]}
        return min(counts.keys() - wider, key=lambda c: (-counts[c], self._sizes[c], self._snapshot.terms[c]))

    def _bounds(self, facts: Relation) -> Iterator[tuple[int, list[str]]]:
        """The most values that a subject has, in all and of each main class of values."""
        overall = _bound(facts.subjects)
        # Several literals are mostly translations, of which there can always be one more.
        if overall == 1 or (overall and not self._snapshot.is_literal[facts.objects].any()):
            yield overall, []
        # Where most subjects have one value anyway, some class would pass by chance.
        if len(facts) < _MIN_VALUES * len(facts.distinct_subjects):
            return
        rows, classes = values_of(self._members, facts.objects)
        names, counts = np.unique(classes, return_counts=True)
        main = counts >= max(MIN_CASES, _MIN_SHARE * len(facts))
        ranked = sorted(
            zip(names[main].tolist(), counts[main].tolist(), strict=True),
            key=lambda pair: (-pair[1], len(self._hierarchy.above(pair[:1])), self._snapshot.terms[pair[0]]),
        )
        explained = np.zeros(len(facts), bool)
        for class_, _ in ranked:
            own = rows[classes == class_]
            varied = len(distinct(facts.objects[own])) >= _MIN_MEMBERS
            if varied and explained[own].mean() < 1 / 2 and _bound(facts.subjects[own]) == 1:
                explained[own] = True
                yield 1, [self._snapshot.terms[class_]]


def _bound(subjects: Ids) -> int | None:
    """The number of values that many subjects reach and hardly any pass."""
    sizes = np.unique(subjects, return_counts=True)[1]
    for n in range(1, _MAX_BOUND + 1):
        reach = int((sizes >= n).sum())
        if reach < max(MIN_CASES, _MIN_SHARE * len(sizes)):
            break
        if (sizes > n).sum() <= TOLERANCE * reach:
            return n
    return None
