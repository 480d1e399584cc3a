"""The threads of one fit."""

import functools
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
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
        """Results in the items' order, from at most `most` threads."""
        results: dict[int, _Result] = {}
        pending = enumerate(items)

        def drain() -> None:
            try:
                for position, item in pending:
                    self.interrupt()
                    results[position] = work(item)
            finally:
                deque(pending, maxlen=0)  # after a failure, leave the others nothing more to start

        self.together(drain, min(len(items), most or self.threads))
        return [results[position] for position in range(len(items))]

    def together(self, work: Callable[[], None], hands: int) -> None:
        """Run `work` on up to `hands` threads at once.

        The caller is one, and never waits for another that has not started, so calls may nest.
        """
        helpers = [self._pool.submit(work) for _ in range(min(hands, self.threads) - 1)]
        try:
            work()
        finally:
            failures = [helper.exception() for helper in helpers if not helper.cancel()]
        for failure in filter(None, failures):
            raise failure

    def close(self) -> None:
        self._pool.shutdown()
