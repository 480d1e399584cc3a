"""Start the service, fit an example over HTTP, and print its tables: `python examples/demo.py [REQUEST]`."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

COMMAND = [str(Path(sys.executable).with_name("cliquefit")), "serve"]
START_SECONDS = 300  # the very first start compiles the kernels
STOP_SECONDS = 10

_open = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


@contextlib.contextmanager
def temporary_service() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + START_SECONDS
    with tempfile.TemporaryDirectory() as folder:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("CLIQUEFIT_")}
        environment |= {"CLIQUEFIT_DATA_DIR": folder, "CLIQUEFIT_LOG_LEVEL": "warning"}
        with subprocess.Popen([*COMMAND, "--port", str(port)], env=environment) as service:
            try:
                while not _is_ready(url):
                    if service.poll() is not None:
                        sys.exit("The service did not start.")
                    if time.monotonic() > deadline:
                        sys.exit(f"The service was not ready after {START_SECONDS} s. `make serve` shows its log.")
                    time.sleep(0.05)
                yield url
            finally:
                service.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    service.wait(STOP_SECONDS)
                service.kill()


def _is_ready(url: str) -> bool:
    try:
        with _open(f"{url}/readyz", timeout=2):
            return True
    except OSError:
        return False


def call(url: str, body: bytes | None = None) -> Any:
    request = urllib.request.Request(url, body, {"Content-Type": "application/json", "Prefer": "wait=60"})
    try:
        with _open(request, timeout=120) as response:
            return json.load(response)
    except urllib.error.HTTPError as refusal:
        sys.exit(json.load(refusal)["detail"])
    except OSError as error:
        sys.exit(f"The service stopped answering: {error}")


def print_table(table: dict[str, Any]) -> None:
    given = f" | {', '.join(table['parents'])}" if table["parents"] else ""
    print(f"\n{'P(' + table['variable'] + given + ')':28}", *(f"{state:>8}" for state in table["states"]))
    for row in table["rows"]:
        print(f"  {', '.join(row['given'].values()):26}", *(f"{p:8.3f}" for p in row["probabilities"].values()))


def main(request: Path) -> None:
    print("Starting the service. The very first start compiles its kernels, which can take a minute.", flush=True)
    with temporary_service() as url:
        print(f"POST /fits with {request.name}", flush=True)
        job = call(f"{url}/fits", request.read_bytes())
        fit = f"{url}/fits/{job['id']}"
        while job["status"] in ("queued", "running"):
            job = call(fit)
        if job["error"]:
            sys.exit(job["error"]["detail"])
        result = call(f"{fit}/result")
        print("Log-likelihood {loglik:.3f} after {iterations} iterations ({stop_reason})".format(**result))
        for table in call(f"{fit}/cpts")["cpts"]:
            print_table(table)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("pump_diagnosis.json"))
