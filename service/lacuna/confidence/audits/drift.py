"""Carries an audit's estimate for a rule over to what the rule predicts now."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from lacuna.confidence.audits.pools import read_pool
from lacuna.confidence.audits.records import AuditedRule
from lacuna.confidence.audits.standing import Standing
from lacuna.confidence.audits.verdicts import known_of
from lacuna.confidence.bounds import bounds, within
from lacuna.confidence.models import Confidence
from lacuna.errors import LimitError
from lacuna.kb.relation import Counts, Relation, among
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.store import Store
from lacuna.rules.matcher import Matcher

_known: "WeakKeyDictionary[Snapshot, dict[str, tuple[object, list[Drift | None]]]]" = WeakKeyDictionary()

_MOST_UNSEEN = 0.25
"""An audit no longer covers a rule once this share of its predictions has come or gone unseen."""


def drifts_of(store: Store, standing: Standing) -> "list[Drift | None]":
    """For each rule of the audit; None for one that now predicts too much to be matched."""
    audit, constraints = standing.audit, standing.constraints
    snapshot = constraints.profile.snapshot
    head = snapshot.catalog.by_term.get(audit.predicate)

    def ruled_out(pairs: Relation) -> Counts:
        if not head or head.id not in constraints.predicates:
            return pairs.keys[:0]
        return pairs.keys[constraints.rules_out(head.id, pairs.subjects, pairs.objects)]

    # An answer goes before a constraint.
    excepted = ruled_out(known_of(standing.ledger, constraints.profile, audit.predicate).true)
    known, stamp = _known.setdefault(snapshot, {}), (constraints.stamp, excepted.tobytes())
    if (found := known.get(audit.pool)) and found[0] == stamp:
        return found[1]
    pool, facts = read_pool(store, audit.pool), snapshot.relation(audit.predicate)
    by_rule, drifts = pool.members.tocsc(), list[Drift | None]()
    for number, rule in enumerate(audit.rules):
        rows = by_rule.indices[by_rule.indptr[number] : by_rule.indptr[number + 1]]
        keys, recorded = pool.pairs.keys[rows], pool.recorded[rows]
        same = snapshot.catalog.stamp(sorted(rule.parsed.predicates)) == rule.stamp
        now = Relation.from_keys(keys) if same else _predictions(store, snapshot, rule)
        if now is None:
            drifts.append(None)
            continue
        drift = Drift.between(int(recorded.sum()), Relation.from_keys(keys[~recorded]), now, facts)
        drifts.append(drift._replace(false=int((~among(ruled_out(now), excepted)).sum())))
    known[audit.pool] = stamp, drifts
    return drifts


class Drift(NamedTuple):
    """The audit estimates how many of a rule's `unrecorded` predictions, as they were then, are true."""

    recorded: int
    unrecorded: int
    kept: int
    """The unrecorded that are still predicted."""
    found: int
    """The kept that are recorded now."""
    sure: int
    """The rule's other predictions that are recorded now."""
    fresh: int
    """Those that are not. The audit knows nothing of them."""
    false: int = 0
    """The present predictions that a confirmed constraint rules out, which may be newer than the audit."""

    @classmethod
    def between(cls, recorded: int, unrecorded: Relation, predicted: Relation, facts: Relation) -> "Drift":
        kept, is_fact = among(predicted.keys, unrecorded.keys), among(predicted.keys, facts.keys)
        counts = (kept, kept & is_fact, ~kept & is_fact, ~kept & ~is_fact)
        return cls(recorded, len(unrecorded), *(int(mask.sum()) for mask in counts))

    def differs(self, support: int) -> bool:
        """Whether the coverage has changed. `support` is the rule's then, with prompted facts."""
        now = self.kept, self.sure, self.fresh, self.sure + self.found
        return now != (self.unrecorded, self.recorded, 0, support)

    def carry(self, value: float, low: float, high: float) -> Confidence | None:
        """The confidence now, from the confidence then. The range allows anything of what was not audited."""
        size, gone = self.kept + self.sure + self.fresh, self.unrecorded - self.kept
        if not size or gone + self.fresh > _MOST_UNSEEN * size:
            return None
        value, low, high = (x * (self.recorded + self.unrecorded) - self.recorded for x in (value, low, high))
        rate = min(max(value / self.unrecorded, 0), 1) if self.unrecorded else 1
        value, low, high = (min(max(x, self.found), self.kept) for x in (rate * self.kept, low - gone, high))
        carried = Confidence(
            value=(self.sure + min(max(value, low), high) + rate * self.fresh) / size,
            low=(self.sure + low) / size,
            high=(self.sure + high + self.fresh) / size,
            basis="audit",
        )
        return within(carried, bounds(size, 0, self.false))


def _predictions(store: Store, snapshot: Snapshot, rule: AuditedRule) -> Relation | None:
    try:
        return Matcher(snapshot, seconds=store.settings.query_timeout_seconds).pairs(rule.parsed)
    except LimitError:
        return None
