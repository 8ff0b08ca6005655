"""The confidences that audits give to rules."""

from collections.abc import Sequence
from typing import NamedTuple

from lacuna.answers.ledger import read_answers
from lacuna.confidence.audits.records import read_audits
from lacuna.confidence.models import Confidence
from lacuna.kb.store import Store
from lacuna.profile.constraints.confirmed import ENTRY_KIND, confirmed_constraints
from lacuna.profile.profile import Profile
from lacuna.rules.stored_ids import rule_id
from lacuna_cypher import Rule


class AuditedHeads(NamedTuple):
    stamp: str
    """Differs whenever `audit_headlines` may, for one profile."""
    heads: frozenset[str]


def audited_heads(store: Store) -> AuditedHeads:
    """The predicates that have an audit. It reads no facts."""
    version, audits = read_audits(store)
    if not audits:
        return AuditedHeads("", frozenset())
    stamp = f"{version} {read_answers(store).version} {store.entries.read(ENTRY_KIND).version}"
    return AuditedHeads(stamp, frozenset(audit.predicate for audit in audits))


def audit_headlines(
    store: Store, profile: Profile, head: str, rules: Sequence[Rule]
) -> list[Confidence | None]:
    """For rules of one head, the narrowest confidence that an audit gives. None where none covers it."""
    from lacuna.confidence.audits.assessing import assess
    from lacuna.confidence.audits.standing import Standing

    ids, answers = list(map(rule_id, rules)), read_answers(store)
    constraints = confirmed_constraints(store, profile)
    found: dict[str, list[Confidence]] = {id: [] for id in ids}
    for audit in read_audits(store)[1]:
        if audit.predicate == head and any(rule.id in found for rule in audit.rules):
            for rule in assess(store, Standing(audit, answers, constraints)).rules:
                if rule.confidence and rule.id in found:
                    found[rule.id].append(rule.confidence)
    return [min(found[id], key=lambda each: each.high - each.low, default=None) for id in ids]
