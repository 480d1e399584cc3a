"""A fit that can be advanced a step at a time, saved, resumed and ended early.

Its course depends on counts of work and never on the clock, so a resumed fit ends as an undisturbed one does.
"""

import math
from collections.abc import Callable
from typing import Literal, Self

from core.data.inline import table_from_inline
from core.fitting.checkpoint import restore, save
from core.fitting.em import Climb
from core.fitting.model import Model
from core.fitting.report import report
from core.fitting.search import Search
from core.limits import Limits
from core.problem import Problem, prepare
from core.result import Fitted, Progress, TraceItem
from core.spec import FitRequest
from core.team import Team


class Fit:
    def __init__(
        self,
        problem: Problem,
        threads: int = 1,
        checkpoint: bytes | None = None,
        interrupt: Callable[[], None] = lambda: None,
    ) -> None:
        """Plans the E-step. `interrupt` is called often, from any thread, and may raise to abandon the work."""
        self._problem, self._team = problem, Team(threads, interrupt)
        try:
            self._model = Model(problem, self._team)
        except BaseException:
            self.close()
            raise
        saved: Search | None = restore(checkpoint) if checkpoint else None
        self.resumed = saved is not None
        self._search = saved or Search.of(self._model)
        self._trace: dict[int, tuple[int, list[float], list[float]]] = {}
        self._iterations = sum(max(0, climb.iterations) for climb in self._climbs())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._team.close()

    @property
    def done(self) -> bool:
        return self._search.done

    @property
    def has_model(self) -> bool:
        return any(climb.e_steps for climb in self._climbs())

    def advance(self) -> None:
        """One pass over the data for each restart under way. If interrupted, it changes nothing."""
        climbs = self._search.due(self._model)
        for climb, step in zip(climbs, self._model.step([climb.trial for climb in climbs]), strict=True):
            if not math.isfinite(step.loglik):
                raise self._model.impossible_rows(climb.trial)
            climb.take(step, self._model)
            self._record(climb)
        self._search.settle()
        if self._iterations >= self._problem.limits.trace_iterations:
            self.end_early("time_limit")

    def end_early(self, reason: Literal["stopped", "time_limit"]) -> None:
        self._search.end_early(reason)

    def take_trace(self) -> list[TraceItem]:
        """The iterations since the last call."""
        taken, self._trace = self._trace, {}
        return [
            TraceItem(restart=restart, first_iteration=first, loglik=loglik, objective=objective)
            for restart, (first, loglik, objective) in taken.items()
        ]

    def progress(self) -> Progress:
        return Progress(
            restarts_done=len(self._search.finished),
            restarts_planned=self._search.planned,
            iterations=self._iterations,
            best_loglik=max((climb.loglik for climb in self._climbs() if climb.e_steps), default=None),
        )

    def checkpoint(self) -> bytes:
        return save(self._search)

    def outcome(self) -> list[Fitted]:
        return [report(self._problem, self._model, self._search)]

    def _climbs(self) -> list[Climb]:
        return self._search.finished + self._search.running

    def _record(self, climb: Climb) -> None:
        _, loglik, objective = self._trace.setdefault(climb.restart, (climb.iterations, [], []))
        loglik.append(climb.loglik)
        objective.append(climb.objective)
        self._iterations += climb.iterations > 0


def warm_up() -> None:
    """Compile the kernels, or load them from the cache, by fitting a small model at each lane width."""
    variables = [{"name": "a", "hidden": True, "cardinality": 2}, {"name": "b", "parents": ["a"]}]
    for restarts in (1, 4, 8):
        request = FitRequest.model_validate(
            {
                "model": {"variables": variables},
                "data": {"columns": ["b"], "rows": [[0], [1]]},
                "options": {"restarts": restarts, "max_iterations": 3},
            }
        )
        with Fit(prepare(request.without_cells(), table_from_inline(request.data), Limits())) as fit:
            while not fit.done:
                fit.advance()
            fit.outcome()
