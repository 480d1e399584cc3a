"""How kernels are compiled.

Sums keep their order, so that results repeat bit for bit in any lane or thread.
numba's cache does not see edits to a callee in another file; `make clean` empties it.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])

# In kernels `int` keeps an unsigned type, and mixed with a signed one that gives a float.
signed = cast(Callable[[Any], int], np.int64)


def kernel(function: _Function) -> _Function:
    """A function called from Python. It releases the GIL, and is cached on disk."""
    return cast(_Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def lean_kernel(function: _Function) -> _Function:
    """A kernel that cannot allocate, and so counts no references, which threads would contend for."""
    return cast(_Function, njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function))


def inlined(function: _Function) -> _Function:
    """A helper of kernels. It cannot allocate either."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(_Function, njit(error_model="numpy", **options)(function))
