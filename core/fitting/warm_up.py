"""Compiles the kernels ahead of the first fit, or loads them from numba's cache."""

from typing import Any

from core.data.inline import table_from_inline
from core.fitting.fit import Fit
from core.limits import Limits
from core.problem import prepare
from core.spec import FitRequest


def warm_up(everything: bool = False) -> None:
    """Fits small models at each lane width. Without `everything`, rarer kernels are compiled at first use."""
    hidden = {"name": "a", "hidden": True, "cardinality": 2}
    child = {"name": "b", "parents": ["a"], "states": ["0", "1"]}
    cases: list[tuple[dict[str, Any], dict[str, Any]]] = [({"variables": [hidden, child]}, {})]
    if everything:
        underflowing = child | {"cpt": [[1, 1e-300]] * 2, "fixed": True}
        cases += [
            ({"variables": [hidden, child]}, {"assignment": "hard"}),
            ({"variables": [hidden, underflowing]}, {}),
            ({"type": "mixture", "components": 2, "continuous": ["b"]}, {}),
            ({"type": "mixture", "components": 2, "continuous": ["b"]}, {"assignment": "hard"}),
            ({"type": "kmeans", "clusters": 2, "columns": ["b"]}, {}),
        ]
    for model, options in cases:
        for restarts in (1, 4, 8):
            request = FitRequest.model_validate(
                {
                    "model": model,
                    "data": {"columns": ["b"], "rows": [[0], [1], [1]]},
                    "options": options | {"restarts": restarts, "max_iterations": 5, "tolerance": 0},
                }
            )
            with Fit(prepare(request.without_cells(), table_from_inline(request.data), Limits())) as fit:
                while not fit.done:
                    fit.advance()
