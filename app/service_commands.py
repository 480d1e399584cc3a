"""The commands that need a database: `serve`, `worker` and `migrate`."""

import contextlib
import ipaddress
import signal
import socket
import sys
from typing import Any

import structlog

from app.exits import quit_with
from core.errors import CliquefitError
from store import schema
from store.database import Database, UnavailableError
from worker import collector, logs
from worker.dispatch import Dispatcher
from worker.pool import Pool
from worker.settings import Settings
from worker.sweeper import Sweeper

log = structlog.get_logger()


def run(command: str, settings: Settings, **arguments: Any) -> None:
    logs.configure(settings.log_level)
    commands: dict[str, Any] = {"serve": serve, "worker": worker, "migrate": migrate}
    try:
        commands[command](settings, **arguments)
    except UnavailableError:
        quit_with("cannot use the database; check CLIQUEFIT_DATABASE_URL, or CLIQUEFIT_DATA_DIR if that is unset")
    except (CliquefitError, OSError) as error:
        quit_with(str(error))


def serve(settings: Settings, host: str, port: int) -> None:
    # Uvicorn raises the signal again once it has stopped. This way the workers are then stopped too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _listen(settings, host, port) as listener:
        database = _checked_database(settings)
        with contextlib.closing(_dispatcher(settings, database)) as dispatcher:
            # Imported while the workers start.
            from app.server import run_server

            sweeper = Sweeper(database, dispatcher, settings)
            sweeper.start()
            with contextlib.closing(sweeper):
                run_server(listener, settings, database, dispatcher)


def worker(settings: Settings) -> None:
    if not settings.broker_url:
        quit_with("a worker needs CLIQUEFIT_BROKER_URL; without a broker, `cliquefit serve` runs fits itself")
    from worker.celery_worker import work

    collector.settle()
    sys.exit(work(settings, _checked_database(settings), settings.broker_url.get_secret_value()))


def migrate(settings: Settings) -> None:
    schema.migrate(settings.open_database())
    log.info("the schema is up to date", revision=schema.REVISION)


def _listen(settings: Settings, host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (settings.api_keys or settings.behind_gateway or ipaddress.ip_address(address[0]).is_loopback):
            quit_with(
                f"on {host}, anyone could read and delete fits. Set CLIQUEFIT_API_KEYS=owner:key, "
                "or CLIQUEFIT_BEHIND_GATEWAY=true if a gateway checks every caller"
            )
        return socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        quit_with(f"cannot listen on {host} port {port}; try another --host or --port. {error.strerror}")


def _checked_database(settings: Settings) -> Database:
    """A shared database is migrated only on request, since other processes may be using it."""
    database = settings.open_database()
    if database.is_sqlite:
        schema.migrate(database)
    else:
        schema.check(database)
    return database


def _dispatcher(settings: Settings, database: Database) -> Dispatcher:
    if not settings.broker_url:
        return Pool(database, settings.workers)
    from worker.broker import Broker

    return Broker(settings.broker_url.get_secret_value(), listen=True)
