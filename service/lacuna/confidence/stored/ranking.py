"""Choosing and ordering scored rules."""

from collections.abc import Callable, Iterable
from operator import attrgetter

from lacuna.confidence.measures import ScoredRule
from lacuna.confidence.stated.in_force import ENTRY_KIND
from lacuna.confidence.stored.models import Order, Ranking
from lacuna.errors import InputError
from lacuna.kb.store import Store
from lacuna.profile.labels import labels_of
from lacuna.profile.search_words import words_of

_PATHS = {
    "confidence": "confidence.value",
    "low": "confidence.low",
    **{name: f"measures.{name}" for name in ("support", "predictions", "head_coverage")},
    **{name: f"measures.estimates.{name}" for name in ("cwa", "pca", "icw", "ipw", "ipw_pca")},
}


def check_order(store: Store, request: Ranking) -> None:
    """Refuses to sort by an estimate that no rule can have."""
    weighted = request.sort in ("icw", "ipw", "ipw_pca")
    if weighted and not request.propensity and not store.entries.read(ENTRY_KIND).values:
        raise InputError(f"To sort by {request.sort}, give a propensity or store one.", field="sort")


def reaching(rules: Iterable[ScoredRule], **least: float | None) -> list[ScoredRule]:
    """The rules that reach each threshold, named as for sorting. An undefined measure counts as 0."""
    for name, threshold in least.items():
        if threshold:
            measure = _measure(name)
            rules = [each for each in rules if (measure(each) or 0) >= threshold]
    return list(rules)


def ranked(store: Store, rules: Iterable[ScoredRule], order: Order) -> list[ScoredRule]:
    """Highest first, and the undefined last. Ties go by support and then by id, so pages never overlap.

    Heads go by the names that a reader sees.
    """
    if order == "head":
        best = ranked(store, rules, "confidence")
        heads = sorted({each.rule.head.predicate for each in best})
        labels = labels_of(store, heads)
        keys = {head: (words_of(labels.get(head, head)), head) for head in heads}
        return sorted(best, key=lambda each: keys[each.rule.head.predicate])
    measure = _measure(order)

    def key(each: ScoredRule) -> tuple[float, int, str]:
        value = measure(each)
        return 1 if value is None else -value, -each.measures.support, each.id

    return sorted(rules, key=key)


def _measure(name: str) -> Callable[[ScoredRule], float | None]:
    return attrgetter(_PATHS[name])
