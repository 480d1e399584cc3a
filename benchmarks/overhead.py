"""What the service adds around a fit, in both modes, on loopback: `python -m benchmarks.overhead`."""

import contextlib
import json
import socket
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil

from benchmarks.serving import fit
from benchmarks.timing import timed
from core.data.inline import table_from_inline
from core.fitting.fit import Fit
from core.limits import Limits
from core.parsing import parse
from core.problem import prepare
from core.spec import FitRequest
from tests.support import workloads
from tests.support.deployment import Deployment
from tests.support.servers import Postgres, Redis, eventually
from worker.settings import Settings

POLLERS = 200


def tiny_fit(service):
    api, body = service.api, json.dumps(workloads.tiny())
    health, fits = [], []
    for _ in range(200):
        fits.append(timed(fit, api, body))
        # Back to back, and once the worker is idle again: a round trip at its fastest.
        time.sleep(0.01)
        health += [timed(api.get, "/healthz") for _ in range(10)]
    trip, whole = statistics.median(health), statistics.median(fits)
    return f"{whole * 1e3:.1f} ms, or {whole / trip:.1f} health checks of {trip * 1e3:.2f} ms"


def large_request(service):
    """The slowest of the reads of a job that are made, one after another, during five 10 MB requests."""
    body = json.dumps(workloads.counted(0, restarts=1, rows=62_000, items=50)).encode()
    assert len(body) >= 10**7
    job, delays = f"/fits/{service.api.submit(workloads.tiny())}", []
    with ThreadPoolExecutor(1) as pool, httpx.Client(base_url=service.api.base_url, timeout=60) as other:
        for _ in range(5):
            sending = pool.submit(fit, other, body)
            while not sending.done():
                delays.append(timed(service.api.read, job))
            sending.result()
    return f"at most {max(delays) * 1e3:.0f} ms"


def waiting_pollers(service, postgres=None):
    """The API's open database connections before the pollers come, and while they wait."""
    api, server = service.api, psutil.Process(service.server.pid)

    def connections():
        if postgres:
            return sum(c.raddr != () and c.raddr.port == postgres.port for c in server.net_connections())
        return sum(file.path.endswith(".db-wal") for file in server.open_files())

    fit_id = api.start(workloads.endless())
    before = connections()
    with contextlib.ExitStack() as stack:
        pollers = [stack.enter_context(socket.create_connection(("127.0.0.1", service.port))) for _ in range(POLLERS)]
        for poller in pollers:
            poller.sendall(f"GET /fits/{fit_id} HTTP/1.1\r\nHost: localhost\r\nPrefer: wait=60\r\n\r\n".encode())
        time.sleep(3)
        during = connections()
        api.post(f"/fits/{fit_id}/cancel")
        assert all(poller.recv(12) == b"HTTP/1.1 200" for poller in pollers)
    return f"{before} pooled connections before, {during} while {POLLERS} wait"


def stop_delay(service):
    def stop(fit_id):
        service.api.post(f"/fits/{fit_id}/stop")
        service.api.ended(fit_id)

    return f"at most {max(timed(stop, service.api.start(workloads.endless())) for _ in range(5)):.2f} s"


def running_cost(service, rows, iterations):
    """Against the bare engine's loop in this process. The best of four each."""
    body = json.dumps(workloads.counted(iterations, restarts=1, rows=rows)).encode()
    request = parse(FitRequest, body, Limits())

    def bare():
        problem = prepare(request.without_cells(), table_from_inline(request.data), Limits())
        with Fit(problem, threads=Settings().threads) as engine:
            while not engine.done:
                engine.advance()
            engine.outcome()

    served, alone = map(min, zip(*((timed(fit, service.api, body), timed(bare)) for _ in range(4)), strict=True))
    return f"{served / alone - 1:+.1%} on {alone:.2f} s, at {alone / iterations * 1e6:.0f} µs a step"


def report(mode, postgres=None, **settings):
    with tempfile.TemporaryDirectory() as folder, Deployment(folder, workers=2, **settings) as service:
        service.start()
        eventually(lambda: service.log().count("worker ready") == 2, 300)
        print(mode)
        print("  a tiny fit, POST to result:", tiny_fit(service))
        print("  a read during a 10 MB request:", large_request(service))
        print("  pollers:", waiting_pollers(service, postgres))
        for rows, iterations in [(200, 150_000), (20_000, 5000)]:
            print("  a long fit, over the bare engine:", running_cost(service, rows, iterations))
        print("  stop to result:", stop_delay(service), flush=True)


if __name__ == "__main__":
    report("embedded")
    with contextlib.closing(Postgres()) as postgres, contextlib.closing(Redis()) as redis:
        report("distributed", postgres, database_url=postgres.new_database(), broker_url=redis.url)
