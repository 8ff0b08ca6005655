"""Scores stored rules on the snapshot. A rule is recounted only when a predicate of it has changed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from lacuna.confidence.measures import Measurer, Measures, ScoredRule, score
from lacuna.confidence.mechanisms import Mechanism, mechanism_for, reads_other_facts
from lacuna.confidence.models import Propensity
from lacuna.confidence.recursion import recursive_in
from lacuna.errors import LimitError
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.store import Store
from lacuna.model import Model
from lacuna.profile.building import current_profile
from lacuna.profile.profile import Profile
from lacuna.progress import Progress, silent
from lacuna.rules.stored import StoredRule, stored_rules
from lacuna_cypher import Rule

_TERMS_AT_ONCE = 2**25
"""A coverage may list every term, so the larger the KB, the fewer are in memory together."""
_FEWEST_RULES_AT_ONCE = 128
_SHARE_OF_TIME_LIMIT = 0.1
"""What one stored rule may take. Every list waits for it, whoever stored it."""


@dataclass(frozen=True, eq=False)
class Rescored:
    profile: Profile
    """Its snapshot is what was counted."""
    mechanism: Mechanism | None
    rules: list[ScoredRule]
    uncounted: list[StoredRule]
    """The rules that were stopped. They are not tried again until their facts or the limit change."""


class _Measured(Model):
    rules: dict[str, tuple[str, Measures | None]] = {}
    """By id: the versions of the rule's predicates, and its measures unless it was stopped."""


class _Latest(NamedTuple):
    stamp: tuple[int, str, str]
    rescored: Rescored


_latest: "WeakKeyDictionary[Store, dict[bool, _Latest]]" = WeakKeyDictionary()
"""The last result for all rules without a propensity, and the last with one."""


def rescore(
    store: Store,
    setting: Propensity | None = None,
    heads: Collection[str] | None = None,
    progress: Progress = silent,
) -> Rescored:
    """The stored rules of at least these canonical head predicates, by default of all, as of now."""
    stored, profile = stored_rules(store), current_profile(store)
    stamp = stored.version, profile.stamp, _digest(setting)
    latest = _latest.setdefault(store, {})
    if (known := latest.get(setting is None)) and known.stamp == stamp:
        return known.rescored
    if heads is not None:
        some = [each for head in heads for each in stored.of_head(head)]
        return score_on(store, profile, some, setting, progress)
    rescored = score_on(store, profile, list(stored.by_id.values()), setting, progress)
    latest[setting is None] = _Latest(stamp, rescored)
    return rescored


def score_on(
    store: Store,
    profile: Profile,
    rules: Sequence[StoredRule],
    setting: Propensity | None,
    progress: Progress = silent,
    threads: int | None = None,
) -> Rescored:
    """Score rules that are stored or about to be, through the workspace's cache."""
    mechanism = mechanism_in(profile, setting)
    measures = _recall_or_measure(store, profile, rules, setting, mechanism, progress, threads)
    counted = [each for each, found in zip(rules, measures, strict=True) if found]
    recursion = recursive_in(profile, [each.rule for each in counted])
    uncounted = [each for each, found in zip(rules, measures, strict=True) if not found]
    return Rescored(profile, mechanism, score(counted, list(filter(None, measures)), recursion), uncounted)


def seconds_per_rule(store: Store) -> float:
    """The work after which a stored rule is stopped."""
    return store.settings.query_timeout_seconds * _SHARE_OF_TIME_LIMIT


def mechanism_in(profile: Profile, setting: Propensity | None) -> Mechanism | None:
    snapshot = profile.snapshot

    def find_terms(texts: list[str]) -> dict[str, int]:
        return {text: found for text in texts if (found := snapshot.find(text)) is not None}

    return mechanism_for(setting, snapshot.catalog, lambda: profile, find_terms) if setting else None


def measure_on_snapshot(
    snapshot: Snapshot,
    rules: Sequence[Rule],
    mechanism: Mechanism | None,
    seconds: float,
    progress: Progress,
    threads: int | None = None,
) -> Iterator[tuple[int, Measures | LimitError]]:
    """Each rule's position and its measures, or why it was stopped, in no set order."""
    # Loading numba takes longer than listing rules that are counted already.
    from lacuna.rules.matcher import Matcher

    matcher, measure = Matcher(snapshot, seconds=seconds), Measurer(mechanism).measure
    # The matcher searches a body once for all rules of a call that share it.
    order = sorted(range(len(rules)), key=lambda number: rules[number].predicates)
    done, at_once = 0, max(_TERMS_AT_ONCE // (len(snapshot.terms) + 1), _FEWEST_RULES_AT_ONCE)

    def report(stage: str, more: int, total: int | None) -> None:
        progress("Scoring rules", done + more, len(rules))

    report("", 0, None)
    while numbers := order[done : done + at_once]:
        coverages = matcher.cover([rules[n] for n in numbers], report, threads=threads)
        for number, found in zip(numbers, coverages, strict=True):
            yield number, found if isinstance(found, LimitError) else measure(rules[number], found)
        done += len(numbers)


def _recall_or_measure(
    store: Store,
    profile: Profile,
    rules: Sequence[StoredRule],
    setting: Propensity | None,
    mechanism: Mechanism | None,
    progress: Progress,
    threads: int | None,
) -> list[Measures | None]:
    catalog, seconds = profile.snapshot.catalog, seconds_per_rule(store)
    key = "weighted measures" if setting else "measures"
    facts = profile.stamp if setting and reads_other_facts(setting) else catalog.id
    stamp = f"{facts} {seconds} {_digest(setting)}"
    cached = store.cache.get(key, stamp)
    known = _Measured.model_validate_json(cached[0].tobytes()).rules if cached else {}

    version_of = {term: str(predicate.version) for term, predicate in catalog.by_term.items()}
    # Sorted, since one id stands for every order of the atoms.
    versions = {
        id: " ".join([version_of.get(term, "") for term in sorted({atom.predicate for atom in rule.atoms})])
        for id, rule, _ in rules
    }
    if stale := [each for each in rules if each.id not in known or known[each.id][0] != versions[each.id]]:
        fresh = measure_on_snapshot(
            profile.snapshot, [each.rule for each in stale], mechanism, seconds, progress, threads
        )
        for number, found in fresh:
            id = stale[number].id
            known[id] = versions[id], None if isinstance(found, LimitError) else found
        stored = stored_rules(store).by_id
        kept = _Measured.model_construct(
            rules={id: entry for id, entry in known.items() if id in versions or id in stored}
        )
        store.cache.put(
            key, stamp, [np.frombuffer(kept.model_dump_json(exclude_defaults=True).encode(), np.uint8)]
        )
    return [known[each.id][1] for each in rules]


def _digest(setting: Propensity | None) -> str:
    return blake2b(setting.model_dump_json().encode(), digest_size=16).hexdigest() if setting else ""
