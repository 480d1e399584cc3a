"""The client installs by itself into a project that has an `app` of its own."""

import shutil
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

import pytest

from tests.support.environments import borrowing_environment

CLIENT = Path(__file__).parents[2] / "client"
PROGRAM = """
import sys
for name in ("numpy", "pandas", "polars", "pydantic", "core"):
    sys.modules[name] = None
import app, cliquefit_client as cc
fit = cc.Client(sys.argv[1]).fit(cc.network([("a", "b")]), [{"a": 1, "b": 2}])
print(app.OWNER, fit.cpts["b"]["states"], cc.__file__)
"""


def wheel(folder):
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--wheel-dir", folder, CLIENT], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    shutil.copytree(CLIENT, folder / "client", ignore=shutil.ignore_patterns("__pycache__"))
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "client"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    return f"git+{folder.as_uri()}#subdirectory=client"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_client_installs_alone(api, tmp_path, source):
    packages = borrowing_environment(tmp_path / "environment", source(tmp_path / "source"))
    (installed,) = distributions(path=[str(packages)])
    assert installed.requires == ["httpx>=0.27"]
    assert {file.parts[0] for file in installed.files} == {"cliquefit_client", "cliquefit_client-0.1.0.dist-info"}
    assert (packages / "cliquefit_client/py.typed").exists()
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").write_text("OWNER = 'mine'")
    command = [tmp_path / "environment/bin/python", "-c", PROGRAM, str(api.base_url)]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).startswith(f"mine ['2'] {packages}")
