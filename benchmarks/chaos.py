"""Push mixed fits through two Celery workers while something is killed every few seconds.

    python -m benchmarks.chaos [--fits 2000] [--pause 3]

It starts its own PostgreSQL and Redis on loopback, and exits with 1 unless every fit has exactly one result,
and a result and a trace equal to those of an undisturbed run.
"""

import argparse
import contextlib
import hashlib
import json
import os
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
from sqlalchemy import func, select

from store import tables, tallies
from store.database import UnavailableError
from store.queue import IS_HELD
from tests.support import workloads
from tests.support.deployment import Deployment
from tests.support.servers import Postgres, Redis, eventually

LEASE_SECONDS = 2


def mixed_requests():
    """Distinct requests, and how often each should come up."""
    return [
        (workloads.tiny(), 200),
        *((workloads.latent_classes(rows=300, classes=2 + seed % 3, seed=seed), 10) for seed in range(30)),
        *((workloads.counted(200, seed=seed), 10) for seed in range(10)),
        *((workloads.counted(4000, seed=seed), 3) for seed in range(5)),
    ]


def fingerprint(outcome):
    return hashlib.sha256(json.dumps(outcome).encode()).hexdigest()


class Saboteur(threading.Thread):
    def __init__(self, cluster, postgres, redis, pause):
        super().__init__()
        self.cluster, self.postgres, self.redis, self.pause = cluster, postgres, redis, pause
        self.done, self.harms, self.random = threading.Event(), Counter(), random.Random(0)

    def run(self):
        harms = [
            self.kill_a_busy_process,
            self.kill_a_worker,
            self.end_a_worker,
            self.freeze_a_worker,
            self.kill_the_api,
            self.restart_redis,
            self.freeze_redis,
            self.crash_postgres,
        ]
        while not self.done.is_set():
            for harm in self.random.sample(harms, len(harms)):
                if not self.done.wait(self.pause):
                    harm()
                    self.harms[harm.__name__.replace("_", " ")] += 1

    def kill_a_busy_process(self):
        with (
            contextlib.suppress(UnavailableError, ProcessLookupError),
            self.cluster.database.read() as connection,
        ):
            pid = connection.scalar(select(tables.fits.c.worker_pid).where(IS_HELD))
            if pid and os.getpgid(pid) in [worker.pid for worker in self.cluster.workers]:
                os.kill(pid, signal.SIGKILL)

    def kill_a_worker(self):
        self.cluster.kill(self.cluster.workers.pop(0))
        self.cluster.add_worker()

    def end_a_worker(self):
        self.cluster.workers[0].terminate()
        self.cluster.workers[0].wait(60)
        self.kill_a_worker()

    def freeze_a_worker(self):
        group = self.cluster.workers[0].pid
        os.killpg(group, signal.SIGSTOP)
        time.sleep(2 * LEASE_SECONDS)
        os.killpg(group, signal.SIGCONT)

    def kill_the_api(self):
        self.cluster.kill(self.cluster.server)
        self.cluster.serve()

    def restart_redis(self):
        self.redis.close()
        self.redis.start()

    def freeze_redis(self):
        self.redis.freeze()
        time.sleep(3)
        self.redis.thaw()

    def crash_postgres(self):
        self.postgres.stop()
        self.postgres.start()


def submit_until_accepted(api, number, request):
    """As a careful caller would: the same key, again and again."""

    def attempt():
        with contextlib.suppress(httpx.TransportError):
            response = api.post("/fits", json=request, headers={"Idempotency-Key": str(number)})
            assert response.status_code in (202, 503), response.text
            return response.json().get("id")

    return eventually(attempt)


def is_drained(cluster):
    with contextlib.suppress(UnavailableError):
        snapshot = tallies.snapshot(cluster.database)
        return snapshot.waiting + snapshot.running == 0


def run(cluster, saboteur, requests, picks):
    def submit(number):
        # Spread out, so that submissions meet the faults too.
        time.sleep(0.2)
        return submit_until_accepted(cluster.api, number, requests[picks[number]])

    saboteur.start()
    try:
        with ThreadPoolExecutor(4) as pool:
            ids = list(pool.map(submit, range(len(picks))))
        eventually(lambda: time.sleep(1) or is_drained(cluster), 1200)
    finally:
        saboteur.done.set()
        saboteur.join()
    eventually(lambda: is_drained(cluster))
    return ids


def main(count, pause):
    requests, weights = zip(*mixed_requests(), strict=True)
    picks = random.Random(0).choices(range(len(requests)), weights, k=count)
    with tempfile.TemporaryDirectory() as folder, Deployment(folder) as calm:
        api = calm.start().api
        expected = [fingerprint(api.outcome(api.submit(request))) for request in requests]

    with contextlib.ExitStack() as stack:
        postgres, redis = (stack.enter_context(contextlib.closing(server())) for server in (Postgres, Redis))
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        settings = {"database_url": postgres.new_database(), "broker_url": redis.url, "workers": 1}
        cluster = stack.enter_context(Deployment(folder, lease_seconds=LEASE_SECONDS, **settings))
        api = cluster.start(celery_workers=2).api
        saboteur, began = Saboteur(cluster, postgres, redis, pause), time.monotonic()
        ids = run(cluster, saboteur, requests, picks)
        print(f"{count} fits in {time.monotonic() - began:.0f} s, through {saboteur.harms.total()} faults:")
        print(dict(saboteur.harms))

        jobs = [api.job(fit_id) for fit_id in ids]
        equal = sum(
            job["status"] == "succeeded" and fingerprint(api.outcome(job["id"])) == expected[pick]
            for job, pick in zip(jobs, picks, strict=True)
        )
        with cluster.database.read() as connection:
            stored = [connection.scalar(select(func.count()).select_from(t)) for t in (tables.fits, tables.results)]
        endings = sum(tallies.snapshot(cluster.database).histograms["succeeded"].events)
    print("statuses", dict(Counter(job["status"] for job in jobs)))
    print("attempts", dict(Counter(job["attempts"] for job in jobs)))
    print(f"fits stored {stored[0]}, results stored {stored[1]}, endings counted {endings}")
    print(f"equal to an undisturbed run: {equal}")
    return {len(set(ids)), *stored, endings, equal} == {count}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=2000)
    parser.add_argument("--pause", type=float, default=3, help="seconds between faults")
    arguments = parser.parse_args()
    sys.exit(0 if main(arguments.fits, arguments.pause) else 1)
