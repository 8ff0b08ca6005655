"""Held-out facts in the ids of a snapshot, kept apart from it and from each other."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from lacuna.errors import InputError
from lacuna.kb.relation import Relation, among, distinct
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import Triple, spellings

Facts = Mapping[int, Relation]
"""By predicate id. Terms and predicates that the KB lacks have ids past its own."""


@dataclass(frozen=True, eq=False)
class Splits:
    """The snapshot is the training set. No test fact is in it, or among the validation facts."""

    snapshot: Snapshot
    test: Facts
    valid: Facts
    test_negatives: Facts
    valid_negatives: Facts
    known: Facts
    """The true facts outside the snapshot. They filter the rankings."""
    predicates: list[str]
    """The term of each predicate id, with those that the KB lacks."""
    unknown_terms: list[str]
    """The subjects and objects that the KB lacks, in the order of their ids."""
    warnings: list[str]

    @classmethod
    def of(
        cls,
        snapshot: Snapshot,
        test: Iterable[Triple],
        valid: Iterable[Triple] = (),
        known: Iterable[Triple] = (),
        test_negatives: Iterable[Triple] = (),
        valid_negatives: Iterable[Triple] = (),
    ) -> "Splits":
        """Repeats count once. Test or validation facts that the KB records are an `InputError`."""
        numbering, warnings = _Numbering(snapshot), []
        tested, validating = numbering.facts(test), numbering.facts(valid)
        _refuse_recorded(snapshot, tested, "test")
        _refuse_recorded(snapshot, validating, "valid")
        true = union(tested, validating, numbering.facts(known))
        false_tested, false_validating = numbering.facts(test_negatives), numbering.facts(valid_negatives)

        def apart(facts: Facts, others: Facts, field: str) -> Facts:
            kept = _without(facts, others)
            if facts and not kept:
                raise InputError("All of these are tested too. Give other facts to fit on.", field=field)
            if shared := size(facts) - size(kept):
                warnings.append(f"Left out of {field}, because they are tested too: {shared:,}.")
            return kept

        for field, facts in (("test_negatives", false_tested), ("valid_negatives", false_validating)):
            if clashes := size(facts) - size(_without(_without(facts, true), _recorded(snapshot))):
                warnings.append(f"In {field}, but also given or recorded as true: {clashes:,}.")
        return cls(
            snapshot,
            tested,
            apart(validating, tested, "valid"),
            false_tested,
            apart(false_validating, false_tested, "valid_negatives"),
            true,
            list(numbering.predicates),
            list(numbering.unknown_terms),
            warnings,
        )

    def in_vocabulary(self, facts: Facts) -> Facts:
        """Those of the facts whose three terms the KB has."""
        recorded, kept = _recorded(self.snapshot), {}
        for predicate in facts.keys() & recorded.keys():
            pairs = facts[predicate]
            inside = np.maximum(pairs.subjects, pairs.objects) < len(self.snapshot.terms)
            if inside.any():
                kept[predicate] = Relation(pairs.subjects[inside], pairs.objects[inside])
        return dict(sorted(kept.items()))

    def lacking(self, facts: Facts) -> Iterator[str]:
        """The distinct terms of these facts that the KB lacks, predicates first."""
        yield from (self.predicates[p] for p in sorted(facts.keys() - _recorded(self.snapshot).keys()))
        ends = distinct(np.concatenate([end for f in facts.values() for end in (f.subjects, f.objects)]))
        yield from map(self.term, ends[ends >= len(self.snapshot.terms)].tolist())

    def term(self, number: int) -> str:
        terms = self.snapshot.terms
        return terms[number] if number < len(terms) else self.unknown_terms[number - len(terms)]


def size(facts: Facts) -> int:
    return sum(map(len, facts.values()))


def union(*parts: Facts) -> Facts:
    keys: dict[int, list[np.ndarray]] = {}
    for part in parts:
        for predicate, pairs in part.items():
            keys.setdefault(predicate, []).append(pairs.keys)
    return {p: Relation.from_keys(distinct(np.concatenate(each))) for p, each in sorted(keys.items())}


def oriented(pairs: Relation, backwards: bool) -> Relation:
    """The pairs as (term that is asked about, answer)."""
    return Relation.of(pairs.objects, pairs.subjects) if backwards else pairs


class _Numbering:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.predicates = {predicate.term: predicate.id for predicate in snapshot.catalog.predicates}
        self.unknown_terms: dict[str, int] = {}

    def facts(self, triples: Iterable[Triple]) -> Facts:
        pairs: dict[int, list[tuple[int, int]]] = {}
        for subject, predicate, object_ in triples:
            pair = self._term(subject), self._term(object_)
            pairs.setdefault(self._predicate(predicate), []).append(pair)
        return {p: Relation.of(*zip(*each, strict=True)) for p, each in sorted(pairs.items())}

    def _term(self, text: str) -> int:
        if (found := self._snapshot.find(text)) is not None:
            return found
        next_id = len(self._snapshot.terms) + len(self.unknown_terms)
        return self.unknown_terms.setdefault(self._spelling(text), next_id)

    def _predicate(self, text: str) -> int:
        if found := self._snapshot.catalog.find(text):
            return found.id
        return self.predicates.setdefault(self._spelling(text), len(self.predicates))

    def _spelling(self, text: str) -> str:
        return spellings(text, self._snapshot.catalog.prefixes)[-1]


def _recorded(snapshot: Snapshot) -> Facts:
    return {predicate: pairs for predicate, pairs in enumerate(snapshot.relations) if len(pairs)}


def _without(facts: Facts, others: Facts) -> Facts:
    rest = {
        predicate: pairs.keys[~among(pairs.keys, others.get(predicate, Relation.of()).keys)]
        for predicate, pairs in facts.items()
    }
    return {predicate: Relation.from_keys(keys) for predicate, keys in rest.items() if len(keys)}


def _refuse_recorded(snapshot: Snapshot, facts: Facts, field: str) -> None:
    # To hide them would not do: the stored rules and the profile may have been learned from them.
    if leaked := _without(facts, _without(facts, _recorded(snapshot))):
        predicate, pairs = next(iter(leaked.items()))
        example = (
            snapshot.terms[pairs.subjects[0]],
            snapshot.catalog.predicates[predicate].term,
            snapshot.terms[pairs.objects[0]],
        )
        raise InputError(
            f"The KB already records {size(leaked):,} of these {size(facts):,} facts, such as "
            f"({', '.join(example)}), which would inflate the figures. Import only the training facts into "
            "a new workspace, or leave the recorded ones out.",
            field=field,
        )
