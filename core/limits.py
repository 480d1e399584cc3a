"""How much one fit may ask for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    variables: int = 20_000
    table_cells: int = 10_000_000
    fit_memory_bytes: int = 4 * 2**30
    restarts: int = 10_000
    iterations: int = 10_000_000
    trace_iterations: int = 20_000_000
    prediction_bytes: int = 256 * 2**20
    dataset_bytes: int = 2**30
    dataset_columns: int = 100_000
