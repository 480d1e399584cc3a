"""A result as a screen or two of text."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderableType
from rich.table import Column, Table
from rich.text import Text

from app.local_fit.terminal import printable
from core.cpts import labelled_tables
from core.errors import quote_all
from core.result import Candidate, Cpt, CptRow, FitResult, Fitted, GaussianRow, GaussianTable, Notice

_MOST_TABLES = 12
_MOST_ROWS = 12
_WIDEST_CELL = 28
_GAP = 3  # between columns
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


@dataclass
class _Grid:
    """Columns of `labels` and then of `values`: the first few of `count` rows, and as many columns as fit."""

    title: str
    labels: Sequence[str]
    values: Sequence[str]
    rows: Iterable[tuple[Iterable[str], Iterable[str]]]
    count: int

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        head = [printable(name) for name in (*self.labels, *self.values)]
        rows = [[*map(printable, given), *numbers] for given, numbers in itertools.islice(self.rows, _MOST_ROWS)]
        widths = [
            min(_WIDEST_CELL, max(cell_len(line) for cell in column for line in cell.split("\n")))
            for column in zip(head, *rows, strict=True)
        ]
        fitting = sum(end <= options.max_width for end in itertools.accumulate(width + _GAP for width in widths))
        shown = max(fitting, len(self.labels) + 1)
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, header_style="")
        for place, name in enumerate(head[:shown]):
            justify: JustifyMethod = "left" if place < len(self.labels) else "right"
            grid.add_column(name, justify=justify, overflow="fold", max_width=_WIDEST_CELL)
        for row in rows:
            grid.add_row(*row[:shown])
        yield Text(printable(self.title), "bold")
        yield grid
        for what, more in ("row", self.count - len(rows)), ("column", len(head) - shown):
            if more > 0:
                yield Text(f" … and {_counted(more, f'more {what}')}", "dim")


def _interval(row: CptRow | GaussianRow, key: str, style: str) -> str:
    return "\n" + " to ".join(format(bound, style) for bound in row.intervals[key]) if row.intervals else ""


def _probabilities(table: Cpt) -> _Grid:
    def cells(row: CptRow) -> Iterator[str]:
        return (f"{row.probabilities[state]:.3f}{_interval(row, state, '.3f')}" for state in table.states)

    title = f"P({table.variable}{' | ' if table.parents else ''}{', '.join(table.parents)})"
    rows = ((row.given.values(), cells(row)) for row in table.rows)
    return _Grid(title, table.parents, table.states, rows, len(table.rows))


def _means(table: GaussianTable) -> _Grid:
    def cells(row: GaussianRow) -> Iterator[str]:
        for place, column in enumerate(table.columns):
            spread = f" ± {math.sqrt(row.covariances[place][place]):.4g}" if row.covariances else ""
            yield f"{row.means[column]:.6g}{spread}{_interval(row, column, '.5g')}"

    title = f"{table.variable}: mean ± standard deviation" if table.rows[0].covariances else "Centers"
    rows = ((row.given.values(), cells(row)) for row in table.rows)
    return _Grid(title, table.parents, table.columns, rows, len(table.rows))


def _sizes(candidates: Sequence[Candidate]) -> _Grid:
    rows = (
        ([f"{c.cardinality}{' (best)' * c.chosen}"], [f"{c.bic:,.2f}", f"{c.loglik:,.3f}", f"{c.parameters:,}"])
        for c in candidates
    )
    return _Grid("BIC by size", ["size"], ["BIC", "log-likelihood", "parameters"], rows, len(candidates))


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
