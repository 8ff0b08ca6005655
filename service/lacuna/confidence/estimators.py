"""The five estimators of a rule's confidence, as Schouterden, Bekker, Davis and Blockeel define them.

The confidence is the share of a rule's predicted pairs R that are true. Below, l(s, o) is 1 for a recorded
pair, l(s) is 1 for a subject with any recorded fact of the head predicate, and e is a propensity.
No estimate is clipped, and one that is undefined is None.
"""

from lacuna.confidence.models import Estimates, SideName
from lacuna.confidence.propensities import Propensities
from lacuna.kb.relation import Relation
from lacuna.rules.coverage import Coverage, Side
from lacuna_cypher import Atom, Variable


def estimate(
    coverage: Coverage, propensities: Propensities | None = None, head: Atom | None = None
) -> Estimates:
    """Every estimate that the given propensities allow. `head` is as for `pca_side`."""
    on_subject = pca_side(coverage.head, head) == "subject"
    subject, object_ = pca(coverage, "subject"), pca(coverage, "object")
    estimates = Estimates(
        cwa=cwa(coverage), pca=subject if on_subject else object_, pca_subject=subject, pca_object=object_
    )
    if propensities:
        add_weighted(estimates, coverage, propensities, "subject" if on_subject else "object")
    return estimates


def add_weighted(
    estimates: Estimates, coverage: Coverage, propensities: Propensities, side: SideName
) -> None:
    """Fill in the estimates that take propensities. `side` is that of `pca`."""
    estimates.icw = icw(coverage, propensities)
    estimates.ipw = ipw(coverage, propensities)
    estimates.ipw_pca_subject = ipw_pca(coverage, propensities, "subject")
    estimates.ipw_pca_object = ipw_pca(coverage, propensities, "object")
    estimates.ipw_pca = estimates.ipw_pca_subject if side == "subject" else estimates.ipw_pca_object


def cwa(coverage: Coverage) -> float | None:
    """sum l(s, o) / |R|, in [0, 1]. It takes whatever is unrecorded as false, so it is a lower bound.

    None without predictions.
    """
    return _ratio(coverage.support, coverage.predictions)


def icw(coverage: Coverage, propensities: Propensities) -> float | None:
    """CWA / c, where c is the mean propensity of the head predicate's recorded facts. It may pass 1.

    Unbiased if all facts of the predicate have one propensity. None without predictions or head facts.
    """
    return _ratio(coverage.support, coverage.predictions * (propensities.mean or 0))


def ipw(coverage: Coverage, propensities: Propensities) -> float | None:
    """sum l(s, o) / e(s, o) / |R|. It may pass 1.

    Unbiased if the propensities are right and the rule is not recursive. None without predictions.
    """
    return _ratio((1 / propensities.of_facts(coverage.recorded)).sum(), coverage.predictions)


def pca(coverage: Coverage, side: SideName) -> float | None:
    """sum l(s, o) / sum l(s), in [CWA, 1]; on the object side, l(o) takes the place of l(s).

    It takes a term with one recorded value to have all its values recorded, and ignores the other terms.
    So it is too high where many truly have no value, and too low where values are recorded one by one.
    None if no predicted term on that side has a fact.
    """
    return _ratio(coverage.support, pca_body_size(coverage, side))


def ipw_pca(coverage: Coverage, propensities: Propensities, side: SideName) -> float | None:
    """(sum l(s, o) / e(s)) / (sum l(s) / e(s)), in [0, 1]; on the object side, o takes the place of s.

    It mends PCA's lean towards the terms that are more often recorded, and keeps its other biases.
    None where PCA is.
    """
    terms = _terms(coverage, side)
    recorded = coverage.recorded.subjects if side == "subject" else coverage.recorded.objects
    judged = terms.counts[terms.known] / propensities.of_known(side, terms.ids[terms.known])
    return _ratio((1 / propensities.of_known(side, recorded)).sum(), judged.sum())


def pca_side(facts: Relation, head: Atom | None = None) -> SideName:
    """The side that AMIE takes, given the head predicate's facts and, if it has a constant, the rule's head.

    A head with one constant takes its variable's side: on the constant's, PCA would only repeat CWA. Any
    other takes the side on which the predicate is more nearly a function, and the subject in a tie.
    """
    if head and isinstance(head.subject, Variable) != isinstance(head.object, Variable):
        return "subject" if isinstance(head.subject, Variable) else "object"
    return "subject" if len(facts.distinct_subjects) >= len(facts.distinct_objects) else "object"


def pca_body_size(coverage: Coverage, side: SideName) -> int:
    """The predictions whose term on this side has a fact of the head predicate."""
    terms = _terms(coverage, side)
    return int(terms.counts[terms.known].sum())


def head_coverage(coverage: Coverage) -> float | None:
    """The share of the head predicate's facts that the rule predicts. None if it has none."""
    return _ratio(coverage.support, len(coverage.head))


def _terms(coverage: Coverage, side: SideName) -> Side:
    return coverage.subjects if side == "subject" else coverage.objects


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
