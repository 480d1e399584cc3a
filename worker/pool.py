"""Embedded mode: worker processes that `cliquefit serve` starts and keeps alive."""

import contextlib
import os
import select
import socket
import subprocess
import sys
import threading
from collections.abc import Callable

import structlog

from store import recovery
from store.database import Database, UnavailableError
from store.leases import Holder
from worker.dispatch import WARMING_UP

log = structlog.get_logger()

_GRACE_SECONDS = 8
_MAX_PAUSE_SECONDS = 30


class Pool:
    """The workers share one pipe as their input, and each byte wakes one of them.

    A worker writes an empty line when it is ready, and then the id of each fit that it ends.
    """

    def __init__(self, database: Database, size: int) -> None:
        self.on_end: Callable[[str], None] = lambda _: None
        self._database = database
        self._wakeups, self._waker = os.pipe()
        os.set_blocking(self._waker, False)
        self._ready: set[int] = set()
        self._closing = threading.Event()
        self._spawning = threading.Lock()
        self._processes: dict[int, subprocess.Popen[str]] = {}
        self._supervisors = [threading.Thread(target=self._supervise, args=(n,)) for n in range(size)]
        log.info(WARMING_UP)
        for supervisor in self._supervisors:
            supervisor.start()

    def is_ready(self) -> bool:
        return bool(self._ready)

    def wake(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.write(self._waker, b".")

    def has_unread_wakeups(self) -> bool:
        return bool(select.select([self._wakeups], [], [], 0)[0])

    def close(self) -> None:
        """The workers save their fits, hand them back and exit."""
        with self._spawning:
            self._closing.set()
        for process in self._processes.values():
            process.terminate()
        for slot, process in self._processes.items():
            self._supervisors[slot].join(_GRACE_SECONDS)
            process.kill()

    def _supervise(self, slot: int) -> None:
        pause = 0.0
        while not self._closing.wait(pause):
            with self._spawning:
                if self._closing.is_set():
                    return
                # -P keeps the working folder off the path, where the user may have a `worker` of their own.
                command = [sys.executable, "-P", "-m", "worker.pool_process"]
                process = subprocess.Popen(command, stdin=self._wakeups, stdout=subprocess.PIPE, text=True)
                self._processes[slot] = process
            with process:
                for line in process.stdout or ():
                    self._ready.add(slot)
                    if fit_id := line.strip():
                        self.on_end(fit_id)
            # Back off from a worker that cannot even start.
            pause = 0.1 if slot in self._ready else min(2 * pause + 0.5, _MAX_PAUSE_SECONDS)
            self._ready.discard(slot)
            if not self._closing.is_set():
                log.warning("worker exited", pid=process.pid, status=process.returncode)
            with contextlib.suppress(UnavailableError):
                recovery.reclaim_from(self._database, Holder(socket.gethostname(), process.pid))
                self.wake()
