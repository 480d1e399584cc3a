"""From a fit's result, a question and a table to the answer's bytes."""

from contextlib import closing

from core.data.table import Table
from core.errors import quote, quote_all, refusal
from core.limits import Limits
from core.network import Network
from core.prediction import writing
from core.prediction.answers import kmeans_answers, network_answers
from core.prediction.evidence import evidence_of, network_of
from core.prediction.messages import PredictRequest
from core.result import FitResult
from core.spec import DataOptions
from core.team import Team


def predict(
    result: FitResult,
    fitted_on: DataOptions,
    request: PredictRequest,
    table: Table,
    limits: Limits,
    *,
    threads: int = 1,
    as_csv: bool = False,
) -> bytes:
    network, theta = network_of(result.model, limits)
    targets = _targets(network, request.targets)
    _check_size(table.rows, writing.most_bytes_per_row(network, targets, request.impute), limits)
    missing = fitted_on.missing if request.data.missing is None else request.data.missing
    reading = DataOptions(weight_column=request.data.weight_column, missing=missing)
    familiar = [*result.data.ignored_columns, *filter(None, [fitted_on.weight_column])]
    sample, weights, ignored = evidence_of(network, table, reading, request.ignore_columns, familiar)
    if network.is_kmeans:
        answers = kmeans_answers(network, sample, targets, request.impute)
    else:
        with closing(Team(threads)) as team:
            answers = network_answers(network, theta, sample, targets, request.impute, limits.fit_memory_bytes, team)
    return writing.as_csv(network, answers) if as_csv else writing.as_json(network, answers, weights, ignored)


def _targets(network: Network, names: list[str] | None) -> list[int]:
    if names is None:
        return [v for v, variable in enumerate(network.variables) if variable.hidden]
    categorical = {name: v for v, name in enumerate(network.names) if network.states[v]}
    for position, name in enumerate(names):
        if name not in categorical:
            detail = (
                f"{quote(name)} is not among the model's categorical variables, {quote_all(list(categorical))}. "
                "For a missing number's mean, set impute."
            )
            raise refusal("invalid_request", f"/targets/{position}", detail)
    return [categorical[name] for name in dict.fromkeys(names)]


def _check_size(rows: int, row_bytes: int, limits: Limits) -> None:
    if rows * row_bytes > limits.prediction_bytes:
        detail = (
            f"The answer could pass the limit of {limits.prediction_bytes:,} bytes. Send at most "
            f"{limits.prediction_bytes // row_bytes:,} rows at a time, or ask for fewer targets."
        )
        raise refusal("too_large", "/data", detail)
