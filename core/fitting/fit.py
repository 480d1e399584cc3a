"""A fit that can be advanced a step at a time, saved, resumed and ended early.

Its course depends on counts of work and never on the clock, so a resumed fit ends as an undisturbed one does.
It searches each candidate size in turn, and then bootstraps the chosen one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from core.arrays import Floats
from core.fitting.ascent import Ascent
from core.fitting.bootstrap import Bootstrap
from core.fitting.checkpoint import restore, save
from core.fitting.climb import Climb
from core.fitting.estimate import Estimate, chosen_candidate, conclude
from core.fitting.hidden import Hidden, hidden_in
from core.fitting.model import Model
from core.fitting.report import EarlyEnd, report
from core.fitting.search import Search
from core.fitting.starts import Starts
from core.inference.passes import Weighting
from core.problem import Problem
from core.result import Fitted, Progress, TraceSegment
from core.team import Team


@dataclass
class State:
    searches: list[Search] = field(default_factory=list)
    estimates: list[Estimate] = field(default_factory=list)  # one for each search that has been concluded
    bootstrap: Bootstrap | None = None
    iterations: int = 0
    ended: EarlyEnd | None = None


class _Planned(NamedTuple):
    """What a candidate's steps need that is not saved."""

    candidate: int
    model: Model
    hidden: list[Hidden]
    starts: Starts
    ascent: Ascent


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
        saved: State | None = restore(checkpoint) if checkpoint else None
        self.resumed = saved is not None
        self._state = saved or State()
        self._trace: dict[int, tuple[int, list[Floats]]] = {}
        self._weightings: dict[int, Weighting] = {}
        self._planned: _Planned | None = None
        try:
            self._plan()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._team.close()

    @property
    def done(self) -> bool:
        state = self._state
        refits = len(state.bootstrap.deviations) if state.bootstrap else 0
        return bool(state.ended) or (self._has_searched and refits == self._problem.options.bootstrap)

    @property
    def has_model(self) -> bool:
        return any(climb.e_steps for climb in self._climbs())

    def advance(self) -> None:
        """One pass over the data for each restart under way, or many short ones. If interrupted, call it again."""
        state, (candidate, model, hidden, starts, ascent) = self._state, self._plan()
        if self._has_searched:
            state.bootstrap = state.bootstrap or Bootstrap(state.estimates[candidate].theta)
            state.bootstrap.advance(model, hidden, ascent, self._weightings)
            return
        if candidate == len(state.searches):
            state.searches.append(Search.of(model, starts, sum(search.started for search in state.searches)))
        search = state.searches[candidate]
        if search.done:
            state.estimates.append(conclude(model, hidden, search, thorough=True))
            return
        climbs, passes = search.due(model, starts)
        if climbs:
            room = max(1, math.ceil((self._problem.limits.trace_iterations - state.iterations) / len(climbs)))
            for climb, scores in zip(climbs, ascent.advance(climbs, min(passes, room)), strict=True):
                self._record(climb, scores)
        search.settle(model, hidden)
        if state.iterations >= self._problem.limits.trace_iterations:
            self.end_early("time_limit")

    def end_early(self, reason: EarlyEnd) -> None:
        state = self._state
        if self.done:
            return
        state.ended = reason
        if state.searches and not state.searches[-1].done:
            _, model, hidden, *_ = self._plan()
            state.searches[-1].end_early(reason, model, hidden)

    def take_trace(self) -> list[TraceSegment]:
        """The iterations since the last call."""
        taken, self._trace = self._trace, {}
        return [TraceSegment(restart, first, *np.concatenate(parts).T) for restart, (first, parts) in taken.items()]

    def progress(self) -> Progress:
        state, options = self._state, self._problem.options
        waiting = 0 if state.ended else len(self._problem.candidates) - len(state.searches)
        scores = [(-climb.flaws, climb.loglik) for climb in self._climbs() if climb.e_steps]
        return Progress(
            restarts_done=sum(len(search.finished) for search in state.searches),
            restarts_planned=sum(search.planned for search in state.searches) + waiting * (options.restarts or 1),
            iterations=state.iterations,
            best_loglik=max(scores)[1] if scores else None,
            refits_done=len(state.bootstrap.deviations) if state.bootstrap else 0,
        )

    @property
    def checkpoint_size(self) -> int:
        """Roughly, in bytes."""
        bootstrap, climbs = (
            self._state.bootstrap,
            [c for one in self._state.searches for c in one.running + one.benched],
        )
        arrays = [array for climb in climbs + (bootstrap.running if bootstrap else []) for array in climb.state]
        return sum(array.nbytes for array in arrays + (bootstrap.deviations if bootstrap else []))

    def checkpoint(self) -> bytes:
        return save(self._state)

    def outcome(self) -> list[Fitted]:
        state = self._state
        if len(state.estimates) < len(state.searches) and state.searches[-1].leaders:
            _, model, hidden, *_ = self._plan()
            state.estimates.append(conclude(model, hidden, state.searches[-1], thorough=False))
        return report(self._problem, state.searches, state.estimates, state.bootstrap, state.ended)

    @property
    def _has_searched(self) -> bool:
        return len(self._state.estimates) == len(self._problem.candidates)

    def _plan(self) -> _Planned:
        estimates = self._state.estimates
        candidate = chosen_candidate(estimates) if self._has_searched else len(estimates)
        if self._planned is None or self._planned.candidate != candidate:
            self._planned = None  # one plan at a time has the memory
            model = Model(self._problem, candidate, self._team)
            hidden = hidden_in(model.network, model.sample)
            self._planned = _Planned(candidate, model, hidden, Starts(model, hidden), Ascent(model))
        return self._planned

    def _climbs(self) -> list[Climb]:
        return [climb for search in self._state.searches for climb in search.finished + search.running + search.benched]

    def _record(self, climb: Climb, scores: Floats) -> None:
        if len(scores):
            first = climb.iterations + 1 - len(scores)
            self._trace.setdefault(climb.restart, (first, []))[1].append(scores)
            self._state.iterations += len(scores) - (first == 0)
