"""What requests about stored rules, and their replies, hold."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lacuna.confidence.models import Basis, ConfidenceReply, Propensity, RuleResult
from lacuna.model import Labels, Model, Term
from lacuna.paging import Page, PageRequest
from lacuna.rules.mining import MiningOptions, Thresholds
from lacuna.rules.stored import Origin
from lacuna.rules.stored_evidence import Example

Share = Annotated[float, Field(ge=0, le=1)]
Order = Literal[
    "confidence",
    "low",
    "support",
    "predictions",
    "head_coverage",
    "cwa",
    "pca",
    "icw",
    "ipw",
    "ipw_pca",
    "head",
]
RuleFormat = Literal["text", "amie", "anyburl", "json", "csv", "cypher", "sparql"]


class Ranking(Model):
    propensity: Propensity | None = None
    """The chance that a true fact is recorded. It goes before a stored one."""
    min_confidence: Share | None = None
    """Only rules whose headline confidence is at least this."""
    sort: Order = "confidence"
    """Highest first. `low` is the low end of the confidence's range, and `head` goes by name."""


class RuleSelection(Ranking):
    head: Term | None = None
    """Only rules that predict this predicate."""
    uses: Term | None = None
    """Only rules that name this predicate or constant anywhere."""
    text: str | None = Field(default=None, max_length=500)
    """Only the rule with this id, and those with all of these words in their terms' names, in any case."""
    basis: Basis | None = None
    origin: Origin | None = None
    recursive: bool | None = None
    max_atoms: int | None = Field(default=None, ge=2)
    """The head counts as one."""
    min_support: int | None = Field(default=None, ge=0)
    min_head_coverage: Share | None = None
    min_cwa: Share | None = None
    min_pca: Share | None = None


class RulesRequest(RuleSelection, PageRequest):
    pass


class UncountedRule(Model):
    id: str
    origin: Origin
    rule: str


class RuleList(ConfidenceReply):
    total: int
    """The rules that were selected, whether in `results` or not."""
    uncounted: list[UncountedRule]
    """Rules that take too long to count, so that no threshold applies to them."""


class RulePage(RuleList, Page):
    stored: int
    """All stored rules."""


class RuleRequest(Model):
    propensity: Propensity | None = None
    """The chance that a true fact is recorded."""
    limit: int = Field(default=5, ge=0, le=1000)
    """The most examples of each kind."""


class Examples(Model):
    total: int
    examples: list[Example]


class RuleDetail(RuleResult):
    revision: int
    supporting: Examples
    """The predictions that are recorded."""
    counter_examples: Examples
    """Unrecorded predictions whose entity on `pca_side` has other values. PCA counts them against the rule,
    but they are not known to be false."""
    new_predictions: Examples
    """Unrecorded predictions whose entity on `pca_side` has no value."""
    warnings: list[str]
    labels: Labels


class AddRequest(Model):
    rules: list[str] = []
    """Rules in any spelling. Their origin is `added`."""
    rule_file: str | None = None
    """The text of a rule file. The origin of its rules is `imported`."""

    @model_validator(mode="after")
    def _needs_rules(self) -> Self:
        if not self.rules and self.rule_file is None:
            raise ValueError("Give at least one rule, or a rule file")
        return self


class RulesAdded(Model):
    ids: list[str]
    """One for each rule that was given, in order."""
    added: int
    """The rules that were not stored before."""
    skipped_empty: int
    """The rules of the file that have no body."""
    warnings: list[str]


class RemoveRequest(Model):
    ids: list[str] = []
    """Ids, or their first 4 or more characters."""
    rules: list[str] = []
    """Rules in any spelling."""
    origin: Origin | None = None
    """All rules of this origin."""
    all: bool = False

    @model_validator(mode="after")
    def _needs_one_choice(self) -> Self:
        if sum(map(bool, (self.ids or self.rules, self.origin, self.all))) != 1:
            raise ValueError("Say which rules to remove: some by id, those of one origin, or all")
        return self


class RulesRemoved(Model):
    removed: int


class RulesExport(RuleSelection):
    format: RuleFormat | None = None
    """By default what the file's name ends in, or else `text`."""
    headline: bool = False
    """For `anyburl`: make up counts that yield the headline confidence."""


class RulesWritten(Model):
    format: str
    written: int
    left_out: int
    """The rules that the format cannot express, or that could not be counted."""
    warnings: list[str]


class MineRequest(Ranking, MiningOptions):
    limit: int | None = Field(default=None, ge=0)
    """The most rules in the reply. All are stored."""


class MineReply(RuleList):
    thresholds: Thresholds
    """Those in force."""
    min_confidence: float | None
    left_out: dict[str, int]
    """How many candidates each threshold or other cause removed."""
    complete: bool
    """False if the time ran out or `max_rules` cut the list. No earlier rule is then removed."""
    added: int
    """The rules that were not stored before."""
    removed: int
    """The rules of earlier runs that this one did not find."""
    notes: list[str]
    """Why there are no rules, or why some are missing."""
    output: RulesWritten | None = None
