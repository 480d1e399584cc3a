"""Keeps heavy work from delaying other requests.

Parsing holds the interpreter's lock throughout, so a thread only does for small inputs. The rest go to helper
processes, which start on demand, one per core at most, and whose death fails only the request in hand.
"""

import functools
import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar, TypeVarTuple

from anyio import BrokenWorkerProcess, CapacityLimiter, Semaphore, move_on_after, to_process, to_thread

from core.errors import CliquefitError

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")

SMALL_BYTES = 256 * 1024


async def offload(function: Callable[[*_Arguments], _Result], *arguments: *_Arguments, small: bool) -> _Result:
    """Run a pure function that a helper can import cheaply, such as those of `app.conversions`."""
    with _short_of_memory():
        if small:
            return await to_thread.run_sync(function, *arguments)
        return await to_process.run_sync(_without_collector, function, arguments, cancellable=True)


async def offload_inference(
    function: Callable[[*_Arguments], _Result], *arguments: *_Arguments, seconds: float, at_once: int
) -> _Result:
    """Inference can run long. So it has turns of its own, and its helper is killed when its time is up."""
    async with _inference_turns(at_once):
        with _short_of_memory(), move_on_after(seconds):
            own = CapacityLimiter(1)
            return await to_process.run_sync(_without_collector, function, arguments, cancellable=True, limiter=own)
    detail = f"The prediction passed the limit of {seconds:g} seconds. Send fewer rows, or ask for fewer targets."
    raise CliquefitError("too_complex", detail)


@functools.cache
def _inference_turns(at_once: int) -> Semaphore:
    return Semaphore(at_once)


@contextmanager
def _short_of_memory() -> Iterator[None]:
    try:
        yield
    except (BrokenWorkerProcess, MemoryError):
        raise CliquefitError("unavailable", "The service is short of memory. Try again shortly.") from None


def _without_collector(function: Callable[[*_Arguments], _Result], arguments: tuple[*_Arguments]) -> _Result:
    """The cycle collector would walk a large document's millions of lists over and over, and find nothing."""
    gc.disable()
    try:
        return function(*arguments)
    finally:
        gc.enable()
