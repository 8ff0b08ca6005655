"""What a rule file is written from, and what writing it reports."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

from lacuna_cypher import Rule


class CountedRule(NamedTuple):
    rule: Rule
    support: int
    predictions: int
    """The body size."""
    pca_body_size: int
    pca_side: Literal["subject", "object"]
    head_coverage: float | None
    confidence: float | None
    """The headline confidence."""
    details: Mapping[str, str | float | None] = MappingProxyType({})
    """Further columns for JSON and CSV, such as the rule in plain words or other estimates."""

    @property
    def cwa(self) -> float | None:
        return self.support / self.predictions if self.predictions else None

    @property
    def pca(self) -> float | None:
        return self.support / self.pca_body_size if self.pca_body_size else None


class WrittenRules(NamedTuple):
    written: int
    left_out: int
    """The rules that the format cannot express."""
    warnings: list[str]
    """Why rules were left out, and how the meaning of others differs. Show them to the user."""
