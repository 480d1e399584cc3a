"""What is stored, in the form that it is stored in. Helper processes make these, and load no SQL library."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import TypeAdapter

from core.result import FitResult, Fitted, TableStatistics

_STATISTICS = TypeAdapter(dict[str, TableStatistics])


@dataclass(frozen=True)
class Submission:
    """A checked request, in the form that is stored."""

    name: str | None
    spec: bytes
    table: bytes
    dataset_id: str | None = None  # an uploaded table, in place of one of its own

    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.name, self.dataset_id, len(self.spec))).encode())
        digest.update(self.spec)
        digest.update(self.table)
        return digest.hexdigest()


class Contents(NamedTuple):
    rows: int
    columns: bytes  # their descriptions, as JSON
    table: Path  # a file of its stored form


@dataclass(frozen=True)
class StoredResult:
    candidate: int | None
    chosen: bool
    result: bytes
    statistics: bytes

    @classmethod
    def of(cls, fitted: Fitted) -> Self:
        result = fitted.result.model_dump_json().encode()
        return cls(fitted.candidate, fitted.chosen, result, _STATISTICS.dump_json(fitted.statistics))

    def fitted(self) -> Fitted:
        return Fitted(
            candidate=self.candidate,
            chosen=self.chosen,
            result=FitResult.model_validate_json(self.result),
            statistics=_STATISTICS.validate_json(self.statistics),
        )
