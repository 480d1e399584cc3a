"""The command's arguments. Nothing heavy is imported here, so that `--help` answers at once."""

import argparse
import json
from pathlib import Path

EXAMPLES = """\
examples:
  cliquefit fit examples/survey_model.json examples/survey.csv
  cliquefit fit expert.xdsl cases.csv --hidden Disease --confidence 20 -o updated.xdsl
  cliquefit fit model.json rows.parquet --bootstrap 200 -o result.json -o fitted.bif
  cliquefit fit examples/three_coins.json --set accelerate=false --json

Ctrl-C ends the fit, keeps its best model so far, and writes the outputs as usual.
"""

# Those of the API's options that have a flag of their own.
OPTIONS = {
    "restarts": ("--restarts", int, "the number of starts (automatic)"),
    "seed": ("--seed", int, "the same seed gives the same result (0)"),
    "max_iterations": ("--max-iterations", int, "per restart (10000)"),
    "confidence": ("--confidence", float, "each row of a given table is worth this many cases (0)"),
    "bootstrap": ("--bootstrap", int, "refit this many resamples, for 95%% intervals"),
    "time_limit_seconds": ("--time-limit", float, "keep the best model after this many seconds"),
}


def _setting(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("expected NAME=VALUE")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model_file",
        metavar="MODEL_FILE",
        type=Path,
        help="a .bif, .bifxml, .net or .xdsl network; or in .json a model, an earlier result or a whole request",
    )
    parser.add_argument(
        "data_file",
        metavar="DATA_FILE",
        type=Path,
        nargs="?",
        help="delimited text or Parquet, gzipped or not; a whole request needs none",
    )
    data = parser.add_argument_group("data")
    data.add_argument(
        "--hidden", action="append", default=[], metavar="NAME", help="a variable never observed; repeatable"
    )
    data.add_argument("--weight-column", metavar="NAME", help="each row counts this many times")
    data.add_argument(
        "--missing", action="append", metavar="TEXT", help="marks a missing cell, in place of ? and NA; repeatable"
    )
    data.add_argument("--separator", metavar="NAME", help="comma, semicolon, tab, bar or space (found from the file)")
    data.add_argument("--header-line", type=int, metavar="N", help="the line that names the columns (found)")
    data.add_argument("--data-line", type=int, metavar="N", help="the first line of data, such as below units (found)")
    data.add_argument("--decimal", metavar="MARK", help="point or comma (found)")
    data.add_argument("--encoding", metavar="NAME", help="such as cp1251, if not UTF-8, UTF-16 or Windows-1252")
    fitting = parser.add_argument_group("fitting")
    for name, (flag, kind, meaning) in OPTIONS.items():
        fitting.add_argument(flag, dest=name, type=kind, metavar="N", help=meaning)
    fitting.add_argument(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="NAME=VALUE",
        help="any other of the API's options, such as tolerance=1e-8 or assignment=hard",
    )
    output = parser.add_argument_group("output")
    output.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="write the result (.json) or the network (.bif, .bifxml, .net, .xdsl); repeatable",
    )
    output.add_argument("--accumulate", action="store_true", help="add the cases to the written model's confidence")
    printed = output.add_mutually_exclusive_group()
    printed.add_argument("--json", action="store_true", help="print the result as JSON, in place of the summary")
    printed.add_argument("-q", "--quiet", action="store_true", help="print no progress and no summary")
