"""Which rules are the same rule, and which are no better than a shorter one.

Rules are compared by 64-bit fingerprints, so that millions of them take a few array operations.
"""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from lacuna.kb.relation import Counts, Mask
from lacuna.rules.mining.found import MAX_ATOMS, NONE, PCA_SIZE, SUPPORT, A, B, C, D, atoms_of, rename, swap

Prints = NDArray[np.uint64]

_BODY = tuple(range(1, MAX_ATOMS))
_PARTS = [part for length in range(1, len(_BODY)) for part in combinations(_BODY, length)]
_CHUNK_ROWS = 50_000


def fingerprints(rows: Counts, symmetric: Mask) -> Prints:
    """Equal for rules that differ only in the body's order, in names, or by turning symmetric atoms."""
    prints = [_print_of(_spellings(atoms, symmetric), _BODY) for _, atoms in _chunks(rows)]
    return np.concatenate([np.empty(0, np.uint64), *prints])


def repeats_an_atom(rows: Counts, symmetric: Mask) -> Mask:
    """Whether an atom, the head included, occurs twice."""
    repeats = np.zeros(len(rows), bool)
    for chunk, atoms in _chunks(rows):
        prints = _atom_prints(atoms, symmetric)
        for one, other in combinations(range(MAX_ATOMS), 2):
            repeats[chunk] |= (prints[:, one] == prints[:, other]) & (atoms[:, one, 0] != NONE)
    return repeats


def no_better(rows: Counts, prints: Prints, symmetric: Mask, price: float) -> Mask:
    """Whether a simpler one of these distinct rules has at least the same PCA confidence.

    It is simpler if it has only a part of the body, or a variable in place of the head's constant. A rule
    that is left once inner variables equal others, as in a walk there and back, also needs as much support.
    A rule with a constant counts as less confident by `price`, when it is compared with one that has none.
    """
    confidences, order = rows[:, SUPPORT] / rows[:, PCA_SIZE], np.argsort(prints)
    known, beaten = prints[order], np.zeros(len(rows), bool)
    if price:
        confidences -= price * (atoms_of(rows)[:, :, 1:] >= 0).any(axis=(1, 2))

    def compare(some: Counts, form: Counts, parts: list[tuple[int, ...]], min_supports: Counts | int) -> None:
        spellings = _spellings(form, symmetric)
        for part in parts:
            wanted = _print_of(spellings, part)
            others = order[np.searchsorted(known, wanted).clip(max=len(known) - 1)]
            as_good = (confidences[others] >= confidences[some]) & (rows[others, SUPPORT] >= min_supports)
            beaten[some] |= (prints[others] == wanted) & (others != some) & as_good

    for chunk, atoms in _chunks(rows):
        some = chunk.start + np.arange(len(atoms))
        compare(some, atoms, _PARTS, 0)
        if (atoms[:, 0, 1:] >= 0).any():
            compare(some, _without_head_constant(atoms), [*_PARTS, _BODY], 0)
        if (longest := (atoms[:, -1, 0] != NONE) & ~beaten[chunk]).any():
            for c, d in product((A, B, C), (A, B, C, D)):
                folded = rename(rename(atoms[longest], C, c), D, d)
                compare(some[longest], folded, _PARTS, rows[some[longest], SUPPORT])
    return beaten


def _chunks(rows: Counts) -> Iterator[tuple[slice, Counts]]:
    for start in range(0, len(rows), _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        yield chunk, atoms_of(rows[chunk])


def _without_head_constant(atoms: Counts) -> Counts:
    general = atoms.copy()
    for end, variable in ((1, A), (2, B)):
        general[:, :, 1:] = rename(general[:, :, 1:], atoms[:, :1, end : end + 1], variable)
    return general


def _spellings(atoms: Counts, symmetric: Mask) -> list[Prints]:
    """The prints of the atoms under each naming of the variables that leaves the rule the same."""
    forms = [atoms]  # No predicate id is the number of a variable, so whole atoms can be renamed.
    if (atoms == D).any():
        forms.append(swap(atoms, C, D))
    if (turns := symmetric[atoms[:, :1, :1]]).any():
        forms += [np.where(turns, swap(form, A, B), form) for form in forms]
    return [_atom_prints(form, symmetric) for form in forms]


def _atom_prints(atoms: Counts, symmetric: Mask) -> Prints:
    """0 for an atom that is not used."""
    predicates, subjects, objects = np.moveaxis(atoms, 2, 0)
    turned = symmetric[predicates.clip(0)] & (subjects > objects)
    ends = np.where(turned, objects, subjects) << 32 ^ np.where(turned, subjects, objects) & 0xFFFFFFFF
    return np.where(
        predicates == NONE, np.uint64(0), _mix(_mix(ends.view(np.uint64)) + predicates.astype(np.uint64))
    )


def _print_of(spellings: list[Prints], body: tuple[int, ...]) -> Prints:
    sums = [sum((prints[:, atom] for atom in body), _mix(prints[:, 0])) for prints in spellings]
    least: Prints = np.minimum.reduce(sums)
    return least


def _mix(values: Prints) -> Prints:
    """The SplitMix64 function, in which every bit of the result depends on every bit of the value."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values = (values ^ values >> np.uint64(shift)) * np.uint64(factor)
    return values ^ values >> np.uint64(31)
