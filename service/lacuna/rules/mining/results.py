"""What the miner gives back."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from lacuna.model import Model
from lacuna.rules.mining.options import Cause, Thresholds
from lacuna_cypher import Rule


class MinedRule(NamedTuple):
    """Without the option `all`, twins are counted together with the predicate that stands for them."""

    rule: Rule
    """In its canonical form."""
    support: int
    body_size: int
    pca_body_size: int
    pca_side: Literal["subject", "object"]
    head_size: int


@dataclass(frozen=True)
class Mining:
    rules: list[MinedRule]
    """Best first, in an order that depends only on the facts and the options."""
    thresholds: Thresholds
    """Those in force."""
    removed: dict[Cause, int]
    """How many candidates each cause removed. `min_head_size` counts predicates."""
    complete: bool
    """False if the time ran out, or if `max_rules` cut the list."""
    notes: list[str]
    """For the user: why there are no rules, or why some are missing."""


class MiningEstimate(Model):
    facts: int
    predicates: int
    peak_megabytes: int
    """The memory that the whole process is expected to need."""
