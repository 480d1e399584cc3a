import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import workloads
from tests.support.deployment import COMMAND, environment
from tests.support.environments import borrowing_environment
from tests.support.servers import eventually, free_port

ROOT = Path(__file__).parents[2]


def complaint(folder, *arguments, **settings):
    env = environment(data_dir=folder, **settings)
    run = subprocess.run([COMMAND, *arguments], env=env, capture_output=True, text=True, timeout=60)
    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    return run.stderr


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", COMMAND, "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "serve" in run.stdout
    assert [name for name in ("numpy", "pydantic", "sqlalchemy") if name in run.stderr] == []


@pytest.mark.parametrize(
    "arguments, settings, named",
    [
        (["serve", "--host", "0.0.0.0"], {}, "CLIQUEFIT_API_KEYS"),
        (["serve"], {"api_keys": "hunter2"}, "owner:key"),
        (["serve"], {"database_url": "mysql://ann:hunter2@localhost/x"}, "CLIQUEFIT_DATABASE_URL"),
        (["worker"], {}, "CLIQUEFIT_BROKER_URL"),
        (["migrate"], {"database_url": f"postgres://ann:hunter2@127.0.0.1:{free_port()}/x"}, "refused"),
    ],
    ids=["open", "keys", "url", "broker", "unreachable"],
)
def test_a_bad_set_up_is_explained_without_its_secrets(tmp_path, arguments, settings, named):
    message = complaint(tmp_path, *arguments, **settings)
    assert named in message
    assert "hunter2" not in message


def test_a_port_in_use_is_explained(tmp_path, shared_service):
    assert "--port" in complaint(tmp_path, "serve", "--port", str(shared_service.port))


def test_a_shared_database_is_not_migrated_unasked(tmp_path, postgres):
    message = complaint(tmp_path, "serve", "--port", str(free_port()), database_url=postgres.new_database())
    assert "cliquefit migrate" in message


def test_finished_fits_are_removed_after_the_retention_period(deploy):
    api = deploy(retention_days=1e-6, workers=1).start().api
    running, finished = api.start(workloads.endless()), api.submit(workloads.tiny())
    api.post(f"/fits/{finished}/cancel")
    eventually(lambda: api.get(f"/fits/{finished}").status_code == 404)
    assert api.job(running)["status"] == "running"


def test_the_demo_prints_its_tables(shared_service):
    run = subprocess.run([sys.executable, ROOT / "examples/demo.py"], capture_output=True, text=True, check=True)
    assert "P(leaks | bearing)" in run.stdout


def test_the_wheel_fits_outside_the_checkout(tmp_path, deploy):
    """Even from a folder whose own packages have the same names as ours."""
    home = tmp_path / "environment"
    borrowing_environment(home, ROOT)
    for name in ("app", "core", "worker"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('not ours')")
    api = deploy(command=str(home / "bin/cliquefit"), workers=1).start().api
    assert api.fit(workloads.tiny())["converged"]
