"""Fill a new server's caches, so that the first visit to a page does not have to."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from lacuna.errors import LacunaError
from lacuna.knowledge_base import KnowledgeBase
from lacuna.progress import Progress


class _StoppedError(Exception):
    pass


@contextmanager
def warming(kb: KnowledgeBase) -> Iterator[None]:
    """Make the pages' slow reads in the background. Leaving ends them at their next report of progress."""
    stop = threading.Event()

    def check(stage: str, done: int, total: int | None) -> None:
        if stop.is_set():
            raise _StoppedError

    def read() -> None:
        # A fault of the KB is left for the request that meets it to report.
        with suppress(_StoppedError, LacunaError):
            read_ahead(kb, check)

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()  # A read that outlived the KB would start its database again.


def read_ahead(kb: KnowledgeBase, progress: Progress) -> None:
    """Read what the pages need, in the order in which they need it. It fits no model and starts no job."""
    # Loading these must not hold up the server's start.
    from lacuna.facade.audits import Audits
    from lacuna.facade.predictions import Predictions
    from lacuna.facade.rules import Rules
    from lacuna.interview.serving import current_model

    for read in (kb.predicates.list, kb.constraints.list, kb.gaps.list, partial(kb.entities.search, "a")):
        progress("Reading ahead", 0, None)
        read(limit=1)
    neediest = kb.queue.list(limit=1).entities
    Rules(kb.store, kb.jobs, progress).list(limit=1)
    Audits(kb.store, kb.jobs, progress).advice(limit=1)
    if kb.interviews.model().state == "ready":
        current_model(kb.store, kb.jobs, progress, refit="never")
    if neediest and kb.predictions.model().state == "ready":
        Predictions(kb.store, kb.jobs, progress).list(entity=neediest[0].entity, limit=1, refit="never")
