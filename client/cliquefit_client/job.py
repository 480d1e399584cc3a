"""A fit that the service has accepted."""

import math
import time
from collections.abc import Callable

from cliquefit_client.connection import Connection
from cliquefit_client.data import discard
from cliquefit_client.errors import FitCancelledError, FitFailedError, UnreachableError
from cliquefit_client.fit import Fit
from cliquefit_client.shapes import Json, Progress, Status

OnProgress = Callable[[Progress], object]

# Short enough for gateways, which cut quiet connections.
_HOLD_SECONDS = 25


class Job:
    """`status` and `progress` are as of the last call that asked the service."""

    def __init__(self, connection: Connection, state: Json, upload: str | None = None) -> None:
        self._connection, self._state, self._upload = connection, state, upload
        self.id: str = state["id"]
        self.name: str | None = state["name"]

    def __repr__(self) -> str:
        return f"<Job {self.id}: {self.status}>"

    @property
    def status(self) -> Status:
        status: Status = self._state["status"]
        return status

    @property
    def progress(self) -> Progress:
        progress: Progress = self._state["progress"]
        return progress

    def refresh(self) -> Status:
        self._call("GET")
        return self.status

    def wait(self, timeout: float | None = None, *, on_progress: OnProgress | None = None) -> Fit:
        """Raises `TimeoutError` after `timeout` seconds, and leaves the fit running.

        `on_progress` is called about once a second, and at the end.
        """
        try:
            self._await_end(math.inf if timeout is None else timeout, on_progress)
        except (KeyboardInterrupt, TimeoutError, UnreachableError) as error:
            error.add_note(f"The fit goes on. To wait for it again, or to stop it, use client.job({self.id!r}).")
            raise
        if self.status == "failed":
            raise FitFailedError(self._state["error"])
        if self.status == "cancelled":
            raise FitCancelledError(f"The fit {self.id} was cancelled, and has no model.")
        return Fit(self._connection, self.id)

    def stop(self) -> Fit:
        """Ends the fit now, and returns its best model. A fit that has none yet is cancelled."""
        self._call("POST", "/stop")
        return self.wait()

    def cancel(self) -> None:
        """Ends the fit and keeps no model. A finished fit stays as it is."""
        self._call("POST", "/cancel")

    def delete(self) -> None:
        """Cancels the fit if need be, and removes it from the service."""
        self._connection.send("DELETE", f"fits/{self.id}")
        self._discard_upload()

    def _await_end(self, timeout: float, on_progress: OnProgress | None) -> None:
        deadline = time.monotonic() + timeout
        while True:
            hold = int(max(0, min(1 if on_progress else _HOLD_SECONDS, deadline - time.monotonic())))
            self._call("GET", headers={"Prefer": f"wait={hold}"})
            if on_progress:
                on_progress(self.progress)
            if self._state["finished_at"]:
                return
            if time.monotonic() >= deadline:
                raise TimeoutError(f"The fit is still {self.status} after {timeout} seconds.")
            if not hold:  # the service waits whole seconds only
                time.sleep(max(0, min(0.1, deadline - time.monotonic())))

    def _call(self, method: str, action: str = "", headers: dict[str, str] | None = None) -> None:
        self._state = self._connection.send(method, f"fits/{self.id}{action}", headers=headers).json()
        if self._state["finished_at"]:
            self._discard_upload()

    def _discard_upload(self) -> None:
        discard(self._connection, self._upload)
        self._upload = None
