"""Finds all plain gaps of a KB, as arrays."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lacuna.kb.relation import Counts, Floats, Ids, Mask, among, distinct
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.gaps.models import Kind
from lacuna.profile.peers import MIN_PEERS, Peers, Sets, without_copies
from lacuna.profile.profile import Profile
from lacuna.profile.shares import share_interval

WANTED_ROLES = ("knowledge", "label", "identifier")
_PREDICATES_AT_ONCE = 256
# Peers of whom so few have a predicate are things of another sort, to which it does not apply.
_OTHER_SORT_SIZE, _OTHER_SORT_SHARE = 5, 0.2


class Lack(NamedTuple):
    """What is missing."""

    kind: Kind
    predicate: int
    language: str | None = None


class Cause(NamedTuple):
    """Why it is expected: `having` of `peers` have it. For a twin, these count pairs and not entities."""

    lack: Lack
    having: int
    peers: int
    shared_class: int | None = None
    shared_predicate: int | None = None


@dataclass(frozen=True, eq=False)
class Findings:
    """One row for each gap, the surest first. Those with one cause are together."""

    causes: list[Cause]
    scores: Floats
    """For each cause, the lower end of the 95% interval of its share."""
    cause: Counts
    entities: Ids
    objects: Ids
    """The other end of a twin's missing fact; -1 for other gaps."""


class _Found(NamedTuple):
    cause: Cause
    entities: Ids
    objects: Ids | None = None


@lru_cache(maxsize=1)
def find_gaps(profile: Profile, min_share: float) -> Findings:
    """What entities lack although `min_share` of their peers have it, and the missing halves of twins.

    An entity has a predicate if a twin says so. Each gap comes once, with its best reason: a class if there
    is one, and among equals the surest.
    """
    wanted = [p for p in profile.snapshot.catalog.by_term.values() if profile.roles[p.id] in WANTED_ROLES]
    speakers = [predicate.id for predicate in without_copies(profile, wanted)]
    search = _Search(profile, min_share)
    found = [
        *search.missing_predicates(speakers),
        *(each for predicate in speakers for each in search.missing_languages(predicate)),
        *(each for predicate in wanted for each in _missing_halves(profile, predicate.id)),
    ]
    scores, _ = share_interval([each.cause.having for each in found], [each.cause.peers for each in found])
    order = np.argsort(-scores, kind="stable")
    found = [found[position] for position in order]
    nothing = np.empty(0, np.int32)
    objects = (np.full(len(ids), -1, np.int32) if ends is None else ends for _, ids, ends in found)
    return Findings(
        causes=[each.cause for each in found],
        scores=scores[order],
        cause=np.repeat(np.arange(len(found)), np.array([len(each.entities) for each in found], np.int64)),
        entities=np.concatenate([nothing, *(each.entities for each in found)]),
        objects=np.concatenate([nothing, *objects]),
    )


