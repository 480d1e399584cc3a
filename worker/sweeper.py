"""The chores that make up for whatever was lost. Any number of sweepers may run at once."""

import threading
import time

import structlog

from store import queue, recovery, tallies
from store.database import Database, UnavailableError
from worker.dispatch import Dispatcher
from worker.settings import Settings

log = structlog.get_logger()

_SWEEP_SECONDS = 1
_TIDY_SECONDS = 10
_MAX_WAKEUPS = 16


class Sweeper(threading.Thread):
    def __init__(self, database: Database, dispatcher: Dispatcher, settings: Settings) -> None:
        super().__init__(name="sweeper", daemon=True)
        self._database = database
        self._dispatcher = dispatcher
        self._settings = settings
        self._closing = threading.Event()
        self._reclaim_from = self._tidy_at = 0.0

    def close(self) -> None:
        self._closing.set()

    def run(self) -> None:
        while not self._closing.wait(_SWEEP_SECONDS):
            try:
                self.sweep()
            except Exception:
                log.exception("sweep failed")

    def sweep(self) -> None:
        try:
            if time.monotonic() >= self._reclaim_from:
                recovery.reclaim_expired(self._database)
            self._wake_for_waiting_fits()
            self._tidy()
        except UnavailableError:
            # Workers could not renew their leases either. Give them time, or an outage would cost lives.
            self._reclaim_from = time.monotonic() + self._settings.lease_seconds

    def _wake_for_waiting_fits(self) -> None:
        # Unread wake-ups mean that every worker is busy, and more would only pile up.
        waiting = queue.count_waiting(self._database)
        if waiting and not self._dispatcher.has_unread_wakeups():
            for _ in range(min(waiting, _MAX_WAKEUPS)):
                self._dispatcher.wake()

    def _tidy(self) -> None:
        if days := self._settings.retention_days:
            recovery.erase_finished(self._database, older_than_seconds=days * 86_400)
        if time.monotonic() >= self._tidy_at:
            queue.forget_old_usage(self._database)
            tallies.compact(self._database)
            self._tidy_at = time.monotonic() + _TIDY_SECONDS
