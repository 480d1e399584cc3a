"""Advances a fit to its end, its time limit or a Ctrl-C."""

import contextlib
import math
import signal
import time
from collections.abc import Callable

from core.fitting.fit import Fit
from core.problem import Problem
from core.result import Fitted, Progress

_REPORT_SECONDS = 0.2
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class _StoppedError(Exception):
    """Leaves the engine in mid-step."""


class Run:
    def __init__(self, report: Callable[[Progress], None]) -> None:
        self._report = report
        self._stepping = False
        self.signal: int | None = None
        """The one that ended the fit, if any did."""

    def complete(self, problem: Problem, threads: int) -> Fitted:
        deadline = time.monotonic() + (problem.options.time_limit_seconds or math.inf)
        with Fit(problem, threads=threads, interrupt=self._interrupt) as fit:
            # Until there is a model to keep, Ctrl-C simply ends the program.
            while not (fit.has_model or fit.done):
                fit.advance()
            for number in _SIGNALS:
                signal.signal(number, self._note_signal)
            self._stepping = True
            with contextlib.suppress(_StoppedError):
                self._step(fit, deadline)
            self._stepping = False
            fit.end_early("stopped" if self.signal else "time_limit")
            return next(fitted for fitted in fit.outcome() if fitted.chosen)

    def _step(self, fit: Fit, deadline: float) -> None:
        report_at = 0.0
        while not (fit.done or self.signal) and (now := time.monotonic()) < deadline:
            if now >= report_at:
                fit.take_trace()  # or it would pile up
                self._report(fit.progress())
                report_at = now + _REPORT_SECONDS
            fit.advance()

    def _interrupt(self) -> None:
        if self.signal and self._stepping:
            raise _StoppedError

    def _note_signal(self, number: int, _: object) -> None:
        self.signal = number
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second Ctrl-C gives up
