"""All the names by which the entities of one revision can be found, and their ranking."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lacuna.kb.cache import Cache
from lacuna.kb.relation import Counts, Ids, Mask, Relation, distinct, pair_keys
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import is_blank
from lacuna.profile.naming import Naming, plain_name
from lacuna.profile.search_index import indexes_for

_MAX_NAME_CHARACTERS = 500
_MAX_PARTS = 8
"""The family names of one entity that are joined to each of its given names."""

# A name's key is a term id and a second number: one of these, or `_FAMILY` plus the id of a family name.
_PLAIN, _UNCAMELLED, _FAMILY = range(3)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Matches(NamedTuple):
    """Best first."""

    entities: Ids
    keys: Counts
    """The name by which each was found. `Names.spell` gives its text."""
    total: int
    """How many entities match, within the limit or not."""


class Names:
    """Threads may share it."""

    def __init__(self, snapshot: Snapshot, naming: Naming, cache: Cache) -> None:
        self.snapshot, self.naming = snapshot, naming
        self.facts = snapshot.degrees
        stamp = f"{snapshot.catalog.id} {snapshot.catalog.change} {naming}"
        if not (arrays := cache.get("search names", stamp)):
            arrays = [*self._collect()]
            cache.put("search names", stamp, arrays)
        self._owners, self._keys, self._is_main = arrays
        indexes = indexes_for(distinct(self._keys), self.spell, cache, snapshot.catalog)
        keys = np.concatenate([index.keys for index in indexes])
        order = np.argsort(keys, kind="stable")
        self._indexes = indexes
        self._rows = order[np.searchsorted(keys[order], self._keys)]
        self._lengths = np.concatenate([index.lengths for index in indexes])[self._rows]

    def find(
        self, words: Sequence[str], limit: int, allowed: Mask | None = None, exact: int | None = None
    ) -> Matches:
        """The best of the `allowed` entities with a name that matches the words.

        The entity `exact` goes first, whatever its names. Then the better match does, a main name, the
        better-known entity and the shorter name.
        """
        grades = np.concatenate([index.grade(words) for index in self._indexes])[self._rows]
        found = np.flatnonzero(grades)
        if allowed is not None:
            found = found[allowed[self._owners[found]]]
        owners = self._owners[found]
        quality = grades[found].astype(np.int64) * 2 + self._is_main[found]
        scores = (quality << 32 | self.facts[owners]) << 16 | (0xFFFF - self._lengths[found])
        best = np.zeros(len(self.facts), np.int64)
        np.maximum.at(best, owners, scores)
        keys = np.zeros(len(best), np.int64)
        winners = scores == best[owners]
        keys[owners[winners]] = self._keys[found[winners]]
        if exact is not None and (allowed is None or allowed[exact]):
            best[exact], keys[exact] = np.iinfo(np.int64).max, pair_keys(exact, _PLAIN)
        entities = np.flatnonzero(best)
        total = len(entities)
        if total > limit:
            least = np.partition(best[entities], -limit)[-limit]
            entities = entities[best[entities] >= least]
        entities = entities[np.argsort(-best[entities], kind="stable")[:limit]]
        return Matches(entities.astype(np.int32), keys[entities], total)

    def spell(self, keys: Counts) -> Iterator[str]:
        terms = self.snapshot.terms
        for first, second in zip((keys >> 32).tolist(), (keys & 0xFFFFFFFF).tolist(), strict=True):
            text = plain_name(terms[first])
            if second == _UNCAMELLED:
                text = _HUMP.sub(" ", text)
            elif second >= _FAMILY:
                text = f"{text} {plain_name(terms[second - _FAMILY])}"
            yield text[:_MAX_NAME_CHARACTERS]

    def _collect(self) -> tuple[Ids, Counts, Mask]:
        """For each name: its entity, its key, and whether it is a main one. Keys ascend."""
        naming = self.naming
        main, given, family = map(self._texts, ([*naming.names, *naming.others], naming.given, naming.family))
        other = self._texts([*naming.aliases, *naming.hidden, *naming.given, *naming.family])
        people, full_names = _full_names(given, family)
        terms = self.snapshot.terms
        resources = np.flatnonzero((self.facts > 0) & ~self.snapshot.is_literal).tolist()
        own = np.array([number for number in resources if not is_blank(terms[number])], np.int32)
        labelled = np.zeros(len(terms), bool)
        labelled[main.subjects] = labelled[people] = True
        humped = np.array(
            [n for n in own.tolist() if not terms[n].islower() and _HUMP.search(terms[n].rpartition("/")[2])],
            np.int32,
        )
        parts = [
            (main.subjects, pair_keys(main.objects, _PLAIN), np.ones(len(main), bool)),
            (people, full_names, np.ones(len(people), bool)),
            (other.subjects, pair_keys(other.objects, _PLAIN), np.zeros(len(other), bool)),
            (own, pair_keys(own, _PLAIN), ~labelled[own]),
            (humped, pair_keys(humped, _UNCAMELLED), ~labelled[humped]),
        ]
        owners, keys, is_main = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(keys, kind="stable")
        return owners[order], keys[order], is_main[order]

    def _texts(self, predicates: list[str]) -> Relation:
        """The facts of these predicates whose objects are literals."""
        relations = [Relation.of(), *map(self.snapshot.relation, predicates)]
        keys = np.concatenate([each.keys[self.snapshot.is_literal[each.objects]] for each in relations])
        return Relation.from_keys(distinct(keys))


def _full_names(given: Relation, family: Relation) -> tuple[Ids, Counts]:
    """The entity and the key of each pair of a given and a family name."""
    starts = np.searchsorted(family.subjects, given.subjects)
    counts = np.searchsorted(family.subjects, given.subjects, "right") - starts
    firsts, offsets = np.nonzero(np.arange(_MAX_PARTS) < counts[:, None])
    lasts = family.objects[starts[firsts] + offsets]
    return given.subjects[firsts], pair_keys(given.objects[firsts], lasts + _FAMILY)
