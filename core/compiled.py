"""How kernels are compiled.

Sums keep their order, so that results repeat bit for bit in any lane or thread.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

from core.kernel_cache import watch_imports

_Function = TypeVar("_Function", bound=Callable[..., Any])

# In kernels `int` keeps an unsigned type, and mixed with a signed one that gives a float.
signed = cast(Callable[[Any], int], np.int64)


def kernel(function: _Function) -> _Function:
    """A function called from Python. It releases the GIL, and is cached on disk."""
    return _cached(function)


def lean_kernel(function: _Function) -> _Function:
    """A kernel that cannot allocate, and so counts no references, which threads would contend for."""
    return _cached(function, _nrt=False)


def _cached(function: _Function, **options: bool) -> _Function:
    watch_imports()
    return cast(_Function, njit(cache=True, nogil=True, error_model="numpy", **options)(function))


def inlined(function: _Function) -> _Function:
    """A helper of kernels. It cannot allocate either."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(_Function, njit(error_model="numpy", **options)(function))


def pasted(function: _Function) -> _Function:
    """A helper that calls large kernels. Compiled on its own, it would have them all optimised once more."""
    return cast(_Function, njit(inline="always")(function))