class _Search:
    def __init__(self, profile: Profile, min_share: float) -> None:
        self._profile, self._min_share = profile, min_share
        self._peers = Peers(profile, _OTHER_SORT_SIZE)
        self._overlaps = lru_cache(maxsize=1024)(lambda group: self._peers.count(self._peers.members(group)))

    def missing_predicates(self, predicates: list[int]) -> Iterator[_Found]:
        peers = self._peers
        for start in range(0, len(predicates), _PREDICATES_AT_ONCE):
            block = predicates[start : start + _PREDICATES_AT_ONCE]
            subjects = [self._profile.merged(predicate).distinct_subjects for predicate in block]
            counts = Sets(subjects, len(self._profile.snapshot.terms)).by_set @ peers.by_entity
            for row, (predicate, holders) in enumerate(zip(block, subjects, strict=True)):
                span = slice(counts.indptr[row], counts.indptr[row + 1])
                having = np.zeros(len(peers), np.int64)
                having[counts.indices[span]] = counts.data[span]
                for group, entities in self._lacking(having, peers.sizes, holders):
                    if len(entities := entities[~self._of_another_sort(entities, group, having, holders)]):
                        lack = Lack("predicate", predicate)
                        yield _Found(self._cause(lack, group, having, peers.sizes), entities)

    def missing_languages(self, predicate: int) -> Iterator[_Found]:
        """Only entities with some value count: one with none has a gap of the other kind, or no gap."""
        facts = self._profile.merged(predicate)
        by_tag = _subjects_by_language(self._profile.snapshot, facts.subjects, facts.objects)
        holders = facts.distinct_subjects
        if not by_tag or len(holders) < MIN_PEERS:
            return
        sizes = self._peers.count(holders)
        sizes[self._peers.num_classes :] = 0
        for tag, tagged in by_tag.items():
            lack = Lack("language", predicate, tag)
            variants = [found for other, found in by_tag.items() if other.startswith(f"{tag}-")]
            served = distinct(np.concatenate([tagged, *variants]))
            having = self._peers.count(tagged)
            rest = holders[~among(holders, served)]
            for group, entities in self._lacking(having, sizes, served):
                if len(entities := entities[among(entities, holders)]):
                    yield _Found(self._cause(lack, group, having, sizes), entities)
                    rest = rest[~among(rest, entities)]
            if len(rest) and len(tagged) / len(holders) >= self._min_share:
                yield _Found(Cause(lack, len(tagged), len(holders), shared_predicate=predicate), rest)

    def _lacking(self, having: Counts, sizes: Counts, holders: Ids) -> Iterator[tuple[int, Ids]]:
        """The groups in which nearly all are holders, each with the others for whom it is the best."""
        peers = self._peers
        groups = np.flatnonzero((having < sizes) & (sizes >= MIN_PEERS) & (having > 0))
        groups = groups[having[groups] / sizes[groups] >= self._min_share]
        if not len(groups):
            return
        scores, _ = share_interval(having[groups], sizes[groups])
        groups = groups[np.lexsort((-scores, groups >= peers.num_classes))]
        ranks = np.full(len(peers), -1)
        ranks[groups] = np.arange(len(groups))
        # In a wide table each column is such a group, and it is quicker to start from the few who lack one.
        if peers.sizes[groups].sum() > len(peers.entities) + peers.by_set.nnz - having.sum():
            lacking, around = peers.around(peers.entities[~among(peers.entities, holders)])
            keys = (lacking << 32 | ranks[around])[ranks[around] >= 0]
        else:
            within, members = peers.within(groups)
            keys = (members.astype(np.int64) << 32 | ranks[within])[~among(members, holders)]
        keys.sort()
        best = keys[np.diff(keys >> 32, prepend=-1) > 0]
        order = np.argsort(best & 0xFFFFFFFF, kind="stable")
        entities, chosen = (best[order] >> 32).astype(np.int32), best[order] & 0xFFFFFFFF
        starts = np.flatnonzero(np.diff(chosen, prepend=-1))
        yield from zip(groups[chosen[starts]].tolist(), np.split(entities, starts)[1:], strict=True)

    def _of_another_sort(self, entities: Ids, group: int, having: Counts, holders: Ids) -> Mask:
        """Which entities the predicate does not apply to, such as firms among those who won a prize.

        They are in a class where nobody has it, or in a part of `group` where hardly anybody has.
        """
        peers = self._peers
        other = (having == 0) & (np.arange(len(peers)) < peers.num_classes)
        if peers.sizes[group] - having[group] >= _OTHER_SORT_SIZE * (1 - _OTHER_SORT_SHARE):
            members, overlaps = peers.members(group), self._overlaps(group)
            with_it = overlaps - peers.count(members[~among(members, holders)])
            other |= (overlaps >= _OTHER_SORT_SIZE) & (with_it <= _OTHER_SORT_SHARE * overlaps)
        owners, around = peers.around(entities)
        return among(entities, owners[other[around]])

    def _cause(self, lack: Lack, group: int, having: Counts, sizes: Counts) -> Cause:
        cause, shared = Cause(lack, int(having[group]), int(sizes[group])), int(self._peers.shared[group])
        if group < self._peers.num_classes:
            return cause._replace(shared_class=shared)
        return cause._replace(shared_predicate=shared)


def _subjects_by_language(snapshot: Snapshot, subjects: Ids, objects: Ids) -> dict[str, Ids]:
    literals = snapshot.is_literal[objects]
    found = defaultdict(list)
    for subject, value in zip(subjects[literals].tolist(), objects[literals].tolist(), strict=True):
        if (ending := snapshot.terms[value].rpartition('"')[2]).startswith("@"):
            found[ending[1:]].append(subject)
    return {tag: distinct(np.array(found[tag], np.int32)) for tag in sorted(found)}


def _missing_halves(profile: Profile, predicate: int) -> Iterator[_Found]:
    if not profile.twins[predicate]:
        return
    recorded, whole = profile.snapshot.relations[predicate], profile.merged(predicate)
    missing = ~among(whole.keys, recorded.keys)
    if missing.any():
        cause = Cause(Lack("twin", predicate), len(recorded), len(whole))
        yield _Found(cause, whole.subjects[missing], whole.objects[missing])
