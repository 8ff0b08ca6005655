"""How Lacuna uses numba: serial functions that are cached on disk and release the GIL, run in threads.

numba's own `parallel=True` aborts when two threads call it, and sums differently for each number of threads.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    return cast(Function, njit(**_OPTIONS)(function))


def compiled_in_place(function: Function) -> Function:
    """Such a function cannot allocate, and so need not count references to its arrays."""
    return cast(Function, njit(**_OPTIONS, _nrt=False)(function))  # type: ignore[call-overload]


def inlined(function: Function) -> Function:
    """For the inner loops of compiled functions. It cannot allocate either.

    A call from Python runs it uncompiled: to leave out that entry spares a fifth of the time to compile.
    """
    register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function)
    return function


def num_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """The results in the order of the items. Work not yet begun is dropped if the caller stops early."""
    pool = ThreadPoolExecutor(threads or num_cores())
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
