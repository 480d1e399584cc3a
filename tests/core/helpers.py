"""Short ways to state a request and run it through the engine."""

from types import SimpleNamespace

import numpy as np
import pytest

from core.data.inline import table_from_inline
from core.errors import CliquefitError
from core.fitting.fit import Fit
from core.limits import Limits
from core.problem import prepare
from core.spec import FitRequest

TEXTBOOK = {"restarts": 1, "accelerate": False}


def variable(name, states=None, parents=(), **more):
    """Strings stand for lists of one-letter names."""
    return {"name": name, "parents": list(parents), **({"states": list(states)} if states else {}), **more}


def network(*variables):
    return {"variables": list(variables)}


def words(columns, text):
    """A word per row and a letter per cell; `.` is missing."""
    return {"columns": list(columns), "rows": [[None if c == "." else c for c in word] for word in text.split()]}


def column(name, *cells, **more):
    return {"columns": [name], "rows": [[cell] for cell in cells], **more}


def classes(columns, size):
    return network(variable("class", hidden=True, cardinality=size), *(variable(c, None, ["class"]) for c in columns))


def class_data(seed, rows, items, size, states=2, missing=0.1, sharpness=0.5):
    random = np.random.default_rng(seed)
    profiles = random.dirichlet(np.full(states, sharpness), (size, items))
    cells = (random.random((rows, items, 1)) > profiles[random.integers(0, size, rows)].cumsum(-1)).sum(-1)
    cells = np.where(random.random(cells.shape) < missing, None, cells)
    return {"columns": [f"q{item}" for item in range(items)], "rows": cells.tolist()}


def problem(model, data, limits=None, **options):
    request = FitRequest.model_validate({"model": model, "data": data, "options": options})
    return prepare(request.without_cells(), table_from_inline(request.data), limits or Limits())


def gather(trace, items):
    for item in items:
        own = trace.setdefault(item.restart, SimpleNamespace(loglik=[], objective=[]))
        assert item.first_iteration == len(own.loglik)
        own.loglik += item.loglik.tolist()
        own.objective += item.objective.tolist()
    return trace


def fit(model, data, limits=None, threads=1, **options):
    """The result's fields, with `tables` by name, the `trace` by restart, and all the `fitted` candidates."""
    with Fit(problem(model, data, limits, **options), threads) as running:
        while not running.done:
            running.advance()
        fitted = running.outcome()
        trace = gather({}, running.take_trace())
    (chosen,) = [one for one in fitted if one.chosen]
    variables = {v.name: v for v in getattr(chosen.result.model, "variables", [])}
    tables = {name: np.array(v.cpt) for name, v in variables.items() if hasattr(v, "cpt")}
    more = {"variables": variables, "tables": tables, "trace": trace, "fitted": fitted}
    again = chosen.result.model.model_dump(exclude_none=True)
    return SimpleNamespace(**dict(chosen.result), **more, statistics=chosen.statistics, again=again)


def refused(model, data, limits=None, **options):
    with pytest.raises(CliquefitError) as caught:
        fit(model, data, limits, **options)
    return caught.value
