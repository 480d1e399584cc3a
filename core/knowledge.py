"""What the caller knows beforehand: given tables, what is fixed in them, and priors. All per parameter."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats
from core.errors import model_fault, quote
from core.network import Network
from core.spec import BdeuPrior, Options

_ROW_SUM_SLACK = 0.01 + 1e-9


@dataclass(frozen=True)
class Knowledge:
    given: Floats  # as sent, and uniform where no table was
    is_given: Flags
    free: Flags  # neither in a fixed row nor a kept zero
    pseudocounts: Floats


def knowledge_of(network: Network, options: Options) -> Knowledge:
    widths = np.diff(network.row_starts)
    given = np.repeat(1 / widths, widths)
    known = Knowledge(given, np.zeros(len(given), np.bool_), np.ones(len(given), np.bool_), np.zeros(len(given)))
    for v, variable in enumerate(network.variables):
        if network.owners[v] != v:
            continue
        if variable.cpt is not None:
            _read_table(network, v, variable.cpt, options, known)
        elif field := next((f for f in ("fixed", "keep_zeros", "confidence") if getattr(variable, f)), None):
            raise model_fault(v, field, f"{quote(variable.name)} has {field} but no cpt for it to apply to. Add one.")
        if options.prior is not None:
            table, prior = network.table(v, known.pseudocounts), options.prior
            table += prior.equivalent_sample_size / table.size if isinstance(prior, BdeuPrior) else prior.pseudocount
    known.pseudocounts[~known.free] = 0
    return known


def _read_table(network: Network, v: int, cpt: list[list[float]], options: Options, known: Knowledge) -> None:
    variable, name = network.variables[v], quote(network.names[v])
    table = network.table(v, known.given)
    table[:] = _checked_table(network, v, cpt, table.shape)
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
    network.table(v, known.pseudocounts)[:] = table * np.reshape(confidence, (-1, 1))


def _checked_table(network: Network, v: int, cpt: list[list[float]], shape: tuple[int, ...]) -> Floats:
    name, (rows, width) = quote(network.names[v]), shape
    for member in (v, *network.parents[v]):
        if network.declared[member] is None and not network.variables[member].hidden:
            detail = f"The cpt of {name} needs the states of {quote(network.names[member])} declared, in order."
            raise model_fault(member, "states", detail)
    if len(cpt) != rows:
        detail = f"The cpt of {name} has {len(cpt):,} rows; it needs {rows:,}, one per parent configuration."
        raise model_fault(v, "cpt", detail)
    for row, values in enumerate(cpt):
        if len(values) != width:
            detail = f"Row {row} of the cpt of {name} has {len(values):,} values; it needs {width:,}, one per state."
            raise model_fault(v, f"cpt/{row}", detail)
    table = np.array(cpt, np.float64)
    sums = table.clip(-2, 2).sum(axis=1, keepdims=True)
    if table.min() < 0:
        row = int(table.min(axis=1).argmin())
        raise model_fault(v, f"cpt/{row}", f"Row {row} of the cpt of {name} has a negative probability.")
    if (errors := np.abs(sums - 1)).max() > _ROW_SUM_SLACK:
        row = int(errors.argmax())
        raise model_fault(v, f"cpt/{row}", f"Row {row} of the cpt of {name} sums to {sum(cpt[row]):.6g}, not to 1.")
    # A row that is off only by rounding stays as sent, so a result posted again scores the same.
    return np.where(errors > 1e-14, table / sums, table)
