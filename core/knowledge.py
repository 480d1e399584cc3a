"""What the caller knows beforehand: given tables, what is fixed in them, and priors. All per parameter."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Flags, Floats
from core.errors import model_fault, quote
from core.gaussian_rows import GaussianRows
from core.network import Network
from core.spec import BdeuPrior, CategoricalVariable, Options

_ROW_SUM_SLACK = 0.01 + 1e-9


@dataclass(frozen=True)
class Knowledge:
    given: Floats  # as sent, and otherwise uniform, or standard normal
    is_given: Flags
    free: Flags  # neither in a fixed row nor a kept zero
    pseudocounts: Floats
    is_constrained: bool = False  # something is fixed, or has a prior


def knowledge_of(network: Network, options: Options) -> Knowledge:
    widths = np.diff(network.row_starts)
    given = np.repeat(1 / widths, widths)
    known = Knowledge(given, np.zeros(len(given), np.bool_), np.ones(len(given), np.bool_), np.zeros(len(given)))
    for v, variable in enumerate(network.variables):
        if network.owners[v] != v or not isinstance(variable, CategoricalVariable):
            continue
        if variable.cpt is not None:
            _read_table(network, v, variable, options, known)
        elif field := next((f for f in ("fixed", "keep_zeros", "confidence") if getattr(variable, f)), None):
            raise model_fault(v, field, f"{quote(variable.name)} has {field} but no cpt for it to apply to. Add one.")
        if options.prior is not None:
            table, prior = network.table(v, known.pseudocounts), options.prior
            table += prior.equivalent_sample_size / table.size if isinstance(prior, BdeuPrior) else prior.pseudocount
    for layout in network.gaussians:
        _read_gaussian(network, layout, known)
    if network.is_kmeans:
        (layout,) = network.gaussians
        known.free[: layout.cells.start], known.is_given[: layout.cells.start] = False, True
        layout.covariances(known.free)[:], layout.covariances(known.given)[:] = False, layout.scale.spread**-2
    known.pseudocounts[~known.free] = 0
    held = np.count_nonzero(~known.free) - (len(widths) - network.table_rows)  # a Gaussian row's weight is never free
    return replace(known, is_constrained=bool(held or known.pseudocounts.any()))


def _read_gaussian(network: Network, layout: GaussianRows, known: Knowledge) -> None:
    spec, configurations = layout.spec, len(layout.rows(known.given))
    layout.rows(known.given)[:], layout.rows(known.free)[:, 0] = 0, False
    layout.covariances(known.given)[:] = np.eye(layout.columns) if layout.is_full else 1
    if spec.means is not None or spec.covariances is not None:
        _check_declared(network, layout.variable, network.parents[layout.variable])
    if spec.means is not None:
        layout.means(known.given)[:] = layout.read_means(spec.means, configurations)
        layout.means(known.is_given)[:], layout.means(known.free)[:] = True, "means" not in spec.held
    if spec.covariances is not None:
        layout.covariances(known.given)[:] = layout.read_covariances(spec.covariances, configurations)
        layout.covariances(known.is_given)[:], layout.covariances(known.free)[:] = True, "covariances" not in spec.held
    if spec.fixed and not spec.held:
        lacking = "means or covariances" if spec.fixed is True else spec.fixed
        raise model_fault(layout.variable, "fixed", f"{quote(spec.name)} is fixed, but has no {lacking}.")


def _check_declared(network: Network, v: int, members: list[int]) -> None:
    for member in members:
        if network.declared[member] is None and not network.variables[member].hidden:
            name, other = quote(network.names[v]), quote(network.names[member])
            raise model_fault(
                member, "states", f"The values given for {name} need the states of {other} declared, in order."
            )


def _read_table(network: Network, v: int, variable: CategoricalVariable, options: Options, known: Knowledge) -> None:
    name = quote(variable.name)
    table = network.table(v, known.given)
    table[:] = _checked_table(network, v, variable.cpt or [], table.shape)
    network.table(v, known.is_given)[:] = True

    free = network.table(v, known.free)
    if variable.keep_zeros:
        free[:] = table > 0
    if isinstance(variable.fixed, list) and max(variable.fixed, default=0) >= len(table):
        raise model_fault(
            v, "fixed", f"fixed names a row that the cpt of {name} lacks: they are 0 to {len(table) - 1}."
        )
    if variable.fixed:
        free[slice(None) if variable.fixed is True else variable.fixed] = False

    confidence = options.confidence if variable.confidence is None else variable.confidence
    if isinstance(confidence, list) and len(confidence) != len(table):
        detail = f"The confidence of {name} has {len(confidence):,} values, but its cpt has {len(table):,} rows."
        raise model_fault(v, "confidence", detail)
    if confidence:
        network.table(v, known.pseudocounts)[:] = table * np.reshape(confidence, (-1, 1))


def _checked_table(network: Network, v: int, cpt: list[list[float]], shape: tuple[int, ...]) -> Floats:
    name, (rows, width) = quote(network.names[v]), shape
    _check_declared(network, v, [v, *network.parents[v]])
    if len(cpt) != rows:
        detail = f"The cpt of {name} has {len(cpt):,} rows; it needs {rows:,}, one per parent configuration."
        raise model_fault(v, "cpt", detail)
    if set(map(len, cpt)) != {width}:
        row = next(row for row, values in enumerate(cpt) if len(values) != width)
        detail = f"Row {row} of the cpt of {name} has {len(cpt[row]):,} values; it needs {width:,}, one per state."
        raise model_fault(v, f"cpt/{row}", detail)
    table = np.fromiter(itertools.chain.from_iterable(cpt), np.float64, rows * width).reshape(shape)
    if table.min() < 0:
        row = int(table.min(axis=1).argmin())
        raise model_fault(v, f"cpt/{row}", f"Row {row} of the cpt of {name} has a negative probability.")
    sums = np.minimum(table, 2).sum(axis=1, keepdims=True)
    if (errors := np.abs(sums - 1)).max() > _ROW_SUM_SLACK:
        row = int(errors.argmax())
        raise model_fault(v, f"cpt/{row}", f"Row {row} of the cpt of {name} sums to {sum(cpt[row]):.6g}, not to 1.")
    # A row that is off only by rounding stays as sent, so a result posted again scores the same.
    return np.where(errors > 1e-14, table / sums, table)
