"""Runs the compose file's own commands and settings without Docker, with its addresses moved to loopback."""

import os
import re
import secrets
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support import workloads
from tests.support.servers import find_postgres

ROOT = Path(__file__).parents[2]
TEXT = (ROOT / "docker-compose.yml").read_text()


def services(replacements):
    text = re.sub(r"\$\{(\w+):\?[^}]*\}", r"<\1>", TEXT)
    pattern = "|".join(map(re.escape, replacements))
    return yaml.safe_load(re.sub(pattern, lambda match: str(replacements[match[0]]), text))["services"]


def test_only_the_api_is_published_and_no_secret_has_a_default():
    assert [name for name, service in yaml.safe_load(TEXT)["services"].items() if "ports" in service] == ["api"]
    values = re.findall(r"^ *\w*(?:PASSWORD|KEYS): (.*)", TEXT, re.MULTILINE)
    assert len(values) == 3
    assert all(re.fullmatch(r"\$\{\w+:\?.*\}", value) for value in values)


def test_the_images_warm_up_step_runs():
    (program,) = re.findall(r'^RUN python -c "(.*)"$', (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_its_commands_and_settings_make_a_working_service(deploy, postgres, start_redis):
    service, key, password = deploy(), secrets.token_hex(), f"p@ss/{secrets.token_hex()}"
    postgres.execute(f"CREATE ROLE cliquefit LOGIN PASSWORD '{password}'")
    postgres.execute("CREATE DATABASE cliquefit OWNER cliquefit")
    with start_redis(*yaml.safe_load(TEXT)["services"]["redis"]["command"][1:]) as redis:
        composed = services(
            {
                "<POSTGRES_PASSWORD>": password,
                "<CLIQUEFIT_API_KEYS>": f"team:{key}",
                "@postgres:": "@127.0.0.1:",
                "//redis:": "//127.0.0.1:",
                "0.0.0.0": "127.0.0.1",
                "5432": postgres.port,
                "6379": redis.port,
                "8000": service.port,
            }
        )

        def launch(name):
            return service.launch(*composed[name]["command"], variables=composed[name]["environment"])

        assert launch("migrate").wait() == 0
        launch("worker")
        service.server = launch("api")
        service.await_ready()
        path = os.pathsep.join([str(Path(sys.executable).parent), str(find_postgres()), os.environ["PATH"]])
        for name in ("postgres", "redis", "api"):
            subprocess.run(composed[name]["healthcheck"]["test"][1:], env={"PATH": path}, check=True)
        assert service.api.get("/fits").status_code == 401
        service.api.headers["Authorization"] = f"Bearer {key}"
        assert service.api.fit(workloads.tiny())["converged"]
