"""What a caller sends: the model, the data and the options of a fit."""

import json
from typing import Annotated, ClassVar, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    SkipValidation,
    Tag,
    model_validator,
)

from core.data.labels import Cell, cell_text

MAX_TEXT = 1000
MAX_COLUMNS = 100_000
MAX_NUMBER = 1e100  # its square, summed, must stay finite
MAX_META_BYTES = 16_384


def _refuse_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold the NUL character")
    return text


def _label_text(value: object) -> object:
    return cell_text(value) if isinstance(value, int | float) else value


def _check_meta(meta: object) -> object:
    if len(json.dumps(meta, allow_nan=False, ensure_ascii=False).encode()) > MAX_META_BYTES:
        raise ValueError(f"meta is limited to {MAX_META_BYTES:,} bytes of JSON")
    return meta


_Item = TypeVar("_Item")
# One error per list, so that a large bad request is refused as fast as a small one.
Items = Annotated[list[_Item], Field(fail_fast=True)]
# A model is written as it is sent: without the fields that say nothing.
Omissible = Annotated[_Item | None, Field(exclude_if=lambda value: value is None)]
Text = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(_refuse_nul)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_TEXT), AfterValidator(_refuse_nul)]
Label = Annotated[Name, BeforeValidator(_label_text, json_schema_input_type=Name | float | bool)]
Marker = Annotated[Text, BeforeValidator(_label_text, json_schema_input_type=Text | float)]
Size = Annotated[int, Field(ge=1)]
Sizes = Annotated[Items[Size], Field(min_length=1, max_length=100)]
Cases = Annotated[float, Field(ge=0, le=1e18)]
Meta = Annotated[dict[str, JsonValue], BeforeValidator(_check_meta)]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, use_attribute_docstrings=True)


class CategoricalVariable(Spec):
    kind: Literal["categorical"] = "categorical"
    name: Name
    parents: Items[Name] = []
    states: Omissible[Annotated[Items[Label], Field(min_length=1)]] = None
    """Its labels, in order. Left out, they are the labels in its column."""
    hidden: bool = False
    """True where it is never observed."""
    cardinality: Omissible[Size | Sizes] = None
    """For a hidden variable, the number of states, in place of `states`. Of a list, the lowest BIC is kept."""
    cpt: Omissible[Items[Items[float]]] = None
    """A row per parent configuration, last parent changing fastest, and a column per state."""
    fixed: Omissible[bool | Items[Annotated[int, Field(ge=0)]]] = None
    """True, or the numbers of the rows of `cpt` that never change."""
    keep_zeros: Omissible[bool] = None
    """True: zeros in `cpt` are impossible events. By default a zero is only a start."""
    confidence: Omissible[Cases | Items[Cases]] = None
    """Makes `cpt` a prior too: each row is worth this many cases. A number, or one per row."""
    same_as: Omissible[Name] = None
    """Shares the named variable's table, its states and its constraints."""
    meta: Omissible[Meta] = None
    """Any small JSON object. Results keep it."""


Covariance = Literal["full", "diagonal", "spherical"]
Names = Annotated[Items[Name], Field(max_length=MAX_COLUMNS)]
Columns = Annotated[Names, Field(min_length=1)]
Number = Annotated[float, Field(ge=-MAX_NUMBER, le=MAX_NUMBER)]


class GaussianVariable(Spec):
    """A vector of numeric columns, with categorical parents and no children."""

    kind: Literal["gaussian"]
    name: Name
    parents: Items[Name] = []
    columns: Omissible[Columns] = None
    """Default: its own name."""
    covariance: Covariance = "full"
    tied: bool = False
    """One covariance for all parent configurations."""
    means: Omissible[Items[Items[Number]]] = None
    """A vector per parent configuration, last parent changing fastest."""
    covariances: Omissible[Items[Items[Items[float]]]] = None
    """A square matrix per parent configuration, whatever the type of covariance."""
    fixed: Omissible[bool | Literal["means", "covariances"]] = None
    """The one that never changes. True holds whichever are given."""
    meta: Omissible[Meta] = None

    # What only a categorical variable can say, so that code on the graph need not ask which it has.
    hidden: ClassVar[bool] = False
    states: ClassVar[None] = None
    cardinality: ClassVar[None] = None
    same_as: ClassVar[None] = None

    @property
    def column_names(self) -> list[str]:
        return self.columns or [self.name]

    @property
    def held(self) -> set[str]:
        """The names of the fields that are given and fixed."""
        return {name for name in ("means", "covariances") if self.fixed in (True, name) and getattr(self, name)}


