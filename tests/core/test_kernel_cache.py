import os
import shutil
import subprocess
import sys
from pathlib import Path

import core

CALLER = """
from core.compiled import kernel
from core import helper

@kernel
def answer():
    return helper.constant()
"""
HELPER = """
from core.compiled import inlined

@inlined
def constant():
    return {}
"""
ASK = "from core.caller import answer; print(answer(), len(answer.stats.cache_hits))"


def test_a_cached_kernel_is_compiled_again_when_a_helper_in_another_file_changes(tmp_path):
    copy = shutil.copytree(Path(core.__file__).parent, tmp_path / "core", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "caller.py").write_text(CALLER)
    variables = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}

    def answer_and_hits(constant):
        (copy / "helper.py").write_text(HELPER.format(constant))
        return subprocess.check_output([sys.executable, "-c", ASK], cwd=tmp_path, env=variables, text=True).split()

    assert [answer_and_hits(constant) for constant in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
