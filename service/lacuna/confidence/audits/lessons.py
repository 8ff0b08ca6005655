"""What an audit teaches beyond its confidences."""

import numpy as np

from lacuna.confidence.audits.describing import standing_of
from lacuna.confidence.audits.fitting import fit
from lacuna.confidence.audits.models import Band, Estimate, Group, Lessons, LessonsRequest, Share
from lacuna.confidence.audits.records import require_audit
from lacuna.confidence.modelling.audit_lessons import answers_needed, fit_propensity, propensity_strata
from lacuna.confidence.modelling.audit_posterior import Posterior
from lacuna.confidence.models import TablePropensity
from lacuna.errors import InputError
from lacuna.kb.relation import distinct
from lacuna.kb.store import Store
from lacuna.profile.labels import labels_of
from lacuna.profile.popularity import Popularity
from lacuna.profile.profile import Profile

_DIGITS = 4


def draw_lessons(store: Store, id: str, request: LessonsRequest) -> Lessons:
    audit = require_audit(store, id)
    standing = standing_of(store, audit)
    if not standing.evidence:
        raise InputError(f"The audit {id} has no answers yet, so it teaches nothing. Answer some questions.")
    posterior, profile = fit(store, standing), standing.constraints.profile
    strata, predicates = propensity_strata(posterior), profile.snapshot.catalog.predicates
    groups = [
        Group(
            predicate=predicates[number].term,
            inside=Share(**inside._asdict()),
            outside=Share(**outside._asdict()),
        )
        for number, (inside, outside) in strata.by_group.items()
    ]
    value, low, high = posterior.missing
    widths = (posterior.confidences.high - posterior.confidences.low)[posterior.covers()]
    return Lessons(
        id=id,
        predicate=audit.predicate,
        revision=audit.revision,
        unrecorded=int(posterior.prior.pool.unknown.sum()),
        missing=Estimate(value=value, low=low, high=high),
        overall=Share(**strata.overall._asdict()),
        by_popularity=[
            Band(least=least, most=most, **share._asdict())
            for (least, most), share in strata.by_popularity.items()
        ],
        by_group=sorted(groups, key=lambda group: -abs(group.inside.value - group.outside.value)),
        propensity=_as_table(posterior, profile, audit.predicate, strata.overall.value),
        precision=float(widths.mean() / 2) if len(widths) else 0,
        wanted_precision=request.precision,
        answers_needed=answers_needed(posterior, request.precision),
        labels=labels_of(store, [audit.predicate, *(group.predicate for group in groups)]),
    )


def _as_table(posterior: Posterior, profile: Profile, head: str, overall: float) -> TablePropensity:
    """The fitted chance of each subject that has a fact of the head, or a prediction in the audit."""
    snapshot, fitted = profile.snapshot, fit_propensity(posterior)
    facts = snapshot.relation(head)
    members = {number: snapshot.relations[number].distinct_subjects for number in fitted.groups}
    subjects = distinct(np.concatenate([facts.subjects, posterior.prior.pool.pairs.subjects]))
    subjects = subjects[np.isin(subjects, snapshot.subjects) | np.isin(subjects, snapshot.objects)]
    chances = fitted.propensities(facts, Popularity(profile).apart_from(head), members).lowest(subjects)
    return TablePropensity(
        kind="table",
        subjects={
            snapshot.terms[s]: e
            for s, e in zip(subjects.tolist(), chances.round(_DIGITS).tolist(), strict=True)
        },
        default=max(round(overall, _DIGITS), float(chances.round(_DIGITS).min(initial=1))),
    )
