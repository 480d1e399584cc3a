"""A request checked against its data and the limits: all that can be known before inference starts."""

from dataclasses import dataclass

from core.data.encoding import Sample, encode
from core.data.table import Table
from core.errors import refusal
from core.graph import graph_of
from core.limits import Limits
from core.network import Network, network_of
from core.result import DataSummary
from core.spec import FitSpec, NetworkModel, Options


@dataclass(frozen=True)
class Problem:
    model: NetworkModel
    network: Network
    sample: Sample
    summary: DataSummary
    options: Options
    limits: Limits


def prepare(spec: FitSpec, table: Table, limits: Limits) -> Problem:
    for name, limit in (("restarts", limits.restarts), ("max_iterations", limits.iterations)):
        if (getattr(spec.options, name) or 0) > limit:
            raise refusal("too_large", f"/options/{name}", f"{name} is limited to {limit:,}. Ask for fewer.")
    graph = graph_of(spec.model, limits)
    encoded = encode(graph, table, spec.data)
    network = network_of(graph, encoded.states, limits)
    return Problem(spec.model, network, encoded.sample, encoded.summary, spec.options, limits)
