"""Chooses the order in which a rule's atoms are joined, from its constants and its predicates' sizes."""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import NamedTuple

from lacuna_cypher.rule import Argument, Atom, Inequality, Variable, variables_of


class Negation(NamedTuple):
    atom: Atom
    arguments: tuple[Argument, ...]
    """The variables that must be bound before it is tested."""


Condition = Atom | Inequality | Negation


def choose_anchor(
    body: Sequence[Atom], outputs: Sequence[Variable], facts: Mapping[str, int]
) -> tuple[Variable, list[Atom]]:
    """The head variable to work through term by term, and a chain of atoms that finds its candidates.

    The chain starts at the most selective atom that has one, and is as short as can be.
    """
    starts = sorted(body, key=lambda atom: (_size(atom, facts), not set(atom.arguments) & set(outputs)))
    for start in starts:
        paths = {variable: [start] for variable in variables_of([start])}
        reached = list(paths)
        for variable in reached:
            if variable in outputs:
                return variable, paths[variable]
            for atom in starts:
                new = [other for other in variables_of([atom]) if other not in paths]
                if variable in atom.arguments and new:
                    paths[new[0]] = [*paths[variable], atom]
                    reached += new
    raise ValueError("No head variable occurs in the body")


def next_atom(
    conditions: Sequence[Condition],
    bound: set[Variable],
    outputs: Sequence[Variable],
    facts: Mapping[str, int],
) -> Atom:
    """The atom to match next: one that goes on from a bound variable, straight to an output if it can."""

    def cost(atom: Atom) -> tuple[bool, bool, bool, float]:
        free = set(variables_of([atom])) - bound
        is_attached = not bound.isdisjoint(atom.arguments)
        return not free, not is_attached, is_attached and free.isdisjoint(outputs), _size(atom, facts)

    return min((condition for condition in conditions if isinstance(condition, Atom)), key=cost)


def split_groups(conditions: Sequence[Condition], bound: set[Variable]) -> list[list[Condition]]:
    """Split conditions into groups that share no unbound variable, and so can be checked apart."""
    groups: list[list[Condition]] = []
    for condition in conditions:
        free = set(variables_of([condition])) - bound
        linked = [group for group in groups if not free.isdisjoint(variables_of(group))]
        groups = [group for group in groups if group not in linked]
        groups.append([*(each for group in linked for each in group), condition])
    return groups


def _size(atom: Atom, facts: Mapping[str, int]) -> float:
    """A guess at the atom's matches. A constant or a repeated variable leaves few of the facts."""
    return facts[atom.predicate] if len(variables_of([atom])) == 2 else sqrt(facts[atom.predicate])
