import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from tests.support import workloads
from tests.support.deployment import COMMAND, START_SECONDS, environment

ESCAPE = "\x1b]0;title\x07[red]:smile:"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "lawn.json").write_text(json.dumps(workloads.tiny()["model"]))
    (tmp_path / "lawn.csv").write_text("rain,grass,n\nyes,wet,1\nno,dry,2\nno,wet,1\nno,-,1\n")
    (tmp_path / "endless.json").write_text(json.dumps(workloads.endless()))
    return tmp_path


def start(folder, arguments, **streams):
    env = environment(data_dir=folder / "unused") | {"TMPDIR": str(folder), "TERM": "xterm", "COLUMNS": "80"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([COMMAND, "fit", *arguments.split()], cwd=folder, env=env, text=True, **streams)


def run(folder, arguments, status=0):
    with start(folder, arguments) as process:
        printed, complaint = process.communicate(timeout=START_SECONDS)
    assert process.returncode == status, complaint
    assert not (folder / "unused").exists()
    return complaint if status else printed


def test_it_gives_what_the_service_gives(api, folder):
    request = workloads.latent_classes(rows=200, classes=2, restarts=3, bootstrap=5)
    (folder / "request.json").write_text(json.dumps(request))
    request["options"] |= {"seed": 7, "stop_on": "parameters"}
    result, _ = api.outcome(fit_id := api.submit(request))
    printed = run(folder, "request.json --seed 7 --set stop_on=parameters --json")
    assert json.loads(printed) == result | api.read(f"/fits/{fit_id}/cpts")


def test_files_are_summarised_written_and_read_again(folder):
    reading = "lawn.csv --weight-column n --missing -"
    printed = run(folder, f"lawn.json {reading} --accumulate -o result.json -o lawn.net")
    assert "no 0.667 0.333" in " ".join(printed.split())
    result = json.loads((folder / "result.json").read_text())
    assert result["model"]["variables"][0]["confidence"] == [5]
    for name in ("result.json", "lawn.net"):
        assert json.loads(run(folder, f"{name} {reading} --max-iterations 0 --json"))["loglik"] == result["loglik"]
    hidden = json.loads(run(folder, f"lawn.net {reading} --hidden rain --json"))
    assert hidden["data"]["ignored_columns"] == ["rain"]


def test_names_cannot_command_the_terminal(folder):
    model = {"type": "mixture", "components": 1, "categorical": [ESCAPE], "continuous": ["x"]}
    data = {"records": [{ESCAPE: ESCAPE, "x": x} for x in (1, 3)]}
    (folder / "odd.json").write_text(json.dumps({"model": model, "data": data}))
    printed = run(folder, "odd.json")
    assert r"\x1b]0;title\x07[red]:smile:" in printed and "\x1b" not in printed
    assert "2 ± 1" in printed
    assert "Cannot write odd.bif" in run(folder, "odd.json -o odd.bif", status=1)


def test_a_wide_table_loses_columns_and_not_digits(folder):
    (folder / "wide.json").write_text(json.dumps({"variables": [{"name": "x"}]}))
    (folder / "wide.csv").write_text("\n".join(["x", *map(str, range(20))]))
    printed = run(folder, "wide.json wide.csv")
    assert printed.count("0.050") == 10 and "10 more columns" in printed


def test_ctrl_c_keeps_the_best_model_shown_on_the_terminal(folder):
    screen, terminal = pty.openpty()
    with start(folder, "endless.json -o best.json", stderr=terminal) as process, os.fdopen(screen, "rb", 0) as shown:
        os.close(terminal)
        seen = b""
        try:
            while seen.count(b"best log-likelihood") < 2:
                seen += shown.read(4096)
        finally:
            process.send_signal(signal.SIGINT)
        assert "Stopped after" in process.communicate(timeout=60)[0]
    assert process.returncode == 130
    result = json.loads((folder / "best.json").read_text())
    assert result["stop_reason"] == "stopped"
    assert result["loglik"] == approx(max(restart["loglik"] for restart in result["restarts"]))


def test_a_result_outlives_the_folder_it_was_meant_for(folder):
    (folder / "out").mkdir()
    with start(folder, "endless.json -o out/best.json") as process:
        process.stderr.readline()
        (folder / "out").rmdir()
        process.terminate()
        complaint = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert json.loads(Path(complaint.split()[-1]).read_text())["stop_reason"] == "stopped"


def test_a_time_limit_ends_the_fit(folder):
    assert json.loads(run(folder, "endless.json --time-limit 0.1 --json"))["stop_reason"] == "time_limit"


@pytest.mark.parametrize(
    "arguments, named",
    [
        ("endless.json -o absent/out.json", "folder does not exist"),
        ("endless.json -o out.txt", ".xdsl"),
        ("endless.json -o endless.json", "holds the data"),
        ("lawn.json absent.csv", "absent.csv: No such file"),
        ("lawn.csv lawn.json", "model comes first"),
        ("lawn.json", "DATA_FILE"),
        ("lawn.json lawn.csv --hidden rian", "'rian'"),
        ("lawn.json lawn.csv --set tolerence=1", "tolerence: Unknown field"),
        ("lawn.json lawn.csv --separator ;", "--separator: Input should be 'tab'"),
        ("lawn.json lawn.csv --time-limit nan", "time_limit_seconds"),
        ("endless.json lawn.csv", "'item0'"),
    ],
)
def test_a_mistake_gets_one_line(folder, arguments, named):
    (complaint,) = run(folder, arguments, status=1).splitlines()
    assert named in complaint
