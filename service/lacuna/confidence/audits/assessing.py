"""What an audit says of its rules now. It is cached, so that listing rules fits no model."""

import numpy as np

from lacuna.confidence.audits.models import AuditRule, Estimate
from lacuna.confidence.audits.standing import Standing
from lacuna.kb.store import Store
from lacuna.model import Model
from lacuna.profile.caching import cached


class Assessment(Model):
    rules: list[AuditRule]
    unrecorded: int
    missing: Estimate | None


def assess(store: Store, standing: Standing) -> Assessment:
    found = cached(store.cache, standing.audit.session, standing.stamp, lambda: _assess(store, standing))
    return Assessment.model_validate(found)


def _assess(store: Store, standing: Standing) -> Assessment:
    # The model's libraries take longer to load than a cached assessment does.
    from lacuna.confidence.audits.drift import drifts_of
    from lacuna.confidence.audits.fitting import fit

    audit, posterior = standing.audit, fit(store, standing)
    pool = posterior.prior.pool
    drifts = drifts_of(store, standing)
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
