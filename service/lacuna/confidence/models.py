"""What a confidence request and its reply hold."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

from lacuna.model import Labels, Model, Term
from lacuna.rules.stored import Origin

SMALLEST_PROPENSITY = 1e-100
"""Squared weights stay far from the largest float."""

_KINDS = "constant, per_predicate, group, popularity or table"


def _check_chance(value: float) -> float:
    if not 0 < value <= 1:
        raise ValueError("A propensity must be in (0, 1]")
    if value < SMALLEST_PROPENSITY:
        raise ValueError(f"A propensity must be at least {SMALLEST_PROPENSITY}")
    return value


Chance = Annotated[
    float,
    Field(strict=True, json_schema_extra={"exclusiveMinimum": 0, "maximum": 1}),
    AfterValidator(_check_chance),
]
Basis = Literal["bounds", "propensity", "audit"]
PropensitySource = Literal["request", "stored"]
SideName = Literal["subject", "object"]


class _Propensity(Model):
    unit: Literal["fact", "subject"] = "fact"
    """Whether facts are recorded one by one, or all of a subject's values or none."""


class ConstantPropensity(_Propensity):
    """Every true fact has the same chance of being recorded."""

    kind: Literal["constant"]
    value: Chance


class PerPredicatePropensity(_Propensity):
    """The chance depends on the head predicate alone."""

    kind: Literal["per_predicate"]
    values: dict[Term, Chance]
    default: Chance | None = None
    """For other predicates. Without it, their rules keep the basis `bounds`."""


class GroupPropensity(_Propensity):
    """One chance for the subjects that have a fact of `predicate`, and one for the rest."""

    kind: Literal["group"]
    predicate: Term
    object: Term | None = None
    """Narrows the group to the subjects with this value."""
    inside: Chance
    outside: Chance


class PopularityPropensity(_Propensity):
    """The chance is max(2 / (1 + exp(-k n)) - 1, floor) for a subject with n other facts."""

    kind: Literal["popularity"]
    k: float = Field(gt=0, strict=True)
    floor: Chance = 0.01


class TablePropensity(_Propensity):
    """Chances listed one by one. A fact's entry goes before its subject's."""

    kind: Literal["table"]
    subjects: dict[Term, Chance] = {}
    facts: list[tuple[Term, Term, Chance]] = []
    """Rows of subject, object and chance."""
    default: Chance

    @model_validator(mode="after")
    def _facts_need_their_unit(self) -> Self:
        if self.facts and self.unit == "subject":
            raise ValueError('With the unit "subject", facts have no chances of their own. List "subjects"')
        return self


def read_propensity(given: Any, validate: ValidatorFunctionWrapHandler, kinds: str = _KINDS) -> Any:
    """Take a bare number as a constant, and name faulty fields as the user wrote them."""
    bare = isinstance(given, int | float)
    try:
        return validate({"kind": "constant", "value": given} if bare else given)
    except ValidationError as error:
        fault = error.errors()[0]
        if not fault["loc"]:
            raise ValueError(f'Give a number in (0, 1], or an object whose "kind" is {kinds}') from None
        # pydantic starts the path with the union's tag, which is not a field.
        details = InitErrorDetails(
            type=PydanticCustomError(fault["type"], "{message}", {"message": fault["msg"]}),
            loc=() if bare else fault["loc"][1:],
            input=fault["input"],
        )
        raise ValidationError.from_exception_data(error.title, [details]) from None


_OfAnyKind = Annotated[
    ConstantPropensity | PerPredicatePropensity | GroupPropensity | PopularityPropensity | TablePropensity,
    Field(discriminator="kind"),
]
Propensity = Annotated[_OfAnyKind, WrapValidator(read_propensity, json_schema_input_type=Chance | _OfAnyKind)]


class ConfidenceRequest(Model):
    rules: list[str] = []
    """Rules in Lacuna's, AMIE's or AnyBURL's spelling."""
    rule_file: str | None = None
    """The text of a rule file, such as AMIE's output. Its rules follow those of `rules`."""
    propensity: Propensity | None = None
    """The chance that a true fact is recorded. A bare number is a constant. It goes before a stored one."""

    @model_validator(mode="after")
    def _needs_rules(self) -> Self:
        if not self.rules and self.rule_file is None:
            raise ValueError("Give at least one rule, or a rule file")
        return self


class Estimates(Model):
    """The published estimators, unclipped. Each is null where it is undefined or lacks a propensity."""

    cwa: float | None
    pca: float | None
    """On the result's `pca_side`."""
    pca_subject: float | None
    pca_object: float | None
    icw: float | None = None
    ipw: float | None = None
    ipw_pca: float | None = None
    """On the result's `pca_side`."""
    ipw_pca_subject: float | None = None
    ipw_pca_object: float | None = None


class Confidence(Model):
    """The share of a rule's predictions that are true, as well as it is known."""

    value: float | None
    """Null for a rule that predicts nothing."""
    low: float
    high: float
    basis: Basis
    """`bounds`: the value is a lower bound. `propensity` and `audit`: an estimate with a 95% interval."""


class RuleResult(Model):
    id: str
    """The id that the rule has when it is stored. Variable names and the order of atoms do not count."""
    origin: Origin | None = None
    """How a stored rule came to be stored. Null in the reply to a confidence request."""
    rule: str
    """In the printed form."""
    text: str
    """In plain words."""
    labelled_rule: str | None
    """The rule with labels for its terms, to be read and not parsed. Null if none has a label."""
    head: str
    predictions: int
    """The body size: the distinct pairs that the rule predicts."""
    support: int
    """The predictions that are recorded facts."""
    head_coverage: float | None
    """Support over the number of facts of the head predicate."""
    pca_side: SideName
    """The side of the head's only variable; else the subject, unless the predicate has more objects."""
    pca_body_size: int
    """The predictions whose entity on `pca_side` has a fact of the head predicate."""
    recursive: bool
    """Whether the body reads the head predicate or a twin. Propensities then give no headline."""
    propensity_source: PropensitySource | None = None
    """Where the propensity behind `estimates` came from. Null without one."""
    estimates: Estimates
    confidence: Confidence
    cypher: str | None
    """A query for the rule's predictions. Null if a predicate of a stored rule's body has lost all facts."""
    cypher_parameters: dict[str, str]


class ConfidenceReply(Model):
    revision: int
    source: Literal["cypher", "snapshot"]
    """What counted the rules."""
    results: list[RuleResult]
    """In the order that the request asks for."""
    skipped_empty: int
    """The rules of the file that have no body."""
    warnings: list[str]
    labels: Labels
