"""The requests and replies of an evaluation."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lacuna.model import Labels, Model, Term

SPLITS = ("test", "valid", "known", "test_negatives", "valid_negatives")

Triples = list[tuple[Term, Term, Term]]
Aggregation = Literal["max", "noisy-or"]


class EvaluationRequest(Model):
    test: Annotated[Triples, Field(min_length=1)]
    """True facts that the KB lacks, as [subject, predicate, object]. Nothing is fitted on them."""
    valid: Triples = []
    """More such facts, on which the ranker may be fitted. They filter the rankings too."""
    known: Triples = []
    """More true facts, which only filter the rankings."""
    test_negatives: Triples = []
    """False triples to tell from the test facts. They need `valid` and `valid_negatives`."""
    valid_negatives: Triples = []
    """False triples from which, with `valid`, the classifier is fitted."""
    without_linked: bool = False
    """Leave out the signals that say whether two entities are already linked."""
    rule_file: str | None = None
    """The text of a file of rules, which then rank the answers in place of the ranker."""
    aggregation: Aggregation | None = None
    """How those rules' confidences combine. By default `max`."""

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        if (self.test_negatives or self.valid_negatives) and not (
            self.test_negatives and self.valid_negatives and self.valid
        ):
            raise ValueError("Classification needs all of --test-negatives, --valid-negatives and --valid")
        if self.aggregation and self.rule_file is None:
            raise ValueError("An aggregation needs a file of rules. Give --rules (rule_file in the API)")
        if self.without_linked and self.rule_file is not None:
            raise ValueError("--without-linked is for the ranker, so it cannot go with a file of rules")
        return self


class Metrics(Model):
    queries: int
    """Each test fact gives two: one for its object and one for its subject."""
    mrr: float
    """The mean of 1 / rank. An answer that is not ranked counts 0."""
    hits_at_1: float
    hits_at_3: float
    hits_at_10: float
    unranked: int
    """The queries whose answer was not among the candidates."""


class PredicateMetrics(Metrics):
    predicate: str


class BandMetrics(Metrics):
    min_facts: int
    max_facts: int | None
    """Null for the last band."""


class Classification(Model):
    positives: int
    negatives: int
    accuracy: float
    precision: float
    recall: float
    f1: float


class Evaluation(Metrics):
    revision: int
    method: Literal["ranker"] | Aggregation
    ties: Literal["mean rank"] = "mean rank"
    fitted_on_valid: bool
    without_linked: bool
    rules: int
    """The rules that were used: those of the file, or the stored ones."""
    test_facts: int
    unknown_facts: int
    """Test facts with a term that the KB lacks. They count 0."""
    unknown_terms: list[str]
    """A few of those terms, by which to spot a difference in spelling."""
    implied_facts: int
    """Test facts that the KB records by way of a twin predicate or of symmetry."""
    objects: Metrics
    """The queries (s, p, ?)."""
    subjects: Metrics
    """The queries (?, p, o)."""
    by_predicate: list[PredicateMetrics]
    """The most tested first."""
    by_popularity: list[BandMetrics]
    """By the facts that the KB has of the entity that is asked about."""
    by_answer_popularity: list[BandMetrics]
    """By the facts that the KB has of the true answer."""
    classification: Classification | None = None
    fitting_seconds: float
    ranking_seconds: float
    predictions_written: int | None = None
    """The rows of the output file, if there is one."""
    warnings: list[str]
    labels: Labels = {}
