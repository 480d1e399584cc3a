"""The main program of an embedded worker. `worker.pool` describes its input and output."""

import contextlib
import os
import select
import signal
import sys
import threading

from worker import collector


def main() -> None:
    # Ctrl-C reaches the whole process group. The service then ends its workers in good order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_service, daemon=True).start()

    collector.relax()
    from worker import logs
    from worker.runner import Runner
    from worker.settings import Settings

    settings = Settings()
    logs.configure(settings.log_level)
    runner = Runner(settings, announce_end=_report)

    def shut_down(*_: object) -> None:
        runner.shutdown.requested = True
        # The read below is retried after a signal, and now finds the end of its input.
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())

    signal.signal(signal.SIGTERM, shut_down)
    _report("")
    runner.drain()
    while os.read(sys.stdin.fileno(), 1):
        runner.drain()


def _report(line: str) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), f"{line}\n".encode())


def _end_with_the_service() -> None:
    """Leave no orphan if the service is killed: its end of the pipe then hangs up."""
    hangup = select.poll()
    hangup.register(os.dup(sys.stdin.fileno()), select.POLLHUP)
    hangup.poll()
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


if __name__ == "__main__":
    main()
