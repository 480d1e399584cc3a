"""What a worker process does when woken, in either mode: take turns until no fit waits."""

import contextlib
import os
import socket
import time
from collections.abc import Callable

import structlog
from filelock import FileLock

from core.fitting.warm_up import warm_up
from core.kernel_cache import on_compiling
from store import leases
from store.database import UnavailableError
from worker import collector
from worker.settings import Settings
from worker.turn import Shutdown, Turn

log = structlog.get_logger()


class Runner:
    def __init__(self, settings: Settings, announce_end: Callable[[str], None]) -> None:
        self.shutdown = Shutdown()
        self._settings = settings
        self._announce_end = announce_end
        self._database = settings.open_database()
        self._holder = leases.Holder(socket.gethostname(), os.getpid())
        began = time.monotonic()
        on_compiling(lambda: log.info("compiling kernels, which later runs will load from a cache"))
        # One process compiles, and the others then load what it cached.
        with FileLock(settings.make_data_dir() / "kernels.lock"):
            warm_up()
        collector.settle()
        log.info("worker ready", pid=os.getpid(), seconds=round(time.monotonic() - began, 2))

    def drain(self) -> None:
        # If the database is away, the sweeper wakes a worker once it is back.
        with contextlib.suppress(UnavailableError):
            while not self.shutdown.requested and self._take_turn():
                pass

    def _take_turn(self) -> bool:
        lease = leases.claim(self._database, self._holder, seconds=self._settings.lease_seconds)
        if lease is None:
            return False
        log.info("fit claimed", fit=lease.fit_id, pid=self._holder.pid)
        if status := Turn(lease, self._settings, self.shutdown).take():
            self._announce_end(lease.fit_id)
            log.info("fit ended", fit=lease.fit_id, status=status, seconds=round(lease.used_seconds(), 3))
        return True
