"""Which predicate to audit first."""

from statistics import fmean

from lacuna.confidence.audits.models import Advice, AdvicePage
from lacuna.confidence.audits.records import read_audits
from lacuna.confidence.measures import ScoredRule
from lacuna.confidence.rescoring import rescore
from lacuna.kb.store import Store
from lacuna.paging import PageRequest, slice_page
from lacuna.profile.caching import cached
from lacuna.profile.labels import labels_of
from lacuna.profile.popularity import Popularity
from lacuna.profile.profile import Profile
from lacuna.progress import Progress

_RULES_WEIGHED = 20
"""Of each head, those with the most support. They hold nearly all that is at stake."""


def advise(store: Store, request: PageRequest, progress: Progress) -> AdvicePage:
    """Rank the heads of stored rules by their likely missing facts, and by the doubt that is left."""
    rescored = rescore(store, progress=progress)
    profile, latest = rescored.in_force.profile, {a.predicate: a.id for a in reversed(read_audits(store))}
    by_head: dict[str, list[ScoredRule]] = {}
    for each in rescored.rules:
        if each.measures.predictions:
            by_head.setdefault(each.rule.head.predicate, []).append(each)
    advice, popularity = [], Popularity(profile)
    for done, (head, rules) in enumerate(by_head.items()):
        progress("Weighing predicates", done, len(by_head))
        doubt = fmean(each.confidence.high - each.confidence.low for each in rules)
        at_most = fmean(1 - each.measures.support / each.measures.predictions for each in rules)
        worth = _at_stake(store, profile, popularity, rules) * doubt / at_most if at_most else 0
        advice.append(
            Advice(predicate=head, rules=len(rules), doubt=doubt, worth=worth, audit=latest.get(head))
        )
    progress("Weighing predicates", len(by_head), len(by_head))
    positions, cursor = slice_page(request, len(advice))
    page = sorted(advice, key=lambda each: (-each.worth, each.predicate))[positions]
    return AdvicePage(
        next_cursor=cursor,
        revision=profile.snapshot.catalog.revision,
        advice=page,
        total=len(advice),
        labels=labels_of(store, [each.predicate for each in page]),
    )


def _at_stake(store: Store, profile: Profile, popularity: Popularity, rules: list[ScoredRule]) -> float:
    best = sorted(rules, key=lambda each: (-each.measures.support, each.id))[:_RULES_WEIGHED]
    predicates = sorted({atom.predicate for each in best for atom in each.rule.atoms})
    key = f"worth {best[0].rule.head.predicate}"
    stamp = " ".join([profile.snapshot.catalog.stamp(predicates), *(each.id for each in best)])

    def weigh() -> float:
        from lacuna.confidence.modelling.audit_drawing import worth_of_audit
        from lacuna.confidence.modelling.pool import build_pool
        from lacuna.rules.matcher import Matcher

        matcher = Matcher(profile.snapshot)
        return worth_of_audit(
            build_pool(profile, matcher, [each.rule for each in best], popularity=popularity)
        )

    return float(cached(store.cache, key, stamp, weigh))
