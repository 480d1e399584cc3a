"""Runs the API under uvicorn."""

import socket

import structlog
import uvicorn

from app.api import create_app
from app.service import Service
from app.waiting import Waiters
from store.database import Database
from worker import collector
from worker.dispatch import Dispatcher
from worker.settings import Settings

log = structlog.get_logger()

_GRACE_SECONDS = 5


def run_server(listener: socket.socket, settings: Settings, database: Database, dispatcher: Dispatcher) -> None:
    waiters = Waiters(database)
    dispatcher.on_end = waiters.notify

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            # Before uvicorn waits for open requests, which may have asked to be held for a minute.
            waiters.release_all()
            await super().shutdown(sockets)

    config = uvicorn.Config(
        create_app(Service(settings, database, dispatcher, waiters)),
        log_config=None,
        access_log=settings.log_level == "debug",
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    host, port, *_ = listener.getsockname()
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info("listening", url=url, docs=f"{url}/docs")
    collector.settle()
    Server(config).run([listener])
