"""Horn rules over binary predicates, with inequality and safe negation."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, count
from string import ascii_lowercase
from typing import NamedTuple, Protocol


@dataclass(frozen=True, slots=True)
class Variable:
    name: str

    def __str__(self) -> str:
        return f"?{self.name}"


Argument = Variable | str
"""A variable, or a constant as its canonical term."""


class HasArguments(Protocol):
    @property
    def arguments(self) -> tuple[Argument, ...]: ...


class Atom(NamedTuple):
    predicate: str
    subject: Argument
    object: Argument

    @property
    def arguments(self) -> tuple[Argument, Argument]:
        return self.subject, self.object


class Inequality(NamedTuple):
    left: Argument
    right: Argument

    @property
    def arguments(self) -> tuple[Argument, Argument]:
        return self.left, self.right


@dataclass(frozen=True)
class Rule:
    """Predicts `head` wherever all of `body` and `inequalities` hold, and none of `negated` does.

    Two variables may bind one term. A variable that occurs in one negated atom and nowhere else means
    "anything": `not child(?a, ?_)` holds when `?a` has no child.
    """

    head: Atom
    body: tuple[Atom, ...]
    negated: tuple[Atom, ...] = ()
    inequalities: tuple[Inequality, ...] = ()

    @property
    def atoms(self) -> tuple[Atom, ...]:
        return self.head, *self.body, *self.negated

    @property
    def predicates(self) -> tuple[str, ...]:
        """The distinct predicates that the body reads, negated ones included."""
        return tuple(dict.fromkeys(atom.predicate for atom in self.body + self.negated))

    @property
    def constants(self) -> tuple[str, ...]:
        arguments = arguments_of((*self.atoms, *self.inequalities))
        return tuple(argument for argument in arguments if isinstance(argument, str))

    def map(self, argument: Callable[[Argument], Argument]) -> "Rule":
        """The rule with every argument replaced, in reading order."""

        def atom(old: Atom) -> Atom:
            return Atom(old.predicate, argument(old.subject), argument(old.object))

        return Rule(
            atom(self.head),
            tuple(map(atom, self.body)),
            tuple(map(atom, self.negated)),
            tuple(Inequality(argument(left), argument(right)) for left, right in self.inequalities),
        )

    def canonical(self) -> "Rule":
        """The rule with its variables named `?a`, `?b`, `?c`... in order of appearance.

        `?a` is kept for the head's subject and `?b` for its object. Rules that differ only in the names of
        their variables have equal canonical forms.
        """
        names: dict[Argument, Argument] = {}
        for end, name in zip(self.head.arguments, "ab", strict=True):
            if isinstance(end, Variable):
                names.setdefault(end, Variable(name))
        others = (v for v in variables_of((*self.atoms, *self.inequalities)) if v not in names)
        names.update(zip(others, _inner_variables(), strict=False))
        return self.map(lambda argument: names.get(argument, argument))

    def all_different(self) -> "Rule":
        """The rule under object identity: no two terms of its head and positive body are the same."""
        terms = arguments_of((self.head, *self.body))
        pairs = (
            Inequality(left, right) if isinstance(left, Variable) else Inequality(right, left)
            for left, right in combinations(terms, 2)
            if isinstance(left, Variable) or isinstance(right, Variable)
        )
        return replace(self, inequalities=tuple(dict.fromkeys((*pairs, *self.inequalities))))


def arguments_of(parts: Iterable[HasArguments]) -> tuple[Argument, ...]:
    """The distinct arguments, in order of appearance."""
    return tuple(dict.fromkeys(argument for part in parts for argument in part.arguments))


def variables_of(parts: Iterable[HasArguments]) -> tuple[Variable, ...]:
    """The distinct variables, in order of appearance."""
    return tuple(argument for argument in arguments_of(parts) if isinstance(argument, Variable))


def _inner_variables() -> Iterator[Variable]:
    yield from map(Variable, ascii_lowercase[2:])
    yield from (Variable(f"v{number}") for number in count(1))
