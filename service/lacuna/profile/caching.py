"""Keeps on disk what follows from a KB's facts and its users' corrections."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from lacuna.kb.cache import Cache
from lacuna.kb.catalog import Catalog


def stamp_of(catalog: Catalog, corrections_version: int) -> str:
    """Differs whenever the facts or the corrections may differ."""
    return f"{catalog.id} {catalog.change} {corrections_version}"


def cached(cache: Cache, key: str, stamp: str, compute: Callable[[], object]) -> Any:
    """What `compute` gives, as JSON reads it back. Models become dicts."""
    stored = cache.get(key, stamp)
    if not stored:
        stored = [np.frombuffer(json.dumps(compute(), default=dict).encode(), np.uint8)]
        cache.put(key, stamp, stored)
    return json.loads(stored[0].tobytes())
