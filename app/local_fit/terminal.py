"""Printing for people: progress, and text that may come from a file."""

import time
from typing import Self

from rich.console import Console
from rich.progress import Progress as Display
from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn

from core.result import Progress

_FIRST_LOG_SECONDS = 3
_LOG_SECONDS = 10


def printable(text: str) -> str:
    """With control characters spelled out, so that a name cannot command the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def console(stderr: bool = False, quiet: bool = False) -> Console:
    return Console(stderr=stderr, quiet=quiet, markup=False, emoji=False, highlight=False)


class ProgressLine:
    """On standard error: redrawn in place on a terminal, and elsewhere a line now and then."""

    def __init__(self, quiet: bool) -> None:
        self._console = console(stderr=True, quiet=quiet)
        columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        self._display = Display(*columns, console=self._console, transient=True, disable=not self._console.is_terminal)
        self._task = self._display.add_task("", total=None)
        self._log_at = time.monotonic() + _FIRST_LOG_SECONDS

    def __enter__(self) -> Self:
        self._display.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._display.live.stop()

    def say(self, text: str) -> None:
        self._display.update(self._task, description=text)

    def report(self, progress: Progress) -> None:
        stage = f"restarts {progress.restarts_done:,}/{progress.restarts_planned:,}  iterations {progress.iterations:,}"
        if progress.refits_done:
            stage = f"bootstrap refits {progress.refits_done:,}"
        text = f"{stage}  best log-likelihood {progress.best_loglik:,.3f}"
        self.say(text)
        if not self._console.is_terminal and time.monotonic() >= self._log_at:
            self._console.print(text, soft_wrap=True)
            self._log_at = time.monotonic() + _LOG_SECONDS
