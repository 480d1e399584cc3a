"""Holds `Prefer: wait` requests until their fits end, without a thread or a connection each."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Iterator

from anyio import to_thread

from store import fits
from store.database import Database, UnavailableError

MAX_WAIT_SECONDS = 60
_RECHECK_SECONDS = 0.5
_IDS_PER_QUERY = 1000
_WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+(?:\.[0-9]+)?)', re.IGNORECASE)


def seconds_to_wait(prefer: str) -> float:
    """RFC 7240 has a server ignore a preference that it does not understand."""
    match = _WAIT.search(prefer)
    return min(float(match[1]), MAX_WAIT_SECONDS) if match else 0


class Waiters:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._events: dict[str, set[asyncio.Event]] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._closing = False

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._loop = asyncio.get_running_loop()
        rechecking = asyncio.create_task(self._recheck())
        try:
            yield
        finally:
            self._loop = None
            rechecking.cancel()

    @contextlib.contextmanager
    def watching(self, fit_id: str) -> Iterator[asyncio.Event]:
        """An event set when the fit ends. Enter before reading the fit, or its end may fall between."""
        event, events = asyncio.Event(), self._events.setdefault(fit_id, set())
        events.add(event)
        if self._closing:
            event.set()
        try:
            yield event
        finally:
            events.remove(event)
            if not events:
                del self._events[fit_id]

    def notify(self, fit_id: str) -> None:
        """May be called from any thread."""
        if loop := self._loop:
            loop.call_soon_threadsafe(self._release, fit_id)

    def release_all(self) -> None:
        self._closing = True
        for fit_id in self._events:
            self._release(fit_id)

    def _release(self, fit_id: str) -> None:
        for event in self._events.get(fit_id, ()):
            event.set()

    async def _recheck(self) -> None:
        """Catch the endings that nobody announced here: a lost message, or the work of another process."""
        while True:
            await asyncio.sleep(_RECHECK_SECONDS)
            watched = list(self._events)
            with contextlib.suppress(UnavailableError):
                for start in range(0, len(watched), _IDS_PER_QUERY):
                    batch = set(watched[start : start + _IDS_PER_QUERY])
                    for fit_id in batch - await to_thread.run_sync(fits.unfinished_among, self._database, batch):
                        self._release(fit_id)
