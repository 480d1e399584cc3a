"""Reads, fits, writes and prints. A fault ends the command with one message."""

import sys
from argparse import Namespace

from app.exits import quit_with
from app.local_fit.inputs import read_problem
from app.local_fit.outputs import (
    check_model_suits,
    check_outputs,
    result_json,
    with_counts_as_confidence,
    write_outputs,
)
from app.local_fit.summary import summary
from app.local_fit.terminal import ProgressLine, console, printable
from core.errors import CliquefitError
from core.limits import Limits


def fit_files(arguments: Namespace, limits: Limits, threads: int) -> None:
    try:
        status = _fit(arguments, limits, threads)
    except CliquefitError as error:
        quit_with(printable(error.detail))
    except OSError as error:
        quit_with(printable(f"{error.filename}: {error.strerror}" if error.filename else str(error)))
    except MemoryError:
        quit_with("this machine ran out of memory. Fit a smaller model, or fewer rows.")
    sys.exit(status)


def _fit(arguments: Namespace, limits: Limits, threads: int) -> int:
    check_outputs(arguments)
    with ProgressLine(arguments.quiet) as progress:
        progress.say("reading")
        problem = read_problem(arguments, limits)
        check_model_suits(problem.model, arguments)
        progress.say("planning (the very first run also compiles, for a minute or so)")
        # The compiler is slow to load, and a mistake in the input should not wait for it.
        from app.local_fit.running import Run

        run = Run(progress.report)
        fitted = run.complete(problem, threads)
    if arguments.accumulate:
        fitted = with_counts_as_confidence(fitted)
    # Files first: whoever reads the summary may have gone.
    write_outputs(fitted, arguments.output)
    if arguments.json:
        sys.stdout.buffer.write(result_json(fitted))
    elif not arguments.quiet:
        screen = console()
        for number, part in enumerate(summary(fitted)):
            screen.line(min(number, 1))
            screen.print(part)
    for path in arguments.output:
        console(stderr=True, quiet=arguments.quiet).print(f"Wrote {printable(str(path))}", soft_wrap=True)
    return 128 + run.signal if run.signal else 0
