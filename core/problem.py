"""A request checked against its data and the limits: all that can be known before inference starts."""

from dataclasses import dataclass

from core.data.encoding import Sample, encode
from core.data.table import Table
from core.errors import CliquefitError, Fault, refusal
from core.graph import graph_of
from core.knowledge import Knowledge, knowledge_of
from core.limits import Limits
from core.network import Network, networks_of
from core.result import DataSummary
from core.spec import AnyModel, FitSpec, NetworkModel, Options

_BOOTSTRAP_BYTES = 32  # per resampled parameter: it is kept, saved, and sorted for the intervals


@dataclass(frozen=True)
class Problem:
    model: AnyModel
    candidates: list[tuple[Network, Knowledge]]
    sample: Sample
    summary: DataSummary
    options: Options
    limits: Limits


def prepare(spec: FitSpec, table: Table, limits: Limits) -> Problem:
    try:
        return _checked(spec, table, limits)
    except CliquefitError as error:
        if isinstance(spec.model, NetworkModel):
            raise
        # The checks point into the network that a shorthand stands for, which the caller has not seen.
        faults = [Fault(pointer.partition("/variables")[0], message) for pointer, message in error.faults]
        raise CliquefitError(error.code, error.detail, faults) from None


def _checked(spec: FitSpec, table: Table, limits: Limits) -> Problem:
    options = spec.options
    graph = graph_of(spec.model, limits)
    encoded = encode(graph, table, spec.data)
    networks = networks_of(graph, encoded.states, limits, encoded.scales)
    candidates = [(network, knowledge_of(network, options)) for network in networks]
    parameters = max(len(known.given) for _, known in candidates)
    for name, limit in (
        ("restarts", limits.restarts // len(candidates)),
        ("max_iterations", limits.iterations),
        ("bootstrap", min(limits.restarts, limits.fit_memory_bytes // (_BOOTSTRAP_BYTES * parameters))),
    ):
        if (getattr(options, name) or 0) > limit:
            raise refusal("too_large", f"/options/{name}", f"For this model {name} is limited to {limit:,}.")
    if options.bootstrap and not options.max_iterations:
        raise refusal("invalid_request", "/options/bootstrap", "A refit needs iterations. Raise max_iterations.")
    if options.bootstrap == 1:
        raise refusal("invalid_request", "/options/bootstrap", "One resample has no spread. Ask for a few hundred.")
    return Problem(spec.model, candidates, encoded.sample, encoded.summary, options, limits)
