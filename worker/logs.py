"""Logs on standard error: a line of JSON each, or plain text at a terminal."""

import logging
import sys
import traceback

import structlog
from structlog.typing import EventDict, Processor


def configure(level: str) -> None:
    renderer: Processor = (
        structlog.dev.ConsoleRenderer(pad_event_to=0) if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.stdlib.add_log_level,
                structlog.processors.TimeStamper(fmt="iso"),
                _traceback_without_message,
                renderer,
            ]
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    # The libraries stay at warnings: their chatter, numba's above all, can hold a fit's data.
    for package in ("app", "worker", "store", "uvicorn.access"):
        logging.getLogger(package).setLevel(level.upper())
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
        cache_logger_on_first_use=True,
    )


def _traceback_without_message(_logger: object, _method: str, event: EventDict) -> EventDict:
    """An unforeseen exception's message may quote a caller's data. Its type and frames cannot, nor the system's."""
    if exc_info := event.pop("exc_info", None):
        error = exc_info[1] if isinstance(exc_info, tuple) else sys.exception()
        frames = traceback.format_tb(error.__traceback__ if error else None)
        message = f": {error}" if isinstance(error, OSError | ImportError) else ""
        event["exception"] = "".join([*frames, type(error).__qualname__, message])
    return event
