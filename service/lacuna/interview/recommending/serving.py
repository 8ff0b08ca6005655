"""Recommend from a KB, if need be within the second that Wikibase waits."""

import threading
from concurrent import futures
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from lacuna.errors import UnavailableError
from lacuna.interview.recommending.models import RecommenderReply, RecommenderRequest
from lacuna.interview.recommending.names import Properties
from lacuna.jobs.runner import JobRunner
from lacuna.kb.catalog import Catalog
from lacuna.kb.store import Store
from lacuna.progress import Progress, silent

if TYPE_CHECKING:
    from lacuna.interview.modelling import QuestionModel
    from lacuna.interview.recommending.recommender import Recommender

_PATIENCE_SECONDS = 0.25


class _Ready(NamedTuple):
    recommender: "Recommender"
    model: "QuestionModel | None"
    """Prepared for the recommender's profile."""


@dataclass
class _Slot:
    ready: _Ready | None = None
    update: "futures.Future[None] | None" = None
    starting: threading.Lock = field(default_factory=threading.Lock)
    building: threading.Lock = field(default_factory=threading.Lock)


_slots: "WeakKeyDictionary[Store, _Slot]" = WeakKeyDictionary()


def recommend(
    store: Store,
    jobs: JobRunner,
    request: RecommenderRequest,
    progress: Progress = silent,
    *,
    wait: bool = True,
) -> RecommenderReply:
    """The properties that an item is most likely to lack.

    Without `wait`, reading the facts and fitting go on in the background, and the reply is from the best that
    is at hand: the previous revision, or no question model, or at the very first only the predicates' sizes.
    """
    slot = _slots.setdefault(store, _Slot())
    if wait:
        _update(slot, store, jobs, progress, wait=True)
    else:
        _update_briefly(slot, store, jobs)
    if ready := slot.ready:
        return ready.recommender.recommend(request, ready.model)
    return _by_size(store.catalog(), request)


def _update(slot: _Slot, store: Store, jobs: JobRunner, progress: Progress, *, wait: bool) -> None:
    # Loading scipy and numba takes longer than a request may.
    from lacuna.interview.recommending.recommender import Recommender
    from lacuna.profile.building import current_profile

    with slot.building:
        profile = current_profile(store)
        if not slot.ready or slot.ready.recommender.profile is not profile:
            slot.ready = _Ready(Recommender(profile), None)
        recommender, had_model = slot.ready

    from lacuna.interview.serving import current_model

    # It is still being fitted, or the queue of jobs is full.
    with nullcontext() if wait else suppress(UnavailableError):
        profile, model = current_model(
            store, jobs, progress, refit="now" if wait else "background", wait=wait
        )
        if profile is recommender.profile:
            if not had_model:
                recommender.recommend(RecommenderRequest(), model)  # No request is to wait for compiling.
            with slot.building:
                if slot.ready.recommender is recommender:
                    slot.ready = _Ready(recommender, model)


def _update_briefly(slot: _Slot, store: Store, jobs: JobRunner) -> None:
    """Start an update unless one is under way, and give it a moment in which to end or to raise."""

    def work() -> None:
        try:
            _update(slot, store, jobs, silent, wait=False)
            update.set_result(None)
        except Exception as error:
            update.set_exception(error)

    with slot.starting:
        if slot.update and not slot.update.done():
            return
        slot.update = update = futures.Future[None]()
        threading.Thread(target=work, name="recommender", daemon=True).start()
    if futures.wait([update], _PATIENCE_SECONDS).done:
        update.result()


def _by_size(catalog: Catalog, request: RecommenderRequest) -> RecommenderReply:
    properties = Properties(catalog)
    sizes = np.array([sum(catalog.predicates[p].facts for p in each) for each in properties.predicates])
    return properties.reply(request.properties, sizes / sizes.max(initial=1))
