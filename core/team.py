"""The threads of one fit."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from threadpoolctl import threadpool_limits

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@functools.cache
def _silence_blas_threads() -> None:
    """They spin against a fit's own threads, and would make sums depend on the machine's cores."""
    threadpool_limits(1, user_api="blas")


class Team:
    """Maps work over threads. `interrupt` is called before each item, and may raise to abandon the work."""

    def __init__(self, threads: int = 1, interrupt: Callable[[], None] = lambda: None) -> None:
        _silence_blas_threads()
        self.threads = threads
        self.interrupt = interrupt
        self._pool = ThreadPoolExecutor(max(1, threads - 1), thread_name_prefix="fit")

    def map(self, work: Callable[[_Item], _Result], items: Sequence[_Item], most: int | None = None) -> list[_Result]:
        """Results in the items' order, from at most `most` threads.

        The caller works too and never waits for a helper that has not started, so calls may nest.
        """
        hands = min(self.threads, len(items), most or self.threads)
        if hands <= 1:
            return [self._after_asking(work, item) for item in items]
        results: dict[int, _Result] = {}
        pending = enumerate(items)

        def drain() -> None:
            for position, item in pending:
                results[position] = self._after_asking(work, item)

        helpers = [self._pool.submit(drain) for _ in range(hands - 1)]
        try:
            drain()
        except BaseException:
            for _ in pending:  # leave the helpers nothing more to start
                pass
            wait([helper for helper in helpers if not helper.cancel()])
            raise
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [results[position] for position in range(len(items))]

    def _after_asking(self, work: Callable[[_Item], _Result], item: _Item) -> _Result:
        self.interrupt()
        return work(item)

    def close(self) -> None:
        self._pool.shutdown()
