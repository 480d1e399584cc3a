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
        self._swept_at = time.time()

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
            waiting = queue.count_waiting(self._database)
            # By the wall clock, as leases are: the other one stands still while a laptop sleeps.
            if time.time() - self._swept_at > _SWEEP_SECONDS + self._settings.lease_seconds / 2:
                self._pardon_workers()
            if time.monotonic() >= self._reclaim_from:
                waiting += recovery.reclaim_expired(self._database)
            self._wake_for(waiting)
            self._tidy()
        except UnavailableError:
            self._pardon_workers()
        self._swept_at = time.time()

    def _pardon_workers(self) -> None:
        """What held up this sweeper probably held up their renewals too, and must not count against their fits."""
        self._reclaim_from = time.monotonic() + self._settings.lease_seconds

    def _wake_for(self, waiting: int) -> None:
        # Unread wake-ups mean that every worker is busy, and more would only pile up.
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
