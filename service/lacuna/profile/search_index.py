"""An index from word prefixes to texts.

Texts are keyed by term ids, and an id never changes its term. So no write makes the index wrong: texts that
it lacks go in a second, small one, and the two are only rebuilt as one when that has grown.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lacuna.kb.cache import Cache
from lacuna.kb.catalog import Catalog
from lacuna.kb.relation import Counts, Ids, among
from lacuna.profile.search_words import END, all_words

Grades = NDArray[np.int8]
NO_MATCH, PREFIXES, START, WORDS, WHOLE = range(5)
"""Grades: each word starts one of the text's; the text starts so; all are whole words; they are the text."""

_MAX_ADDED_SHARE = 0.02
_KEY = "search index 1"


class Index(NamedTuple):
    keys: Counts
    """Ascending. A text's row is the position of its key."""
    lengths: Ids
    """The words in each text."""
    letters: NDArray[np.uint8]
    """The distinct words in ascending order, as UTF-8."""
    word_starts: Counts
    """Where each word starts in `letters`, and where the last ends."""
    use_starts: Counts
    """The same for `rows` and `places`, which list the uses of each word."""
    rows: Ids
    places: Ids

    @classmethod
    def of(cls, keys: Counts, texts: Iterable[str]) -> "Index":
        words = all_words(texts)
        vocabulary = sorted({END, *words})
        numbers = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
        used = np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))
        ends = np.flatnonzero(used == numbers[END])
        lengths = np.diff(ends, prepend=-1) - 1
        rows = np.repeat(np.arange(len(keys), dtype=np.int32), lengths + 1)
        places = (np.arange(len(used)) - (ends - lengths)[rows]).astype(np.int32)
        order = np.argsort(used, kind="stable")[len(keys) :]  # END sorts first.
        encoded = [word.encode() for word in vocabulary]
        return cls(
            keys,
            lengths.astype(np.int32),
            np.frombuffer(b"".join(encoded), np.uint8),
            np.cumsum([0, *map(len, encoded)]),
            np.searchsorted(used[order], np.arange(len(vocabulary) + 1)),
            rows[order],
            places[order],
        )

    def grade(self, words: Sequence[str]) -> Grades:
        """How well each text matches the words. None matches if there are none."""
        begun, whole, in_place = np.full((3, len(self.keys)), bool(words))
        for place, word in enumerate(words):
            start, stop, last = (self._first_use(word.encode() + end) for end in (b"", b"\0", b"\xff"))
            rows = self.rows[start:last]
            for mask, found in (
                (begun, rows),
                (whole, self.rows[start:stop]),
                (in_place, rows[self.places[start:last] == place]),
            ):
                has = np.zeros(len(self.keys), bool)
                has[found] = True
                mask &= has
        grades: Grades = begun.astype(np.int8)
        grades[in_place] = START
        grades[whole] = WORDS
        grades[whole & in_place & (self.lengths == len(words))] = WHOLE
        return grades

    def _first_use(self, word: bytes) -> int:
        """The position in `rows` of the first word that is not below this one."""
        starts = self.word_starts
        found = bisect_left(
            range(len(starts) - 1), word, key=lambda n: self.letters[starts[n] : starts[n + 1]].tobytes()
        )
        return int(self.use_starts[found])


def indexes_for(
    keys: Counts, spell: Callable[[Counts], Iterable[str]], cache: Cache, catalog: Catalog
) -> list[Index]:
    """Indexes that between them hold each of these ascending keys once. `spell` gives the texts of keys."""
    if (stored := _load(cache, catalog)) is not None:
        build, index = stored
        added = keys[~among(keys, index.keys)]
        if len(added) <= _MAX_ADDED_SHARE * len(keys):
            _vouch(cache, catalog, build)
            return [index, Index.of(added, spell(added))]
    index, build = Index.of(keys, spell(keys)), np.array([catalog.change])
    cache.put(_KEY, catalog.id, [build, *index])
    _vouch(cache, catalog, build)
    return [index]


def _load(cache: Cache, catalog: Catalog) -> tuple[NDArray[Any], Index] | None:
    """The stored index, unless it comes from another history of the KB, in which ids mean other terms."""
    if not (arrays := cache.get(_KEY, catalog.id)):
        return None
    build, *fields = arrays
    seen = cache.get(f"{_KEY} seen", str(build.item()))
    return (build, Index(*fields)) if seen and seen[0].item() in (catalog.change, *catalog.earlier) else None


def _vouch(cache: Cache, catalog: Catalog, build: NDArray[Any]) -> None:
    """Note that the index holds at this change too, since a catalog only knows its recent history."""
    cache.put(f"{_KEY} seen", str(build.item()), [np.array([catalog.change])])
