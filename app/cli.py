"""The `cliquefit` command. It imports nothing heavy until the arguments are read."""

import argparse
import atexit
import sys
from typing import Any

from app.exits import quit_with
from app.local_fit.arguments import EXAMPLES, add_arguments
from worker import collector

_EPILOG = """\
Settings are environment variables. The main ones:
  CLIQUEFIT_DATA_DIR       where the embedded database lives
  CLIQUEFIT_DATABASE_URL   postgresql://user:password@host/name, in place of it
  CLIQUEFIT_BROKER_URL     redis://host, to run fits on `cliquefit worker`
  CLIQUEFIT_API_KEYS       owner:key pairs, comma-separated
"""


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 2**16):
        raise argparse.ArgumentTypeError("expected a number from 1 to 65535")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cliquefit",
        description="Fit probabilistic models to incomplete data by exact EM.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    fit = commands.add_parser(
        "fit",
        help="fit a model to a file on this machine, with no server",
        usage="%(prog)s MODEL_FILE [DATA_FILE] [options]",
        description="Fit a model to a table on this machine, with no server.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_arguments(fit)
    serve = commands.add_parser("serve", help="run the HTTP service; with no broker, its workers too")
    serve.add_argument("--host", default="127.0.0.1", help="beyond loopback, needs API keys (%(default)s)")
    serve.add_argument("--port", type=_port, default=8000, help="the port to listen on (%(default)s)")
    commands.add_parser("worker", help="run fits for services that share its database and broker")
    commands.add_parser("migrate", help="create the database's tables, or bring them up to date")
    return parser


def main() -> None:
    arguments = vars(_parser().parse_args())
    collector.relax()
    atexit.register(collector.settle)  # which spares it a last scan
    try:
        _run(**arguments)
    except KeyboardInterrupt:
        sys.exit(130)


def _run(command: str, **arguments: Any) -> None:
    from pydantic import ValidationError

    from worker.settings import Settings

    try:
        settings = Settings()
    except ValidationError as invalid:
        quit_with("; ".join(f"CLIQUEFIT_{str(e['loc'][0]).upper()}: {e['msg']}" for e in invalid.errors()))
    if command == "fit":
        from app.local_fit.command import fit_files

        fit_files(argparse.Namespace(**arguments), settings.limits(), settings.threads)
    else:
        from app import service_commands

        service_commands.run(command, settings, **arguments)
