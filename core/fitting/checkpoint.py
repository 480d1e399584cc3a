"""A fit's state as bytes. It is a cache: where it cannot be used, the fit starts again and ends the same."""

import dataclasses
import functools
import hashlib
import io
import pickle
from pathlib import Path
from typing import Any

_ALLOWED = {
    ("core.fitting.climb", "ClimbState"),
    ("core.result", "Notice"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
}


@functools.cache
def _engine_version() -> bytes:
    """Any change to the engine may change a fit's course, and half of one course is no use to another."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


class _StateReader(pickle.Unpickler):
    """Builds only arrays and the engine's own records, so that a checkpoint cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _ALLOWED:
            return super().find_class(module, name)
        if module.startswith("core.fitting.") and dataclasses.is_dataclass(found := super().find_class(module, name)):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a fit's state")


def save(state: object) -> bytes:
    return _engine_version() + pickle.dumps(state, protocol=4)


def restore(checkpoint: bytes) -> Any:
    """None if another version of the engine wrote it."""
    stream = io.BytesIO(checkpoint)
    return _StateReader(stream).load() if stream.read(len(_engine_version())) == _engine_version() else None
