"""What an audit says of its rules now. It is cached, so that listing rules fits no model."""

import numpy as np

from lacuna.confidence.audits.models import AuditRule, Estimate
from lacuna.confidence.audits.standing import Standing
from lacuna.kb.store import Store
from lacuna.model import Model


class Assessment(Model):
    rules: list[AuditRule]
    unrecorded: int
    missing: Estimate | None


def assess(store: Store, standing: Standing) -> Assessment:
    key, stamp = standing.audit.session, standing.stamp
    if cached := store.cache.get(key, stamp):
        return Assessment.model_validate_json(cached[0].tobytes())
    assessment = _assess(store, standing)
    store.cache.put(key, stamp, [np.frombuffer(assessment.model_dump_json().encode(), np.uint8)])
    return assessment


def _assess(store: Store, standing: Standing) -> Assessment:
    # The model's libraries take longer to load than a cached assessment does.
    from lacuna.confidence.audits.drift import drifts_of
    from lacuna.confidence.audits.fitting import fit

    audit, posterior = standing.audit, fit(store, standing)
    pool = posterior.prior.pool
    drifts = drifts_of(store, audit, standing.constraints.profile.snapshot)
    estimates = np.column_stack(posterior.confidences).tolist()
    rules = [
        AuditRule(
            id=rule.id,
            rule=rule.rule,
            predictions=rule.predictions,
            support=rule.support,
            changed=not drift or drift.differs(rule.support),
            confidence=drift.carry(*estimate) if drift and covered else None,
        )
        for rule, drift, estimate, covered in zip(
            audit.rules, drifts, estimates, posterior.covers(), strict=True
        )
    ]
    value, low, high = posterior.missing
    missing = Estimate(value=value, low=low, high=high) if standing.evidence else None
    return Assessment(rules=rules, unrecorded=int(pool.unknown.sum()), missing=missing)
