"""How the API reaches its workers. Nothing sent this way has to arrive: the database holds the truth."""

from collections.abc import Callable
from typing import Protocol

WARMING_UP = "loading the kernels; the very first start compiles them, which can take a minute"


class Dispatcher(Protocol):
    on_end: Callable[[str], None]
    """Called, from another thread, with the id of a fit that a worker has ended."""

    def is_ready(self) -> bool: ...

    def wake(self) -> None:
        """Have one idle worker look for a fit. Never blocks."""

    def has_unread_wakeups(self) -> bool: ...

    def close(self) -> None: ...
