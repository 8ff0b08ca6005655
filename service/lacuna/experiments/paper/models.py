"""What an experiment takes and gives. An error is the mean squared error times 10,000."""

from typing import Literal

from pydantic import Field

from lacuna.model import Labels, Model, Term

WELL_SUPPORTED = 10
"""With fewer true predictions than this, a rule often has none recorded."""


class ExperimentRequest(Model):
    name: Literal["q1", "q2", "q3", "all"] = "all"
    """Propensities are known in q1 and noisy in q2. In q3 the PCA holds."""
    draws: int = Field(default=10, ge=1, le=1000)
    """The KBs drawn for each predicate and mechanism."""
    seed: int = Field(default=0, ge=0)
    heads: list[Term] = Field(default=[], max_length=10_000)
    """Only the rules for these predicates."""
    rule_file: str | None = None
    """The text of a rule file. By default rules are mined, with AMIE's defaults and CWA >= 0.1."""

    def asks(self, *names: str) -> bool:
        return self.name in ("all", *names)


class Errors(Model):
    """A row of Table 1."""

    mechanism: str
    rules: int
    cwa: float
    pca: float
    """The mean of both sides' errors."""
    icw: float
    ipw: float
    ipw_low: float
    """With a propensity that is 0.1 too low, or a k that is 10% too low."""
    ipw_high: float

    @property
    def figures(self) -> tuple[float, ...]:
        return self.cwa, self.pca, self.icw, self.ipw, self.ipw_low, self.ipw_high


class HeadErrors(Errors):
    predicate: str
    low_helps: float
    """The share of facts for which the too-low propensity passes the test of section 4.2."""
    high_helps: float


class PcaErrors(Model):
    """Half a row of Table 2. The errors are against conf x |R| / |R_s+|."""

    predicate: str
    outside: float
    """The propensity of subjects outside the group. Inside, it is 0.5."""
    rules: int
    pca: float
    ipw_pca: float
    ipw_pca_low: float
    ipw_pca_high: float

    @property
    def figures(self) -> tuple[float, ...]:
        return self.pca, self.ipw_pca, self.ipw_pca_low, self.ipw_pca_high


class Curve(Model):
    estimator: str
    expected: list[float]
    mean: list[float]
    deviation: list[float]
    """The standard deviation over draws."""


class Panel(Model):
    """One rule's estimates as one propensity goes from 0.1 to 1."""

    group: str | None
    """The predicate whose subjects keep a propensity of 0.5. None if all facts have the same."""
    propensities: list[float]
    curves: list[Curve]


class GroupShare(Model):
    predictions: int
    rescaled: float
    """conf x |R| / |R_s+| among these predictions."""


class Figure(Model):
    number: int
    rule: str
    predicates: list[str]
    """The rule's."""
    confidence: float
    rescaled: float
    """conf x |R| / |R_s+|, which PCA gives at best."""
    panels: list[Panel]
    groups: list[GroupShare] = []
    """For Figure 7: inside the group, and outside."""


class Expectation(Model):
    """An estimator's expected value for one rule, beside its mean in simulation."""

    rule: str
    confidence: float
    mechanism: str
    unit: Literal["fact", "subject"]
    estimator: str
    expected: float
    mean: float


class RuleBias(Model):
    """The factors of PCA's bias on the subject side. Their product times conf is the expected PCA."""

    rule: str
    mechanism: str
    support: int
    confidence: float
    partial: float
    valueless: float
    uneven: float
    expected: float
    mean: float


class Claim(Model):
    """Something that the paper found, and how it fares here."""

    text: str
    holds: bool
    detail: str


class ExperimentReply(Model):
    name: str
    revision: int
    facts: int
    draws: int
    seed: int
    predicates: int
    rules: int
    left_out: dict[str, int]
    """The number of rules for each reason."""
    table1: list[Errors] = []
    table1_supported: list[Errors] = []
    """For only the rules with at least 10 true predictions. Empty if that is all of them, or none."""
    table1_by_predicate: list[HeadErrors] = []
    table2: list[PcaErrors] = []
    figures: list[Figure] = []
    expectations: list[Expectation] = []
    biases: list[RuleBias] = []
    claims: list[Claim] = []
    notes: list[str] = []
    """Why a table or a figure is missing."""
    warnings: list[str] = []
    files: list[str] = []
    labels: Labels = {}
