"""Keeps heavy work from delaying other requests."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

from anyio import BrokenWorkerProcess, to_process, to_thread

from core.errors import CliquefitError

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")

_SMALL_BYTES = 256 * 1024


async def offload(function: Callable[[*_Arguments], _Result], *arguments: *_Arguments, size: int) -> _Result:
    """Run a pure function on `size` bytes of input.

    Parsing holds the interpreter's lock throughout, so a thread only does for small inputs. Large ones go to
    a helper process, which must be able to import the function: see `app.conversions`.
    """
    try:
        if size <= _SMALL_BYTES:
            return await to_thread.run_sync(function, *arguments)
        return await to_process.run_sync(function, *arguments, cancellable=True)
    except (BrokenWorkerProcess, MemoryError):
        raise CliquefitError("unavailable", "The service is short of memory. Try again shortly.") from None
