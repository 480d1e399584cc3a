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


@contextlib.contextmanager
def temporary_service() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("CLIQUEFIT_")}
        environment |= {"CLIQUEFIT_DATA_DIR": folder, "CLIQUEFIT_LOG_LEVEL": "warning"}
        command = [str(Path(sys.executable).with_name("cliquefit")), "serve", "--port", str(port)]
        with subprocess.Popen(command, env=environment) as service:
            try:
                while not _answers(port):
                    if service.poll() is not None:
                        sys.exit("The service did not start.")
                    time.sleep(0.05)
                yield f"http://127.0.0.1:{port}"
            finally:
                service.terminate()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def call(url: str, body: bytes | None = None) -> Any:
    request = urllib.request.Request(url, body, {"Content-Type": "application/json", "Prefer": "wait=60"})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)
    except urllib.error.HTTPError as refusal:
        sys.exit(json.load(refusal)["detail"])


def print_table(table: dict[str, Any]) -> None:
    given = f" | {', '.join(table['parents'])}" if table["parents"] else ""
    print(f"\n{'P(' + table['variable'] + given + ')':28}", *(f"{state:>8}" for state in table["states"]))
    for row in table["rows"]:
        print(f"  {', '.join(row['given'].values()):26}", *(f"{p:8.3f}" for p in row["probabilities"].values()))


def main(request: Path) -> None:
    print(
        "Starting the service. The very first start compiles its kernels, which can take a minute.",
        flush=True,
    )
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
