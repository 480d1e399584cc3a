"""The examples in the README and the client's manual run as they are printed."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.deployment import COMMAND, environment

ROOT = Path(__file__).parents[1]


@pytest.fixture
def examples_in(api, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)

    def examples_in(page, language):
        text = (ROOT / page).read_text().replace("localhost:8000", f"localhost:{api.base_url.port}")
        return re.findall(rf"```{language}\n(.*?)```", text, re.S)

    return examples_in


def shell(script):
    env = environment() | {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output(["bash", "-eo", "pipefail", "-c", script], env=env, text=True)


def test_the_readmes_curl(examples_in):
    (script,) = (block for block in examples_in("README.md", "sh") if "curl " in block)
    assert '"variable":"bearing"' in shell(script)


def test_the_readmes_command_line(examples_in):
    (script,) = (block for block in examples_in("README.md", "sh") if "cliquefit fit" in block)
    assert "3 (best)" in shell(script.replace(".venv/bin/", ""))
    assert Path("survey.bif").read_text().startswith("network")


def test_the_readmes_python(examples_in):
    (program,) = examples_in("README.md", "python")
    exec(program, names := {})
    assert names["fit"].cpts["votes"].shape == (3, 2)


def test_the_clients_manual(examples_in):
    exec("".join(examples_in("docs/client.md", "python")), names := {})
    assert len(names["classes"]) == 600
