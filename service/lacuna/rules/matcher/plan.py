"""How to match a rule: an order in which to bind its arguments, and what to test at each.

A plan depends only on a rule's *shape*, without its predicates and constants, so many rules share one.
"""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lacuna.kb.relation import Counts
from lacuna_cypher import Argument, Rule

LINKED, HAS_ANY, UNLINKED, HAS_NONE, DIFFERS = range(5)
"""The kinds of test: an atom to an earlier argument or to a later one; their negations; an inequality."""

Pair = tuple[int, int]


class Shape(NamedTuple):
    """A rule with its arguments numbered in order of appearance."""

    head: Pair
    body: tuple[Pair, ...]
    negated: tuple[Pair, ...]
    inequalities: tuple[Pair, ...]
    constants: tuple[int, ...]


class Plan(NamedTuple):
    """Arguments are bound one to a *level*. The first `num_fixed` are given."""

    num_fixed: int
    anchor: int
    """The level of the head's end that is bound first. Its pairs come out together."""
    output: int
    """The level of the other end."""
    backwards: bool
    """Whether the anchor is the object."""
    every_proof: bool
    """Whether to give all bindings of all levels, and not each distinct pair once."""
    test_starts: Counts
    tests: Counts
    """Rows of kind, atom, 1 if the step to this level is the atom's way back, and the other end's level."""
    context: Counts
    """The last earlier level that still matters after each one, so that a value met twice under it can be
    passed over. -1 where none can be met twice."""


def shape_of(rule: Rule) -> tuple[Shape, list[Argument]]:
    """The shape, and the argument that each number stands for."""
    ends = [end for part in (*rule.atoms, *rule.inequalities) for end in part[-2:]]
    # A tuple is hashed several times as fast as a variable.
    keys = [end if isinstance(end, str) else (end.name,) for end in ends]
    shape = _shape(tuple(map(keys.index, keys)), len(rule.body), len(rule.negated))
    arguments = list(dict(zip(keys, ends, strict=True)).values())
    if constants := [n for n, argument in enumerate(arguments) if isinstance(argument, str)]:
        shape = shape._replace(constants=tuple(constants))
    return shape, arguments


@lru_cache(4096)
def _shape(first_uses: tuple[int, ...], num_positive: int, num_negated: int) -> Shape:
    numbers = list(map(sorted(set(first_uses)).index, first_uses))
    head, *rest = zip(numbers[::2], numbers[1::2], strict=True)
    pairs, num_atoms = tuple(rest), num_positive + num_negated
    return Shape(head, pairs[:num_positive], pairs[num_positive:num_atoms], pairs[num_atoms:], ())


@lru_cache(4096)
def plan_for(
    shape: Shape, given: tuple[int, ...] = (), *, every_proof: bool = False
) -> tuple[Plan, list[int]]:
    """A plan for when the `given` head variables are known, and the argument of each of its levels."""
    order = list(dict.fromkeys([*shape.constants, *given]))
    num_fixed = len(order)
    anchor, output = sorted(shape.head, key=lambda end: order.index(end) if end in order else num_fixed)
    order += [anchor] if anchor not in order else []
    while unbound := {argument for atom in shape.body for argument in atom} - set(order):
        order.append(_next_variable(shape, unbound, output))

    level = {argument: number for number, argument in enumerate(order)}
    tests = _tests(shape, level)
    ends = level[anchor], level[output]
    context = [-1 if every_proof else _context(number, tests, ends) for number in range(len(order))]
    plan = Plan(
        num_fixed,
        *ends,
        backwards=anchor != shape.head[0],
        every_proof=every_proof,
        test_starts=np.cumsum([0, *map(len, tests)], dtype=np.int64),
        tests=np.array([test for group in tests for test in group], np.int64).reshape(-1, 4),
        context=np.array([-1] * num_fixed + context[num_fixed:], np.int64),
    )
    return plan, order


def _next_variable(shape: Shape, unbound: Collection[int], output: int) -> int:
    """One that is linked to what is bound, and of those the nearest to the output."""
    links = [*shape.body, *((y, x) for x, y in shape.body)]
    distance = {output: 0} if output in unbound else {}
    for steps in range(len(unbound)):
        reached = {y for x, y in links if distance.get(x) == steps and y in unbound}
        distance = dict.fromkeys(reached, steps + 1) | distance
    linked = {y for x, y in links if x not in unbound}
    return min(
        unbound, key=lambda variable: (variable not in linked, distance.get(variable, len(links)), variable)
    )


def _tests(shape: Shape, level: dict[int, int]) -> list[list[tuple[int, int, int, int]]]:
    """Each condition is tested at the level of its later argument."""
    tests: list[list[tuple[int, int, int, int]]] = [[] for _ in level]
    for atom, (subject, object_) in enumerate(shape.body + shape.negated):
        negated = atom >= len(shape.body)
        if subject not in level or object_ not in level:  # That end stands for anything.
            backwards = subject not in level
            tests[level[object_ if backwards else subject]].append((HAS_NONE, atom, backwards, 0))
            continue
        early, late = sorted((level[subject], level[object_]))
        backwards = early != level[subject]
        tests[late].append((UNLINKED if negated else LINKED, atom, backwards, early))
        if not negated:
            tests[early].append((HAS_ANY, atom, backwards, 0))
    for left, right in shape.inequalities:
        early, late = sorted((level[left], level[right]))
        tests[late].append((DIFFERS, 0, 0, early))
    for number, group in enumerate(tests):
        # HAS_ANY only supplies candidates, which a link to an earlier level does better.
        if any(kind == LINKED and other < number for kind, _, _, other in group):
            group[:] = [test for test in group if test[0] != HAS_ANY]
    return tests


def _context(level: int, tests: list[list[tuple[int, int, int, int]]], ends: Pair) -> int:
    later = [other for group in tests[level + 1 :] for *_, other in group]
    last = max((other for other in (*ends, *later) if other < level), default=-1)
    return last if last < level - 1 else -1
