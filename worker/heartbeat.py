"""The thread that keeps a lease alive, and tells the fit's own thread what has changed outside."""

import contextlib
import math
import threading
import time

from store.database import UnavailableError
from store.leases import Lease, LeaseLostError

_POLL_SECONDS = 0.25


class Heartbeat(threading.Thread):
    """The public attributes are plain flags, cheap enough to read many times a pass."""

    def __init__(self, lease: Lease) -> None:
        super().__init__(name="heartbeat", daemon=True)
        self.lost = False
        self.stop_requested = lease.stop_requested
        self.should_yield = False
        self.fits_on_host = 1
        self.overdue = False
        self.deadline = self.slice_ends = math.inf
        self._lease = lease
        self._ended = threading.Event()

    def end(self) -> None:
        self._ended.set()

    def run(self) -> None:
        # Renewals also record the time used, by which turns are shared out, so they are frequent.
        period = min(1, self._lease.seconds / 4)
        renew_at = time.monotonic() + period
        try:
            while not self._ended.wait(min(period, _POLL_SECONDS)):
                self.overdue = time.monotonic() >= self.deadline
                with contextlib.suppress(UnavailableError):
                    if time.monotonic() >= renew_at:
                        self._lease.renew()
                        renew_at = time.monotonic() + period
                    self.stop_requested, stop_waiting, self.fits_on_host = self._lease.news()
                    if stop_waiting or time.monotonic() >= self.slice_ends:
                        self.should_yield = self._lease.is_outranked()
        except LeaseLostError:
            self.lost = True
