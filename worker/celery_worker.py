"""`cliquefit worker`: Celery's pool of processes, each running the same turns as an embedded worker.

A message names no fit. It is acknowledged early and has no result, as recovery is the database's work.
"""

import contextlib
import functools
import os
import signal
from typing import TYPE_CHECKING

import structlog
from celery import shared_task, signals

from store.database import Database
from worker import broker, logs
from worker.dispatch import WARMING_UP
from worker.settings import Settings
from worker.sweeper import Sweeper

if TYPE_CHECKING:
    from worker.runner import Runner

log = structlog.get_logger()

_WARM_UP_SECONDS = 600


def work(settings: Settings, database: Database, url: str) -> int:
    """Run until SIGTERM, and return the exit status."""
    # The pool's processes need it. Here a failure ends the command; there it would only be logged.
    settings.make_data_dir()
    celery = broker.make_celery(url)
    celery.conf.update(
        include=[__name__],
        broker_connection_max_retries=None,
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=_WARM_UP_SECONDS,
    )
    worker = celery.Worker(
        concurrency=settings.workers,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )

    def hand_back_fits(**_: object) -> None:
        """Celery alone would wait for the fits to end."""
        for pid in worker.stats()["pool"]["processes"]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)

    signals.worker_shutting_down.connect(hand_back_fits)
    # Here as well as in the API, so that accepted fits finish while the API is down.
    Sweeper(database, broker.Broker(url, listen=False), settings).start()
    log.info(WARMING_UP)
    worker.start()
    return int(worker.exitcode or 0)


@signals.setup_logging.connect
def _keep_our_logging(**_: object) -> None:
    """Celery leaves logging alone if this signal has a receiver."""


@signals.worker_process_init.connect
def _warm_up(**_: object) -> None:
    _runner()


@functools.cache
def _runner() -> "Runner":
    # Only the pool's processes need the engine.
    from worker.runner import Runner

    settings = Settings()
    logs.configure(settings.log_level)
    redis = broker.make_redis(settings.broker_url.get_secret_value() if settings.broker_url else "")
    return Runner(settings, announce_end=functools.partial(broker.announce_end, redis))


@shared_task(name=broker.TASK)
def take_turns() -> None:
    runner = _runner()

    def shut_down(*_: object) -> None:
        runner.shutdown.requested = True

    celerys_handler = signal.signal(signal.SIGTERM, shut_down)
    try:
        runner.drain()
    finally:
        signal.signal(signal.SIGTERM, celerys_handler)
        # Celery ends the process if the worker is shutting down. If it is not, there is more work to come.
        runner.shutdown.requested = False
