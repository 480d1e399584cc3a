"""Keeps heavy work from delaying other requests.

Parsing holds the interpreter's lock throughout, so a thread only does for small inputs. The rest go to helper
processes, which start on demand, one per core at most, and whose death fails only the request in hand.
"""

import gc
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

from anyio import BrokenWorkerProcess, to_process, to_thread

from core.errors import CliquefitError

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")

SMALL_BYTES = 256 * 1024


async def offload(function: Callable[[*_Arguments], _Result], *arguments: *_Arguments, small: bool) -> _Result:
    """Run a pure function that a helper can import cheaply, such as those of `app.conversions`."""
    try:
        if small:
            return await to_thread.run_sync(function, *arguments)
        return await to_process.run_sync(_without_collector, function, arguments, cancellable=True)
    except (BrokenWorkerProcess, MemoryError):
        raise CliquefitError("unavailable", "The service is short of memory. Try again shortly.") from None


def _without_collector(function: Callable[[*_Arguments], _Result], arguments: tuple[*_Arguments]) -> _Result:
    """The cycle collector would walk a large document's millions of lists over and over, and find nothing."""
    gc.disable()
    try:
        return function(*arguments)
    finally:
        gc.enable()
