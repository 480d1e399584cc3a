"""What a caller sends: the model, the data and the options of a fit."""

import json
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    SkipValidation,
    model_validator,
)

from core.data.labels import Cell, cell_text

MAX_TEXT = 1000
MAX_META_BYTES = 16_384


def _refuse_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold the NUL character")
    return text


def _label_text(value: object) -> object:
    return cell_text(value) if isinstance(value, int | float) else value


def _check_meta(meta: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(json.dumps(meta, allow_nan=False, ensure_ascii=False).encode()) > MAX_META_BYTES:
        raise ValueError(f"meta is limited to {MAX_META_BYTES:,} bytes of JSON")
    return meta


_Item = TypeVar("_Item")
# One error per list, so that a large bad request is refused as fast as a small one.
Items = Annotated[list[_Item], Field(fail_fast=True)]
Text = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(_refuse_nul)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_TEXT), AfterValidator(_refuse_nul)]
Label = Annotated[Name, BeforeValidator(_label_text, json_schema_input_type=Name | float | bool)]
Meta = Annotated[dict[str, JsonValue], AfterValidator(_check_meta)]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, use_attribute_docstrings=True)


class CategoricalVariable(Spec):
    kind: Literal["categorical"] = "categorical"
    name: Name
    parents: Items[Name] = []
    states: Annotated[Items[Label], Field(min_length=1)] | None = None
    """Its labels, in order. Left out, they are the labels in its column."""
    hidden: bool = False
    """True where it is never observed."""
    cardinality: Annotated[int, Field(ge=1)] | None = None
    """For a hidden variable, the number of states, in place of `states`."""
    cpt: Items[Items[float]] | None = None
    """A row per parent configuration, last parent changing fastest, and a column per state."""
    meta: Meta | None = None
    """Any small JSON object. Results keep it."""


class NetworkModel(Spec):
    type: Literal["network"] = "network"
    variables: Annotated[Items[CategoricalVariable], Field(min_length=1)]
    meta: Meta | None = None


class DataOptions(Spec):
    """How to read a table's cells."""

    weight_column: Name | None = None
    """Each row counts this many times."""
    missing: Items[Annotated[Text, BeforeValidator(_label_text, json_schema_input_type=Text | float)]] | None = None
    """The texts that mean a missing cell. Default: `?`, `*`, `NA`, `N/A`, `NaN` and `null`."""


class Data(DataOptions):
    """Either `columns` with `rows`, or `records`."""

    columns: Items[Text] | None = None
    # Cells are checked as they are encoded, which is many times faster than here.
    rows: SkipValidation[list[list[Cell]] | None] = None
    records: SkipValidation[list[dict[str, Cell]] | None] = None
    """An absent key is a missing cell."""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        given = {name for name in ("columns", "rows", "records") if getattr(self, name) is not None}
        if given not in ({"columns", "rows"}, {"records"}):
            raise ValueError("give either columns with rows, or records")
        return self


class Options(Spec):
    restarts: Annotated[int, Field(ge=1)] | None = None
    """The number of starts. Restart 0 uses the given starting values. Default: automatic."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """The same request with the same seed gives the same result."""
    max_iterations: Annotated[int, Field(ge=0)] = 10_000
    """Per restart. 0 scores the starting values exactly as given."""
    stop_on: Literal["loglik", "parameters", "q"] = "loglik"
    """What must fall below `tolerance`: the objective's gain, a parameter's change, or the gain in Q."""
    tolerance: Annotated[float, Field(ge=0)] | None = None
    """Absolute; 0 runs all `max_iterations`. Default: aim within 1e-5 of the optimum's log-likelihood."""
    accelerate: bool = True
    """False is textbook EM, step for step, every restart to its end."""
    time_limit_seconds: Annotated[float, Field(gt=0)] | None = None
    """Then the best model so far is the result. Default: the server's limit."""


class FitSpec(Spec):
    """A request without its cells: with a `Table`, all that a fit needs."""

    model: NetworkModel
    data: DataOptions = DataOptions()
    options: Options = Options()


class FitRequest(Spec):
    name: Text | None = None
    """A label for people; it need not be unique."""
    model: NetworkModel
    data: Data
    options: Options = Options()

    def without_cells(self) -> FitSpec:
        reading = DataOptions(weight_column=self.data.weight_column, missing=self.data.missing)
        return FitSpec(model=self.model, data=reading, options=self.options)
