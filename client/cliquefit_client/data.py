"""The caller's data as the service takes them: in the request, or uploaded beforehand."""

import contextlib
import csv
import gzip
import io
import itertools
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

from cliquefit_client.cells import Cell
from cliquefit_client.connection import Connection
from cliquefit_client.errors import CliquefitError
from cliquefit_client.shapes import Json, Layout
from cliquefit_client.sheet import Frame, Sheet, sheet_of_frame, sheet_of_records, sheet_of_rows

Data = Mapping[str, Any] | Sequence[Mapping[str, Any]] | Frame | str | os.PathLike[str]
Source = Sheet | Path | None  # None: the other fields name a dataset, or are for the service to refuse

INLINE_CELLS = 200_000


def split(data: Data) -> tuple[Source, Json]:
    """The cells, and the other fields of the request's `data`."""
    if isinstance(data, str | os.PathLike):
        return Path(data), {}
    if isinstance(data, Mapping):
        fields = dict(data)
        if "columns" in fields and "rows" in fields and "records" not in fields:
            return sheet_of_rows(fields.pop("columns"), fields.pop("rows")), fields
        if "records" in fields and "columns" not in fields and "rows" not in fields:
            return sheet_of_records(fields.pop("records")), fields
        return None, fields
    if isinstance(data, Frame):
        return sheet_of_frame(data), {}
    if isinstance(data, list | tuple):
        return sheet_of_records(data), {}
    raise TypeError(f"Data must be a frame, a list of records, a dict or a path, not a {type(data).__name__}.")


def inline(sheet: Sheet, most_rows: int) -> Iterator[Json]:
    """In parts that each fit a request."""
    for rows in sheet.batches(min(most_rows, _rows_at_once(sheet))):
        yield {"columns": sheet.names, "rows": rows}


def is_small(sheet: Sheet) -> bool:
    return sheet.rows <= _rows_at_once(sheet)


def upload(connection: Connection, source: Sheet | Path, layout: Layout | None = None) -> str:
    """Returns the dataset's id."""
    with source.open("rb") if isinstance(source, Path) else _packed(source) as file:
        query = {"name": source.name, **(layout or {})} if isinstance(source, Path) else _csv_layout(source)
        return str(connection.send("POST", "datasets", file, params=query).json()["id"])


def discard(connection: Connection, dataset_id: str | None) -> None:
    """Removes an upload of the client's own. A failure here must not hide the fit's own outcome."""
    if dataset_id:
        with contextlib.suppress(CliquefitError):
            connection.send("DELETE", f"datasets/{dataset_id}")


def _rows_at_once(sheet: Sheet) -> int:
    return max(1, INLINE_CELLS // max(1, len(sheet.names)))


@contextlib.contextmanager
def _packed(sheet: Sheet) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        (sheet.write_parquet or partial(_write_csv, sheet))(file)
        file.seek(0)
        yield file


def _csv_layout(sheet: Sheet) -> Layout:
    """So that the service has nothing to guess about a file that the client wrote."""
    header_lines = len(",".join([*sheet.names, ""]).encode().splitlines())
    return {"separator": "comma", "header_line": 1, "data_line": header_lines + 1, "decimal": "point"}


def _write_csv(sheet: Sheet, file: IO[bytes]) -> None:
    header: list[tuple[Cell, ...]] = [tuple(sheet.names)]
    with gzip.GzipFile(fileobj=file, mode="wb", compresslevel=1) as packed:
        for rows in itertools.chain([header], sheet.batches(_rows_at_once(sheet))):
            text = io.StringIO()
            csv.writer(text).writerows(rows)
            packed.write(text.getvalue().encode())
