"""A result as a screen or two of text."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from app.local_fit.terminal import printable
from core.cpts import labelled_tables
from core.errors import quote_all
from core.result import Candidate, Cpt, CptRow, FitResult, Fitted, GaussianRow, GaussianTable, Notice

_MOST_TABLES = 12
_MOST_ROWS = 12
_MOST_COLUMNS = 8
_NOTICES_OF_A_KIND = 3
_ENDINGS = {
    "converged": "Converged",
    "max_iterations": "Reached the iteration limit",
    "time_limit": "Reached the time limit",
    "stopped": "Stopped",
}


def summary(fitted: Fitted) -> Iterator[RenderableType]:
    """What matters most comes last, where the terminal leaves it in view."""
    result = fitted.result
    labelled = labelled_tables(result.model, fitted.statistics)
    tables: list[Cpt | GaussianTable] = [*labelled.cpts, *(labelled.gaussians or [])]
    for table in tables[:_MOST_TABLES]:
        yield _probabilities(table) if isinstance(table, Cpt) else _means(table)
    if len(tables) > _MOST_TABLES:
        yield Text(f"… and {len(tables) - _MOST_TABLES:,} more tables, which -o FILE writes.", "dim")
    if len(result.candidates) > 1:
        yield _sizes(result.candidates)
    yield _figures(result)
    if result.notices:
        yield Text("\n").join(_notices(result.notices))


def _grid(title: str, labels: Sequence[str], values: Sequence[str], rows: Iterable[Sequence[str]], count: int) -> Table:
    """Columns of `labels` and then of `values`, with the first few of `count` rows."""
    width = len(labels) + min(len(values), _MOST_COLUMNS)
    columns = [Column(printable(name), overflow="fold") for name in labels]
    columns += [Column(printable(name), justify="right", overflow="fold") for name in values[:_MOST_COLUMNS]]
    cut = {"rows": count - _MOST_ROWS, "columns": len(values) - _MOST_COLUMNS}
    grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, header_style="")
    for row in itertools.islice(rows, _MOST_ROWS):
        grid.add_row(*map(printable, row[:width]))
    titled = Table.grid()
    titled.add_row(Text(printable(title), "bold"))
    titled.add_row(grid)
    for what, more in cut.items():
        if more > 0:
            titled.add_row(Text(f" … and {more:,} more {what}", "dim"))
    return titled


def _probabilities(table: Cpt) -> Table:
    def cell(row: CptRow, state: str) -> str:
        interval = " ({:.3f}–{:.3f})".format(*row.intervals[state]) if row.intervals else ""
        return f"{row.probabilities[state]:.3f}{interval}"

    title = f"P({table.variable}{' | ' if table.parents else ''}{', '.join(table.parents)})"
    rows = ([*row.given.values(), *(cell(row, state) for state in table.states)] for row in table.rows)
    return _grid(title, table.parents, table.states, rows, len(table.rows))


def _means(table: GaussianTable) -> Table:
    def cell(row: GaussianRow, column: int) -> str:
        spread = f" ± {math.sqrt(row.covariances[column][column]):.4g}" if row.covariances else ""
        return f"{row.means[table.columns[column]]:.6g}{spread}"

    title = f"{table.variable}: mean ± standard deviation" if table.rows[0].covariances else "Centers"
    rows = ([*row.given.values(), *(cell(row, column) for column in range(len(table.columns)))] for row in table.rows)
    return _grid(title, table.parents, table.columns, rows, len(table.rows))


def _sizes(candidates: Sequence[Candidate]) -> Table:
    rows = (
        [f"{c.cardinality}{' (best)' * c.chosen}", f"{c.bic:,.2f}", f"{c.loglik:,.3f}", f"{c.parameters:,}"]
        for c in candidates
    )
    return _grid("BIC by size", ["size"], ["BIC", "log-likelihood", "parameters"], rows, len(candidates))


def _figures(result: FitResult) -> Table:
    data = result.data
    weight = f" of total weight {data.weight:,.10g}" if data.weight != data.rows else ""
    lines = {
        "Log-likelihood": f"{result.loglik:,.3f}",
        "Inertia": "" if result.inertia is None else f"{result.inertia:,.10g}",
        "BIC": f"{result.bic:,.2f}, with {_counted(result.parameters, 'free parameter')}",
        "Outcome": f"{_ENDINGS[result.stop_reason]} after {_counted(result.iterations, 'iteration')}",
        "Restarts": f"{len(result.restarts):,}; the best was found {_counted(result.best_found, 'time')}",
        "Data": f"{_counted(data.rows, 'row')}{weight}, {_counted(data.missing_cells, 'missing cell')}",
        "Unused columns": quote_all(data.ignored_columns),
    }
    grid = Table.grid(Column(style="bold"), Column(overflow="fold"), padding=(0, 2))
    for label, text in lines.items():
        if text:
            grid.add_row(label, text)
    return grid


def _notices(notices: Sequence[Notice]) -> Iterator[Text]:
    for code, count in Counter(notice.code for notice in notices).items():
        messages = [notice.message for notice in notices if notice.code == code][:_NOTICES_OF_A_KIND]
        if count > len(messages):
            messages.append(f"… and {count - len(messages):,} more like this.")
        yield from (Text.assemble((f"{code}: ", "yellow"), printable(message)) for message in messages)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
