"""One worker's turn at one fit: plan, step, save, and then finish it or hand it back."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

import structlog

from core.data.table import Table
from core.errors import CliquefitError
from core.fitting.fit import Fit
from core.problem import prepare
from core.spec import FitSpec
from store.database import UnavailableError
from store.job import Ending
from store.leases import Lease, LeaseLostError
from store.records import StoredResult
from worker.heartbeat import Heartbeat
from worker.settings import Settings

log = structlog.get_logger()

_Result = TypeVar("_Result")

# A turn lasts at least this long, and long enough for planning to be a small part of it.
SLICE_SECONDS = 2
SLICE_PER_PLANNING = 10
# The first save comes soon, to show progress. Later ones are spaced so as to take at most about 2% of a fit.
FIRST_SAVE_SECONDS = 0.25
SAVE_SECONDS = 1
WORK_PER_SAVE = 50
# A larger checkpoint is left out of most saves, so that the trace stays live. It then takes about 4% of a fit.
SMALL_CHECKPOINT_BYTES = 5_000_000
CHECKPOINT_BYTES_PER_SECOND = 4_000_000
_RETRY_SECONDS = 0.5


@dataclass
class Shutdown:
    """A plain flag, because a signal handler sets it, and must take no lock."""

    requested: bool = False


class _InterruptedError(Exception):
    """Leaves the engine in mid-step. The flags say why."""


class Turn:
    def __init__(self, lease: Lease, settings: Settings, shutdown: Shutdown) -> None:
        self._lease = lease
        self._settings = settings
        self._shutdown = shutdown
        self._heartbeat = Heartbeat(lease)
        self._log = log.bind(fit=lease.fit_id)
        # What may cut the engine's present work short, besides a lost lease and a shutdown.
        self._heeds_stop = False
        self._heeds_deadline = False

    def take(self) -> Ending | None:
        """How the fit ended, or None if it goes on elsewhere."""
        self._heartbeat.start()
        try:
            return self._run_or_fail()
        except LeaseLostError:
            self._log.info("fit dropped: it was cancelled, deleted or given to another worker")
        except UnavailableError:
            self._log.warning("fit left to its lease: the database is unavailable")
        finally:
            self._heartbeat.end()
        return None

    def _run_or_fail(self) -> Ending | None:
        try:
            return self._run()
        except (LeaseLostError, UnavailableError):
            raise
        except _InterruptedError:
            return self._hand_back() if self._shutdown.requested else self._end_without_model("cancelled")
        except CliquefitError as refusal:
            error = CliquefitError(refusal.code, refusal.detail, refusal.faults)
        except MemoryError:
            detail = "The worker ran out of memory. Fit a smaller model, or give the workers more memory."
            error = CliquefitError("too_complex", detail)
        except Exception:
            self._log.exception("fit met a bug")
            error = CliquefitError("internal", "The fit met a bug. The service's log has it, under the fit's id.")
        # Outside the handlers, whose tracebacks keep the fit's memory in use.
        return self._end_without_model("failed", error)

    def _run(self) -> Ending | None:
        began = time.monotonic()
        inputs = self._patiently(self._lease.load)
        spec = FitSpec.model_validate_json(inputs.spec)
        time_limit = min(spec.options.time_limit_seconds or float("inf"), self._settings.time_limit_seconds)
        self._heartbeat.deadline = time.monotonic() + time_limit - self._lease.used_seconds()
        self._heartbeat.fits_on_host = inputs.fits_on_host
        threads = self._fair_threads()
        problem = prepare(spec, Table.from_bytes(inputs.table), self._settings.limits())
        # A checkpoint may hold a model, which a stop must keep: then planning has to run its course.
        resuming = inputs.checkpoint is not None
        self._heeds_stop = not resuming
        with Fit(problem, threads=threads, checkpoint=inputs.checkpoint, interrupt=self._interrupt) as fit:
            del inputs
            if resuming and not fit.resumed:
                self._log.warning("fit starts afresh: its checkpoint is from another version")
            self._patiently(lambda: self._lease.rewind(fit.progress(), resumed=fit.resumed))
            now = time.monotonic()
            self._heartbeat.slice_ends = now + max(SLICE_SECONDS, SLICE_PER_PLANNING * (now - began))
            with contextlib.suppress(_InterruptedError):
                self._step(fit, threads)
            return self._conclude(fit)

    def _step(self, fit: Fit, threads: int) -> None:
        """Advance until the fit is done or its turn is over."""
        heartbeat, period, last_cost = self._heartbeat, FIRST_SAVE_SECONDS, 0.0
        checkpointed_at = time.monotonic()
        save_at = checkpointed_at + period
        self._heeds_stop = True
        while not fit.done:
            self._heeds_deadline = self._heeds_deadline or fit.has_model
            self._interrupt()
            fit.advance()
            now = time.monotonic()
            if (
                heartbeat.should_yield
                or (now >= heartbeat.deadline and fit.has_model)
                or (now >= heartbeat.slice_ends and self._fair_threads() != threads)
            ):
                return
            if now >= save_at and not fit.done:
                earned = CHECKPOINT_BYTES_PER_SECOND * (now - checkpointed_at)
                is_due = fit.checkpoint_size <= max(SMALL_CHECKPOINT_BYTES, earned)
                self._save(fit, with_checkpoint=is_due)
                checkpointed_at = now if is_due else checkpointed_at
                cost, period = time.monotonic() - now, min(2 * period, SAVE_SECONDS)
                # The lesser of two costs, so that one stall of the database does not silence the trace for long.
                save_at = now + cost + max(period, WORK_PER_SAVE * min(cost, last_cost))
                last_cost = cost

    def _conclude(self, fit: Fit) -> Ending | None:
        self._heeds_stop = self._heeds_deadline = False
        if not fit.done:
            reason = self._reason_to_end(fit)
            if reason is None or self._shutdown.requested:
                self._save(fit)
                return self._hand_back()
            if not fit.has_model:
                return self._end_without_model("cancelled")
            fit.end_early(reason)
        outcome = [StoredResult.of(fitted) for fitted in fit.outcome()]
        trace, progress = fit.take_trace(), fit.progress()
        self._patiently(lambda: self._lease.succeed(trace, progress, outcome))
        return "succeeded"

    def _reason_to_end(self, fit: Fit) -> Literal["stopped", "time_limit"] | None:
        if self._heartbeat.stop_requested:
            return "stopped"
        return "time_limit" if fit.has_model and time.monotonic() >= self._heartbeat.deadline else None

    def _interrupt(self) -> None:
        """Called several times a step, so it reads flags and not even the clock."""
        heartbeat = self._heartbeat
        if heartbeat.lost:
            raise LeaseLostError
        if (
            self._shutdown.requested
            or (heartbeat.stop_requested and self._heeds_stop)
            or (heartbeat.overdue and self._heeds_deadline)
        ):
            raise _InterruptedError

    def _fair_threads(self) -> int:
        """The fits on a host share its cores. A fit whose share has changed begins a new turn."""
        return max(1, self._settings.threads // max(1, self._heartbeat.fits_on_host))

    def _save(self, fit: Fit, with_checkpoint: bool = True) -> None:
        trace, progress, checkpoint = fit.take_trace(), fit.progress(), fit.checkpoint() if with_checkpoint else None
        self._patiently(lambda: self._lease.save(trace, progress, checkpoint))

    def _hand_back(self) -> Ending | None:
        self._patiently(self._lease.release)
        self._log.debug("fit handed back")
        return None

    def _end_without_model(self, status: Ending, error: CliquefitError | None = None) -> Ending:
        self._patiently(lambda: self._lease.end_without_model(status, error))
        if error:
            self._log.warning("fit refused", code=error.code)
        return status

    def _patiently(self, operation: Callable[[], _Result]) -> _Result:
        """Outlast a database that is restarting or full: the work in hand is still good."""
        while True:
            try:
                return operation()
            except UnavailableError:
                if self._shutdown.requested or self._heartbeat.lost:
                    raise
                time.sleep(_RETRY_SECONDS)
