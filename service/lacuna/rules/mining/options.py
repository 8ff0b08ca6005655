"""What a user may ask of the miner, and the thresholds that follow from it."""

from typing import Literal

from pydantic import Field

from lacuna.model import Model, Term

MAX_ROWS = 2_000_000
"""How many rules may be held before they are filtered, unless `max_rules` is more."""

Cause = Literal[
    "min_head_size",
    "min_support",
    "min_head_coverage",
    "min_cwa",
    "min_pca",
    "no_better",
    "circular",
    "max_rules",
]
"""Why a candidate rule is left out."""


class Thresholds(Model):
    """A rule is kept when it reaches all of them."""

    min_head_size: int
    min_support: int
    min_head_coverage: float
    min_cwa: float
    min_pca: float


class MiningOptions(Model):
    max_atoms: int = Field(default=3, ge=2, le=4)
    """The atoms of a rule, its head included."""
    constants: bool = False
    """Also find rules that name an entity, a class or a value. These have at most three atoms."""
    all: bool = False
    """Mine every predicate as it is recorded, keep rules that add nothing, and use AMIE's thresholds."""
    heads: list[Term] = Field(default=[], max_length=10_000)
    """Only rules for these predicates."""
    min_head_size: int | None = Field(default=None, ge=1, le=10**12)
    """The facts of the head predicate. By default 1; with `all` 100, unless `min_support` is given."""
    min_support: int | None = Field(default=None, ge=1, le=10**12)
    """The facts that a rule predicts. By default from 3 to 25, by the size of the KB; with `all` 1."""
    min_head_coverage: float | None = Field(default=None, ge=0, le=1)
    """The share of the head predicate's facts that a rule predicts. By default 0.01."""
    min_cwa: float | None = Field(default=None, ge=0, le=1)
    """The share of a rule's predictions that are facts. By default 0.1."""
    min_pca: float | None = Field(default=None, ge=0, le=1)
    """The same share, among predictions for terms that have a fact of the head predicate. By default 0.1."""
    max_rules: int = Field(default=100_000, ge=1, le=10_000_000)
    """If there are more rules, the best are kept."""
    max_seconds: float | None = Field(default=None, gt=0)
    """Stop searching after this time, and keep the rules found so far."""
    threads: int | None = Field(default=None, ge=1, le=256)
    """By default one for each core. The result does not depend on it."""

    def thresholds(self, num_facts: int) -> Thresholds:
        """Those that were given, and defaults for the rest."""
        defaults = {"min_head_coverage": 0.01, "min_cwa": 0.1, "min_pca": 0.1}
        if self.all:
            defaults |= {"min_head_size": 1 if self.min_support else 100, "min_support": 1}
        else:  # The more facts there are, the more often a few of them agree by chance.
            defaults |= {"min_head_size": 1, "min_support": min(max(round(num_facts ** (1 / 3) / 4), 3), 25)}
        return Thresholds(**defaults | self.model_dump(include=set(defaults), exclude_none=True))
