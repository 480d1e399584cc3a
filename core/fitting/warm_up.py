"""Compiles the kernels ahead of the first fit, or loads them from numba's cache."""

import math
import time
from collections.abc import Callable
from typing import Any

from numba.core import event

from core.data.inline import table_from_inline
from core.fitting.fit import Fit
from core.limits import Limits
from core.problem import prepare
from core.spec import FitRequest

_SPELL_SECONDS = 10


def on_compiling(say: Callable[[], object]) -> None:
    """Call `say` when a spell of compiling begins, which explains a wait of seconds."""

    class Listener(event.Listener):  # type: ignore[misc]
        quiet_from = 0.0

        def on_start(self, _: object) -> None:
            if time.monotonic() >= self.quiet_from:
                say()
            self.quiet_from = math.inf

        def on_end(self, _: object) -> None:
            self.quiet_from = time.monotonic() + _SPELL_SECONDS

    event.register("numba:compile", Listener())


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
