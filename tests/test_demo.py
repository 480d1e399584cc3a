import sys

import pytest

from examples import demo

DEAF = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(60)"


@pytest.mark.parametrize("program, message", [("pass", "did not start"), (DEAF, "not ready after 1 s")])
def test_the_demo_gives_up_on_a_service_that_is_never_ready(monkeypatch, program, message):
    monkeypatch.setattr(demo, "COMMAND", [sys.executable, "-c", program])
    monkeypatch.setattr(demo, "START_SECONDS", 1)
    monkeypatch.setattr(demo, "STOP_SECONDS", 0.1)
    with pytest.raises(SystemExit, match=message), demo.temporary_service():
        pass
