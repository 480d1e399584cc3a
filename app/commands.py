"""What each command does. A fault of the set-up ends it with one clear line."""

import contextlib
import ipaddress
import signal
import socket
import sys
from argparse import Namespace
from typing import Any, NoReturn

import structlog
from pydantic import ValidationError

from core.errors import CliquefitError
from store import schema
from store.database import Database, UnavailableError
from worker import logs
from worker.dispatch import Dispatcher
from worker.pool import Pool
from worker.settings import Settings
from worker.sweeper import Sweeper

log = structlog.get_logger()


def run(command: str, **arguments: Any) -> None:
    try:
        settings = Settings()
    except ValidationError as invalid:
        errors = invalid.errors()
        _quit("; ".join(f"CLIQUEFIT_{str(e['loc'][0]).upper()}: {e['msg']}" for e in errors))
    logs.configure(settings.log_level)
    try:
        _COMMANDS[command](settings, **arguments)
    except UnavailableError:
        _quit("cannot use the database; check CLIQUEFIT_DATABASE_URL, or CLIQUEFIT_DATA_DIR if that is unset")
    except (CliquefitError, OSError) as error:
        _quit(str(error))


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
        _quit("a worker needs CLIQUEFIT_BROKER_URL; without a broker, `cliquefit serve` runs fits itself")
    from worker.celery_worker import work

    sys.exit(work(settings, _checked_database(settings), settings.broker_url.get_secret_value()))


def migrate(settings: Settings) -> None:
    schema.migrate(settings.open_database())
    log.info("the schema is up to date", revision=schema.REVISION)


def fit(settings: Settings, **arguments: Any) -> None:
    from app.local_fit.command import fit_files

    fit_files(Namespace(**arguments), settings.limits(), settings.threads)


_COMMANDS: dict[str, Any] = {"fit": fit, "serve": serve, "worker": worker, "migrate": migrate}


def _listen(settings: Settings, host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (settings.api_keys or settings.behind_gateway or ipaddress.ip_address(address[0]).is_loopback):
            _quit(
                f"on {host}, anyone could read and delete fits. Set CLIQUEFIT_API_KEYS=owner:key, "
                "or CLIQUEFIT_BEHIND_GATEWAY=true if a gateway checks every caller"
            )
        return socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        _quit(f"cannot listen on {host} port {port}; try another --host or --port. {error.strerror}")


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


def _quit(message: str) -> NoReturn:
    sys.exit(f"cliquefit: {message}")
