"""A table in the caller's memory, whatever its kind, read a batch of rows at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import IO, Any, Protocol, runtime_checkable

from cliquefit_client.cells import Cell, cells_of


@runtime_checkable
class Frame(Protocol):
    """A pandas or Polars data frame."""

    @property
    def columns(self) -> Any: ...
    def __getitem__(self, key: Any, /) -> Any: ...
    def __len__(self) -> int: ...


@dataclass(frozen=True)
class Sheet:
    names: list[str]
    rows: int
    read: Callable[[slice], Sequence[list[Any]]]  # some rows, by column
    index: Any = None  # a pandas frame's
    write_parquet: Callable[[IO[bytes]], None] | None = None  # a frame's own, many times faster than `batches`

    def batches(self, size: int) -> Iterator[list[tuple[Cell, ...]]]:
        """Lists of rows. An empty table gives one, so that the service can say what is wrong."""
        for start in range(0, max(self.rows, 1), size):
            columns = map(cells_of, self.read(slice(start, start + size)), self.names)
            yield list(zip(*columns, strict=True)) if self.names else [()] * min(size, self.rows - start)


def sheet_of_frame(frame: Any) -> Sheet:
    labels, index = list(frame.columns), getattr(frame, "index", None)
    names = [str(label) for label in labels]
    if len(set(names)) < len(names):
        raise ValueError(f"The frame has several columns named {max(names, key=names.count)!r}.")

    def read(rows: slice) -> list[list[Any]]:
        if index is None:
            return [frame[label][rows].to_list() for label in labels]
        return [frame[label].iloc[rows].to_numpy(object, na_value=None).tolist() for label in labels]

    return Sheet(
        names, len(frame), read, index, frame.write_parquet if index is None else _parquet_writer(frame, names)
    )


def _parquet_writer(frame: Any, names: list[str]) -> Callable[[IO[bytes]], None] | None:
    """Pandas needs pyarrow for Parquet, and columns that hold one plain type each."""
    types = [own.categories.dtype if own.name == "category" else own for own in frame.dtypes]
    if find_spec("pyarrow") and all(own.kind in "biuf" or own.name in ("str", "string") for own in types):
        return lambda file: frame.set_axis(names, axis="columns").to_parquet(file, index=False)
    return None


def sheet_of_records(records: Sequence[Mapping[str, Any]]) -> Sheet:
    if not all(isinstance(record, Mapping) for record in records):
        raise TypeError('A list of data must hold records, such as {"rain": "yes"}. Send rows as {"columns", "rows"}.')
    keys = list({key: None for record in records for key in record})

    def read(rows: slice) -> list[list[Any]]:
        return [[record.get(key) for record in records[rows]] for key in keys]

    return Sheet([str(key) for key in keys], len(records), read)


def sheet_of_rows(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> Sheet:
    for number, row in enumerate(rows):
        if len(row) != len(columns):
            raise ValueError(f"Row {number} has {len(row)} cells, but there are {len(columns)} columns.")

    def read(some: slice) -> list[list[Any]]:
        return [list(column) for column in zip(*rows[some], strict=True)]

    return Sheet([str(column) for column in columns], len(rows), read)
