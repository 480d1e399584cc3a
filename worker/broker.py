"""Distributed mode's use of Redis: Celery messages wake workers, and a channel tells of fits that end."""

import contextlib
import queue
import ssl
import threading
from collections.abc import Callable

import structlog
from celery import Celery
from kombu.exceptions import OperationalError
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

log = structlog.get_logger()

QUEUE = "cliquefit"
TASK = "cliquefit.take_turns"
_ENDINGS = "cliquefit.ended"
# Without timeouts, a frozen Redis blocks its callers for ever.
_TIMEOUT_SECONDS = 2
_RETRY_SECONDS = 1


def make_celery(url: str) -> Celery:
    celery = Celery("cliquefit", broker=url, set_as_current=False)
    celery.conf.update(
        # Left to itself, Celery checks no certificate.
        broker_use_ssl=url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_transport_options={
            "socket_timeout": _TIMEOUT_SECONDS,
            "socket_connect_timeout": _TIMEOUT_SECONDS,
            "socket_keepalive": True,
        },
    )
    return celery


def make_redis(url: str) -> Redis:
    return Redis.from_url(
        url,
        socket_timeout=_TIMEOUT_SECONDS,
        socket_connect_timeout=_TIMEOUT_SECONDS,
        socket_keepalive=True,
        retry=Retry(NoBackoff(), 1),
        decode_responses=True,
    )


def announce_end(redis: Redis, fit_id: str) -> None:
    # Waiting requests also look in the database twice a second.
    with contextlib.suppress(RedisError):
        redis.publish(_ENDINGS, fit_id)


class Broker:
    """Talks to Redis from threads of its own, so that no request ever waits for it."""

    def __init__(self, url: str, *, listen: bool) -> None:
        self.on_end: Callable[[str], None] = lambda _: None
        self._celery = make_celery(url)
        self._celery.conf.broker_transport_options["max_retries"] = 0
        self._redis = make_redis(url)
        self._wakeups: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._closing = threading.Event()
        threading.Thread(target=self._publish, name="publisher", daemon=True).start()
        if listen:
            threading.Thread(target=self._listen, name="listener", daemon=True).start()

    def is_ready(self) -> bool:
        """Even without Redis: fits are accepted, and run once it is back."""
        return True

    def wake(self) -> None:
        self._wakeups.put(None)

    def has_unread_wakeups(self) -> bool:
        try:
            return not self._wakeups.empty() or bool(self._redis.llen(QUEUE))
        except RedisError as error:
            log.warning("broker unavailable", cause=str(error))
            return True

    def close(self) -> None:
        self._closing.set()
        self._wakeups.put(None)

    def _publish(self) -> None:
        while True:
            self._wakeups.get()
            if self._closing.is_set():
                return
            try:
                self._celery.send_task(TASK, ignore_result=True)
            except (OperationalError, RedisError) as error:
                log.warning("broker unavailable", cause=str(error))
                # The sweeper sends new ones when it is back.
                while not self._wakeups.empty():
                    self._wakeups.get()

    def _listen(self) -> None:
        while not self._closing.is_set():
            with (
                contextlib.suppress(RedisError),
                self._redis.pubsub(ignore_subscribe_messages=True) as channel,
            ):
                channel.subscribe(_ENDINGS)
                while not self._closing.is_set():
                    if message := channel.get_message(timeout=_RETRY_SECONDS):
                        self.on_end(message["data"])
            self._closing.wait(_RETRY_SECONDS)