def _tagged_by(field: str, *tags: str) -> Discriminator:
    """The first tag is the default."""

    def tag(value: object) -> str:
        return str(value.get(field, tags[0]) if isinstance(value, dict) else getattr(value, field, tags[0]))

    message = f"{field} must be one of {', '.join(tags)}"
    return Discriminator(tag, custom_error_type="unknown_tag", custom_error_message=message)


Variable = Annotated[
    Annotated[CategoricalVariable, Tag("categorical")] | Annotated[GaussianVariable, Tag("gaussian")],
    _tagged_by("kind", "categorical", "gaussian"),
]


class NetworkModel(Spec):
    type: Literal["network"] = "network"
    variables: Annotated[Items[Variable], Field(min_length=1)]
    meta: Omissible[Meta] = None


class MixtureModel(Spec):
    """Short for a network: a hidden `component`, a child per categorical column, and a Gaussian child `continuous`."""

    type: Literal["mixture"]
    components: Size | Sizes
    """Of a list, the lowest BIC is kept."""
    categorical: Names = []
    continuous: Names = []
    covariance: Covariance = "full"
    tied: bool = False
    meta: Omissible[Meta] = None


class KMeansModel(Spec):
    type: Literal["kmeans"]
    clusters: Size
    columns: Columns
    centers: Omissible[Items[Items[Number]]] = None
    """A row per cluster: the start, and the result."""
    meta: Omissible[Meta] = None


AnyModel = Annotated[
    Annotated[NetworkModel, Tag("network")]
    | Annotated[MixtureModel, Tag("mixture")]
    | Annotated[KMeansModel, Tag("kmeans")],
    _tagged_by("type", "network", "mixture", "kmeans"),
]
FittedModel = Annotated[
    Annotated[NetworkModel, Tag("network")] | Annotated[KMeansModel, Tag("kmeans")],
    _tagged_by("type", "network", "kmeans"),
]


class DataOptions(Spec):
    """How to read a table's cells."""

    weight_column: Name | None = None
    """Each row counts this many times."""
    missing: Annotated[Items[Marker], Field(max_length=1000)] | None = None
    """The texts that mean a missing cell. Default: `?`, `*`, `NA`, `N/A`, `NaN` and `null`."""


class Data(DataOptions):
    """One of `columns` with `rows`, `records`, or `dataset_id`."""

    columns: Annotated[Items[Text], Field(max_length=MAX_COLUMNS)] | None = None
    # Cells are checked as they are encoded, which is many times faster than here.
    rows: SkipValidation[list[list[Cell]] | None] = None
    records: SkipValidation[list[dict[str, Cell]] | None] = None
    """An absent key is a missing cell."""
    dataset_id: Name | None = None
    """A table that was uploaded to `/datasets`."""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        given = {name for name in ("columns", "rows", "records", "dataset_id") if getattr(self, name) is not None}
        if given not in ({"columns", "rows"}, {"records"}, {"dataset_id"}):
            raise ValueError("give one of columns with rows, records, or dataset_id")
        return self


class DirichletPrior(Spec):
    type: Literal["dirichlet"]
    pseudocount: Cases
    """Added to every cell's expected count."""


class BdeuPrior(Spec):
    type: Literal["bdeu"]
    equivalent_sample_size: Cases
    """Spread evenly over each table's cells."""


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
    assignment: Literal["soft", "hard"] = "soft"
    """`hard` completes each row with its most probable values."""
    prior: Annotated[DirichletPrior | BdeuPrior, Field(discriminator="type")] | None = None
    confidence: Cases = 0
    """The `confidence` of every given table that states none."""
    bootstrap: Annotated[int, Field(ge=0)] = 0
    """Refits this many resamples, for standard errors and 95% intervals."""
    time_limit_seconds: Annotated[float, Field(gt=0)] | None = None
    """Then the best model so far is the result. Default: the server's limit."""


class FitSpec(Spec):
    """A request without its cells: with a `Table`, all that a fit needs."""

    model: AnyModel
    data: DataOptions = DataOptions()
    options: Options = Options()


class FitRequest(Spec):
    name: Text | None = None
    """A label for people; it need not be unique."""
    model: AnyModel
    data: Data
    options: Options = Options()

    def without_cells(self) -> FitSpec:
        reading = DataOptions(weight_column=self.data.weight_column, missing=self.data.missing)
        return FitSpec(model=self.model, data=reading, options=self.options)
