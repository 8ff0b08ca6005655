"""`kb.queue`."""

from typing import Any

from lacuna.facade import Group
from lacuna.interview.queue_models import QueuePage, QueueRequest


class Queue(Group):
    def list(self, **fields: Any) -> QueuePage:
        """A page of the entities most worth an interview. See `QueueRequest`; `class` is `class_`."""
        from lacuna.interview.queue import list_queue

        return list_queue(self._store, QueueRequest.parse(fields))
