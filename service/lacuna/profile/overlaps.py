"""Twins that the data shows: predicates that record the same pairs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lacuna.kb.catalog import Predicate
from lacuna.kb.relation import Counts, Ids, Mask, Relation, pair_keys
from lacuna.profile.profile import Link
from lacuna.profile.shares import share_interval
from lacuna.profile.usage import NEARLY_ALL, tally
from lacuna.profile.vocabularies import words

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SURE = 0.8
"""What a share must exceed with 95% confidence. It takes 16 facts of 16."""
_MIN_SHARE = 0.05
_MIN_SHARED = 3
_MIN_OFTEN = 16
_MAX_CROWD = 64
"""A pair that more predicates record, such as a row and "true" in a wide table, is no evidence."""


class _Overlaps(NamedTuple):
    """An entry for each two predicates and each direction in which they share pairs."""

    first: Ids
    second: Ids
    inverse: Mask
    shared: Counts


def observed_links(relations: Mapping[Predicate, Relation]) -> list[Link]:
    """The twins among these predicates, and the suggestions.

    Where facts are sparsely recorded, twins share few pairs. They still agree wherever both have a value.
    But so do `wife` and `spouse`, so that alone is only a suggestion, unless the two are one predicate.
    """
    predicates = sorted(relations)
    if not predicates:
        return []
    subjects = np.concatenate([relations[p].subjects for p in predicates])
    objects = np.concatenate([relations[p].objects for p in predicates])
    owners = np.repeat(np.arange(len(predicates), dtype=np.int32), [len(relations[p]) for p in predicates])
    kept = subjects != objects  # Such a fact is its own inverse, whatever the predicate.
    subjects, objects, owners = subjects[kept], objects[kept], owners[kept]
    sizes = np.bincount(owners, minlength=len(predicates))
    found = _overlaps(subjects, objects, owners, sizes)
    if not len(found.shared):
        return []

    # A row for the subjects of each predicate, and then one for the objects of each.
    shape = 2 * len(predicates), int(max(subjects.max(), objects.max())) + 1
    ends = tally(
        np.concatenate([owners, owners + len(predicates)]), np.concatenate([subjects, objects]), shape
    )
    # Two flags that are mostly "false" agree by chance.
    varied = (ends.power(2).sum(axis=1).reshape(2, -1) < 0.3 * sizes.astype(float) ** 2).all(axis=0)
    larger, comparable = np.maximum(sizes[found.first], sizes[found.second]), _comparable(found, ends)
    telling = varied[found.first] & varied[found.second]
    always, agree = (telling & _nearly_all(found.shared, total) for total in (larger, comparable))
    often = (
        telling
        & found.inverse
        & (found.shared >= _MIN_OFTEN)
        & (share_interval(found.shared, larger)[0] > 0.5)
    )
    mirrors = set(mirrored(predicates))

    links = []
    for i, (a, b, inverse, shared) in enumerate(zip(*(column.tolist() for column in found), strict=True)):
        first, second = predicates[a], predicates[b]
        both = f"{shared:,} of {larger[i]:,} facts are recorded {'both ways' if inverse else 'by both'}"
        if always[i] and alike_in_size(first.facts, second.facts):
            used, text = True, f"{both}."
        elif inverse and (first.id, second.id) in mirrors:
            used, text = True, f"Their names mirror each other, and {both}."
        elif agree[i] and (inverse or shared < NEARLY_ALL * min(sizes[a], sizes[b])):  # Else a subproperty.
            used = a == b
            text = f"Only {both}, but that is {shared / comparable[i]:.0%} of those that can be compared."
        elif often[i]:
            used, text = False, f"{both}."
        else:
            continue
        links.append(Link(first.id, second.id, inverse, "data", text, "used" if used else "suggested"))
    return links


def alike_in_size(first: int | Counts, second: int | Counts) -> Mask:
    """Whether predicates with these numbers of facts can nearly always be found together."""
    return np.asarray(np.minimum(first, second) >= NEARLY_ALL * np.maximum(first, second))


def mirrored(predicates: Iterable[Predicate]) -> Iterator[tuple[int, int]]:
    """The ids, ascending, of predicates named like `hasPart` and `partOf`, or `cites` and `citedBy`."""
    stems: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for predicate in predicates:
        name = [word for word in words(predicate.term) if word not in ("has", "is", "was")]
        turned = len(name) > 1 and name[-1] in ("of", "by")
        stem = " ".join(name[:-1] if turned else name)
        stems[stem.removesuffix("s").removesuffix("ed").removesuffix("e")][turned].append(predicate.id)
    for plain, reverse in stems.values():
        yield from ((min(a, b), max(a, b)) for a in plain for b in reverse)


def _overlaps(subjects: Ids, objects: Ids, owners: Ids, sizes: Counts) -> _Overlaps:
    """Those that are large enough to look at."""
    from scipy.sparse import triu

    keys = pair_keys(np.minimum(subjects, objects), np.maximum(subjects, objects))
    _, pairs, crowds = np.unique(keys, return_inverse=True, return_counts=True)
    kept = (crowds[pairs] > 1) & (crowds[pairs] <= _MAX_CROWD)
    up, down = (
        tally(pairs[side].astype(np.int32), owners[side], (len(crowds), len(sizes)))
        for side in (kept & (subjects < objects), kept & (subjects > objects))
    )
    across = up.T @ down
    equal, inverse = triu(up.T @ up + down.T @ down, 1, "coo"), triu(across + across.T, 0, "coo")
    first, second, shared = np.hstack([[part.row, part.col, part.data] for part in (equal, inverse)])
    large = shared >= np.maximum(_MIN_SHARE * np.maximum(sizes[first], sizes[second]), _MIN_SHARED)
    return _Overlaps(first[large], second[large], (np.arange(len(shared)) >= equal.nnz)[large], shared[large])


def _comparable(found: _Overlaps, ends: "csr_array") -> Counts:
    """The facts of one predicate whose subject, or else object, has a value under the other as well.

    It is the larger count of the two predicates, on the side where that is smaller.
    """
    half, counts = ends.shape[0] // 2, []
    for side in (False, True):
        first, second = ends[found.first + half * side], ends[found.second + half * (found.inverse != side)]
        counts.append(np.maximum((first * (second > 0)).sum(axis=1), (second * (first > 0)).sum(axis=1)))
    return np.asarray(np.minimum(*counts), np.int64)


def _nearly_all(some: Counts, total: NDArray[np.integer]) -> Mask:
    return (some >= NEARLY_ALL * total) & (share_interval(some, total)[0] > _SURE)
