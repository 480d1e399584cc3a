"""Keeps numba's cache true after an edit or an upgrade.

By itself it looks only at a kernel's own file, and would go on running the old code of a helper in another.
"""

import functools
import hashlib
import re
from pathlib import Path

from numba import config
from numba.core import caching

_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^(?:from|import) (core\.[\w.]+)", re.MULTILINE)


@functools.cache
def _fingerprint(file: Path) -> bytes:
    """Of a source file and all of the engine that it imports."""
    source = file.read_bytes()
    imported = [_ROOT / f"{name.decode().replace('.', '/')}.py" for name in _IMPORT.findall(source)]
    return hashlib.sha256(source + b"".join(map(_fingerprint, imported))).digest()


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
