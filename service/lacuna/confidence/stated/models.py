"""What requests about stored propensities and sensitivity, and their replies, hold."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from lacuna.confidence.models import (
    Chance,
    Confidence,
    ConstantPropensity,
    Estimates,
    GroupPropensity,
    PerPredicatePropensity,
    PopularityPropensity,
    Propensity,
    RuleResult,
    TablePropensity,
    read_propensity,
)
from lacuna.model import Labels, Model, Term
from lacuna.paging import Page, PageRequest
from lacuna.profile.bias.models import PopularityBand

Varied = Literal["constant", "popularity", "scale"]


class Complete(Model):
    """Every true fact of the predicate is recorded."""

    kind: Literal["complete"]


class Obligatory(Model):
    """Every member of a class truly has a value, so the share with a recorded one is the propensity."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    kind: Literal["obligatory"]
    class_: Term = Field(alias="class")
    unit: Literal["fact", "subject"] = "fact"
    """A predicate with several values for a subject needs `subject`: all of them are recorded, or none."""


def _read_setting(given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    kinds = "constant, per_predicate, group, popularity, table, obligatory or complete"
    return read_propensity(given, validate, kinds)


_OfAnyKind = Annotated[
    ConstantPropensity
    | PerPredicatePropensity
    | GroupPropensity
    | PopularityPropensity
    | TablePropensity
    | Obligatory
    | Complete,
    Field(discriminator="kind"),
]
Setting = Annotated[_OfAnyKind, WrapValidator(_read_setting, json_schema_input_type=Chance | _OfAnyKind)]


class PropensitiesRequest(PageRequest):
    predicate: Term | None = None
    """Only this predicate's."""


class PropensityChanges(Model):
    """Applied as one change, or not at all."""

    set: dict[Term, Setting] = Field({}, max_length=10_000)
    """By predicate. Each replaces the one that was stored. A bare number is a constant."""
    remove: list[Term] = Field([], max_length=10_000)

    @model_validator(mode="after")
    def _needs_a_change(self) -> Self:
        if not self.set and not self.remove:
            raise ValueError("Give a propensity to set, or a predicate whose propensity to remove")
        return self


class StoredPropensity(Model):
    predicate: str
    propensity: _OfAnyKind
    text: str
    """What it says, in plain words."""
    mean: float | None
    """The mean propensity of the predicate's recorded facts. Null if it has none, or the setting is unfit."""
    bands: list[PopularityBand] = []
    """For `obligatory`: the members that have a value, by popularity. Each `share` is a propensity."""
    warnings: list[str] = []
    """Where it does not fit the present facts."""


class _Propensities(Model):
    revision: int
    propensities: list[StoredPropensity]
    labels: Labels


class PropensityPage(_Propensities, Page):
    total: int


class PropensitiesChanged(_Propensities):
    removed: list[str]


class SensitivityRequest(Model):
    rule: str = Field(min_length=1)
    """A rule in any spelling, or the id of a stored one."""
    vary: Varied | None = None
    """A `constant` chance, the k of `popularity`, or a factor that will `scale` it. By default, each."""
    values: list[Annotated[float, Field(ge=1e-6, le=1e6)]] = Field([], max_length=50)
    """The values to try. Without `vary`, they are constants."""
    unit: Literal["fact", "subject"] = "fact"
    """The unit of `constant` and `popularity`."""
    propensity: Propensity | None = None
    """The propensity to scale. By default, the one that is stored for the rule's head."""

    @model_validator(mode="after")
    def _constants_are_chances(self) -> Self:
        if self.vary in (None, "constant") and max(self.values, default=0) > 1:
            raise ValueError(f"A constant propensity must be in (0, 1], but values has {max(self.values):g}")
        return self


class Point(Model):
    value: float
    """The chance, the k or the factor."""
    mean_propensity: float | None
    """Over the recorded facts of the head predicate."""
    estimates: Estimates
    confidence: Confidence
    """The headline under this propensity, were there no audit."""
    too_low: bool
    """Whether more is recorded than this propensity explains, even if every prediction is true."""


class Curve(Model):
    vary: Varied
    title: str
    points: list[Point]
    """By ascending value."""


class SensitivityReply(Model):
    revision: int
    result: RuleResult
    """The rule as a confidence request gives it."""
    curves: list[Curve]
    warnings: list[str]
    labels: Labels
