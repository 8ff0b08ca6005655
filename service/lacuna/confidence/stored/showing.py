"""One stored rule, with the facts behind it."""

from lacuna.confidence.measures import propensity_warnings
from lacuna.confidence.rescoring import rescore
from lacuna.confidence.results import label_rules, results_of
from lacuna.confidence.stored.listing import describe_uncounted
from lacuna.confidence.stored.models import Examples, RuleDetail, RuleRequest
from lacuna.errors import LimitError
from lacuna.kb.store import Store
from lacuna.progress import Progress, silent
from lacuna.rules.matcher import Matcher
from lacuna.rules.stored import stored_rules
from lacuna.rules.stored_evidence import find_evidence


def show_rule(store: Store, id: str, request: RuleRequest, progress: Progress = silent) -> RuleDetail:
    """A rule that is too large to count is a `LimitError`."""
    stored = stored_rules(store).require(id)
    scores = rescore(store, request.propensity, [stored.rule.head.predicate], progress)
    scored = next((each for each in scores.rules if each.id == stored.id), None)
    if not scored:
        stored_rules(store).require(id)  # Someone may have removed it meanwhile.
        raise LimitError(describe_uncounted(store, [stored]), setting="query_timeout_seconds")

    snapshot, measures = scores.in_force.profile.snapshot, scored.measures
    matcher = Matcher(snapshot, seconds=store.settings.query_timeout_seconds)
    (coverage,) = matcher.cover([scored.rule])
    if isinstance(coverage, LimitError):
        raise coverage
    evidence = find_evidence(matcher, scored.rule, coverage, measures.pca_side == "subject", request.limit)
    labels = label_rules(store, [scored], evidence.terms())
    (result,) = results_of([scored], snapshot.catalog, labels)
    judged = measures.pca_body_size
    return RuleDetail(
        **dict(result),
        revision=snapshot.catalog.revision,
        supporting=Examples(total=measures.support, examples=evidence.supporting),
        counter_examples=Examples(total=judged - measures.support, examples=evidence.counter_examples),
        new_predictions=Examples(total=measures.predictions - judged, examples=evidence.new_predictions),
        warnings=propensity_warnings(scores.in_force, [scored]),
        labels=labels,
    )
