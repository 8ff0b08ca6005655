"""Circular support from the sizes of a few lists, which spares reading a hub's facts for each rule.

It is for rules of three atoms with two constants. These have one of two shapes, with atoms in any direction:

    r(a, b) <= p(a, X), q(b, Y)        r(a, X) <= p(a, c), q(c, Y)

A body atom is the head fact only where a variable stands for one of the constants, its *anchor*.
"""

from lacuna.compiled import compiled_in_place, inlined
from lacuna.kb.relation import Counts, Mask
from lacuna.rules.matcher.index import Index, holds, neighbours
from lacuna.rules.mining.found import A, B

UNKNOWN = -1


@compiled_in_place
def count_by_anchors(index: Index, rules: Counts, supports: Counts, symmetric: Mask, found: Counts) -> None:
    """Each count is exact, or too low but over half of the support, or `UNKNOWN`."""
    for number in range(len(rules)):
        atoms = rules[number]
        if _constant(atoms, 0) < 0:
            found[number] = _of_two_conditions(index, atoms, symmetric[atoms[0, 0]])
        else:
            found[number] = _of_a_path(index, atoms, symmetric[atoms[0, 0]], supports[number])


@inlined
def _of_two_conditions(index: Index, atoms: Counts, symmetric: bool) -> int:
    """Each fact has one proof. With `r(a, X)` in the body, all facts `r(a, X)` are circular or none is."""
    total = 0
    for atom in range(1, 3):
        if atoms[atom, 0] == atoms[0, 0]:
            anchor = _constant(atoms, atom)
            low, high = _members(index, atoms, atom)
            first, last = _members(index, atoms, 3 - atom)
            if symmetric or atoms[atom, 1] == A or atoms[atom, 2] == B:
                if holds(index, first, last, anchor):
                    total += high - low - (total > 0)  # The two atoms share the fact between their anchors.
            elif holds(index, low, high, anchor):
                return UNKNOWN
    return total


@inlined
def _of_a_path(index: Index, atoms: Counts, symmetric: bool, support: int) -> int:
    condition = 1 + (_constant(atoms, 1) < 0)
    link, anchor, back = 3 - condition, _constant(atoms, 0), atoms[0, 2] >= 0
    low, high = _members(index, atoms, condition)
    if not holds(index, low, high, anchor):
        return UNKNOWN if anchor == _constant(atoms, condition) else 0
    if atoms[link, 0] != atoms[0, 0] or not (symmetric or atoms[link, 2 - back] == atoms[0, 2 - back]):
        return UNKNOWN
    first, last = _members(index, atoms, 0)
    left = last - first
    # Each fact of another value of `c` can give at most one of the anchor's facts a proof of its own.
    for position in range(low, high):
        if index.terms[position] != anchor:
            first, last = neighbours(index, index.terms[position], 2 * atoms[0, 0] + back)
            left -= last - first
        if 2 * left <= support:
            return UNKNOWN
    return left


@inlined
def _constant(atoms: Counts, atom: int) -> int:
    """Negative if the atom has none."""
    constant: int = max(atoms[atom, 1], atoms[atom, 2])
    return constant


@inlined
def _members(index: Index, atoms: Counts, atom: int) -> tuple[int, int]:
    """The range of the terms for which an atom with a constant holds."""
    return neighbours(index, _constant(atoms, atom), 2 * atoms[atom, 0] + (atoms[atom, 2] >= 0))
