"""A fit that succeeded."""

import os
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cliquefit_client.connection import Connection, as_json
from cliquefit_client.data import Data, discard, inline, split, upload
from cliquefit_client.models import format_of
from cliquefit_client.prediction import Prediction
from cliquefit_client.shapes import Curve, Json, Notice, Table
from cliquefit_client.sheet import Sheet

_PREDICTED_AT_ONCE = 10_000


class Fit:
    def __init__(self, connection: Connection, id: str, candidate: int | None = None) -> None:
        self._connection, self._query = connection, {"candidate": candidate}
        self.id = id
        self.result: Json = self._read("result")
        """The service's whole answer, of which the attributes below are the parts most used."""
        self.model: Json = self.result["model"]
        """With states and fitted values filled in. It can be fitted again, as a start."""
        self.loglik: float = self.result["loglik"]
        self.aic: float = self.result["aic"]
        self.bic: float = self.result["bic"]
        self.converged: bool = self.result["converged"]
        self.notices: list[Notice] = self.result["notices"]
        self.candidates: list[Json] = self.result["candidates"]

    def __repr__(self) -> str:
        notices = sorted({notice["code"] for notice in self.notices})
        return f"<Fit {self.id}: {self.result['stop_reason']}, loglik={self.loglik:.3f}, {notices=}>"

    @cached_property
    def tables(self) -> dict[str, Table]:
        """By variable, as the service gives them: with expected counts and, after a bootstrap, intervals."""
        return {table["variable"]: table for table in self._labelled["cpts"]}

    @cached_property
    def gaussians(self) -> dict[str, Json]:
        """As `tables`, for the means and covariances of Gaussian variables, and the centers of k-means."""
        return {table["variable"]: table for table in self._labelled.get("gaussians", [])}

    @cached_property
    def cpts(self) -> dict[str, Any]:
        """By variable: a frame with a row per configuration of its parents. Without pandas, `tables`."""
        if not find_spec("pandas"):
            return self.tables
        from cliquefit_client import frames

        return {name: frames.of_table(table) for name, table in self.tables.items()}

    @cached_property
    def trace(self) -> list[Curve]:
        """The likelihood at every iteration, a curve per restart."""
        return list(self._connection.send("GET", f"fits/{self.id}/trace").json()["items"])

    def candidate(self, size: int) -> "Fit":
        """The model of another size than the one that BIC chose."""
        return Fit(self._connection, self.id, size)

    def save(self, path: str | os.PathLike[str], *, accumulate: bool = False) -> None:
        """Writes the model in the format that the file's extension names."""
        query = self._query | {"format": format_of(Path(path)), "accumulate": accumulate}
        Path(path).write_bytes(self._connection.send("GET", f"fits/{self.id}/model", params=query).content)

    def predict(
        self,
        data: Data,
        *,
        targets: Sequence[str] | None = None,
        impute: bool = False,
        ignore_columns: Sequence[str] = (),
    ) -> Prediction:
        """Scores, classifies and completes rows. `targets` are by default the hidden variables."""
        source, fields = split(data)
        question = {"targets": targets, "impute": impute, "ignore_columns": ignore_columns}

        def ask(cells: Json) -> Json:
            body = as_json({"data": fields | cells, **question})
            return dict(self._connection.send("POST", f"fits/{self.id}/predict", body, params=self._query).json())

        if isinstance(source, Path):
            dataset_id = upload(self._connection, source)
            try:
                answers = [ask({"dataset_id": dataset_id})]
            finally:
                discard(self._connection, dataset_id)
        else:
            answers = [ask(cells) for cells in (inline(source, _PREDICTED_AT_ONCE) if source else [{}])]
        parts = [answer["loglik"] for answer in answers]
        rows = [row for answer in answers for row in answer["rows"]]
        return Prediction(
            None if None in parts else sum(parts), rows, source.index if isinstance(source, Sheet) else None
        )

    @cached_property
    def _labelled(self) -> Json:
        return self._read("cpts")

    def _read(self, part: str) -> Json:
        return dict(self._connection.send("GET", f"fits/{self.id}/{part}", params=self._query).json())
