"""Keeps numba's cache true after an edit or an upgrade.

By itself it looks only at a kernel's own file, and would go on running the old code of a helper in another.
"""

import functools
import hashlib
import math
import re
import time
from collections.abc import Callable
from pathlib import Path

from numba import config
from numba.core import caching, event

_SPELL_SECONDS = 10
_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from (core[\w.]*) import (.*)|^import (core[\w.]*)", re.MULTILINE)


@functools.cache
def _imported_by(file: Path) -> list[Path]:
    modules = []
    for parent, names, plain in _IMPORT.findall(file.read_text("utf-8")):
        modules += [parent or plain, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
    return [path for module in modules if (path := _ROOT / f"{module.replace('.', '/')}.py").is_file()]


@functools.cache
def _fingerprint(file: Path) -> bytes:
    """Of a source file and all of the engine that it imports."""
    return hashlib.sha256(file.read_bytes() + b"".join(map(_fingerprint, _imported_by(file)))).digest()


class _Fingerprinted:
    _py_file: str

    def get_source_stamp(self) -> bytes:
        return _fingerprint(Path(self._py_file))


class ChosenFolder(_Fingerprinted, caching.UserProvidedCacheLocator): ...  # type: ignore[misc]


class BesideTheSource(_Fingerprinted, caching.InTreeCacheLocator): ...  # type: ignore[misc]


class UsersCacheFolder(_Fingerprinted, caching.UserWideCacheLocator): ...  # type: ignore[misc]


def watch_imports() -> None:
    """Call before declaring a kernel. The places tried are numba's own, in its order."""
    places = ChosenFolder, BesideTheSource, UsersCacheFolder
    config.CACHE_LOCATOR_CLASSES = ",".join(f"{__name__}.{place.__name__}" for place in places)


def on_compiling(say: Callable[[], object]) -> None:
    """Call `say` when the cache fails and a spell of compiling begins, which explains a wait of seconds."""

    class Listener(event.Listener):  # type: ignore[misc]
        quiet_from = 0.0

        def on_start(self, _: object) -> None:
            if time.monotonic() >= self.quiet_from:
                say()
            self.quiet_from = math.inf

        def on_end(self, _: object) -> None:
            self.quiet_from = time.monotonic() + _SPELL_SECONDS

    event.register("numba:compile", Listener())
