"""A rule as it was written, before its names are looked up in the KB."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from lacuna.errors import InputError, LimitError
from lacuna_cypher import Argument, Variable


class Passage(NamedTuple):
    """The text of one rule, and where it came from."""

    text: str
    """The whole line of a file, or the whole text of a request's rule."""
    start: int
    end: int
    """The rule is `text[start:end]`. Measures may stand around it."""
    field: str | None = None
    source: str | None = None
    line: int | None = None

    def error(self, reason: str, at: int) -> InputError:
        """An error that points at an offset into `text`."""
        line_start = self.text.rfind("\n", 0, at) + 1
        return InputError(
            reason,
            field=self.field,
            source=self.source,
            line=self.line or (self.text.count("\n", 0, at) + 1 if "\n" in self.text else None),
            column=at - line_start + 1,
            excerpt=self.text[line_start:].partition("\n")[0].rstrip("\r"),
        )

    def too_long(self, max_atoms: int) -> LimitError:
        """The error for a rule with more than `max_atoms` atoms."""
        reason = f"The rule has more than {max_atoms} atoms, head included, or too many inequalities."
        error = LimitError(reason, setting="max_rule_atoms", field=self.field)
        error.source, error.line = self.source, self.line
        return error


class Word(NamedTuple):
    """A predicate or an argument."""

    text: str
    start: int
    meanings: tuple[Argument, ...]
    """One variable, or the canonical terms that the text may stand for, likeliest first."""

    @property
    def is_variable(self) -> bool:
        return isinstance(self.meanings[0], Variable)


class Part(NamedTuple):
    """The head, or one condition of the body. An inequality has no predicate."""

    kind: Literal["atom", "negation", "inequality"]
    predicate: Word | None
    left: Word
    right: Word


Reading = tuple[Part, ...]
"""One way to cut the head or the body into words."""


@dataclass(frozen=True)
class Draft:
    passage: Passage
    heads: list[Reading]
    bodies: list[Reading]
    """Miners quote nothing, so their text may have several readings. The plainest comes first."""
    all_different: bool = False
    """Whether the rule is meant under object identity."""
    keep_names: bool = True
    """Whether its variables' names suit the printed form."""
