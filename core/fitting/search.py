"""Which restarts run, which are abandoned, and which wins.

Restarts run in waves. A wave is a race: at set counts of passes the climbs that trail are abandoned.
An automatic search begins with independent starts. If too few of them agree, waves of starts near the best
so far follow, until several in a row bring nothing.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from core.fitting.climb import Climb
from core.fitting.hidden import Hidden
from core.fitting.model import Model
from core.fitting.soundness import count_flaws
from core.fitting.starts import Starts
from core.result import StopReason

_TIE, _WITHIN_REACH = 1e-3, 100  # times the resolution
_FINALISTS = {"fresh": 8, "near": 4}
_AGREEING = 3
_BRIEF_WORK = 500_000_000  # multiply-adds: a few tenths of a second
# After the heats, a finalist is abandoned if this many more laps like its last would not catch the best.
_LAP, _LAPS_TO_CATCH_UP = 30, 10


@dataclass(frozen=True)
class Effort:
    wave: int
    idle_waves: int
    most_waves: int


_WITH_HIDDEN = Effort(wave=32, idle_waves=8, most_waves=40)
# Missing cells alone give many optima, but all close, and textbook EM cannot afford to try many.
_MODEST = Effort(wave=8, idle_waves=1, most_waves=4)
_HEATS = {"fresh": (15, 45), "near": (20, 50)}


@dataclass(slots=True)
class Search:
    first_restart: int  # restarts are numbered through all candidates
    asked: int | None  # None is automatic
    effort: Effort
    started: int = 0
    independent: int = 0  # the first so many restarts owe nothing to each other
    waves: int = 0
    idle_waves: int = 0
    best_before_wave: Climb | None = None
    resolution: float = 0.0  # of objectives near the best
    lap: int = 0
    lap_objectives: dict[int, float] = field(default_factory=dict)
    done: bool = False
    running: list[Climb] = field(default_factory=list)
    benched: list[Climb] = field(default_factory=list)  # trailing, but wanted again if all the finalists collapse
    finished: list[Climb] = field(default_factory=list)  # their scores alone
    leaders: list[Climb] = field(default_factory=list)  # the finished climbs that can still win

    @classmethod
    def of(cls, model: Model, starts: Starts, first_restart: int) -> "Search":
        options = model.options
        effort = _WITH_HIDDEN if starts.has_hidden and options.accelerate else _MODEST
        wave = _WITH_HIDDEN.wave if options.restarts or starts.has_hidden else effort.wave
        effort = replace(effort, wave=max(1, min(wave, model.memory_bytes // 8 // model.bytes_per_climb)))
        return cls(first_restart, options.restarts or (1 if starts.one_suffices() else None), effort)

    @property
    def planned(self) -> int:
        return self.started if self.done else self.asked or max(self.started, self.effort.wave)

    @property
    def winner(self) -> Climb:
        return self.leaders[0]

    @property
    def best_found(self) -> int:
        """Where only a start near another optimum reached the best, that counts as once."""
        end = self.first_restart + self.independent
        return max(1, sum(self._matches_winner(climb) and climb.restart < end for climb in self.finished))

    def due(self, model: Model, starts: Starts) -> tuple[list[Climb], int]:
        """The climbs to move on, and the most passes that they may make before the next decision."""
        if not self.running:
            self._start_wave(model, starts)
        finish = self._lap_end if _races(model) else sys.maxsize
        climbs = [climb for climb in self.running if climb.e_steps < finish]
        return climbs, finish - max((climb.e_steps for climb in climbs), default=0)

    def settle(self, model: Model, hidden: Sequence[Hidden]) -> None:
        """Decide what follows some passes."""
        self._retire(model, hidden)
        if self.running and _races(model) and all(climb.e_steps >= self._lap_end for climb in self.running):
            self._abandon_trailers(model, hidden)
            self._retire(model, hidden)
        if self.benched and (self._has_sound_winner or not self.running):
            self._end_bench(model, hidden)
        if not self.running:
            is_idle = self.best_before_wave and self._matches_winner(self.best_before_wave)
            self.idle_waves, self.best_before_wave = self.idle_waves + 1 if is_idle else 0, self.winner.record()
            self.done = self.started == self.asked if self.asked else self._is_exhausted(model)

    def end_early(self, reason: StopReason, model: Model, hidden: Sequence[Hidden]) -> None:
        self.running, self.benched = [climb for climb in self.running + self.benched if climb.e_steps], []
        for climb in self.running:
            climb.stop_reason = reason
        self._retire(model, hidden)
        self.started, self.done = len(self.finished), True

    @property
    def _has_sound_winner(self) -> bool:
        return bool(self.leaders) and not self.winner.flaws

    def _end_bench(self, model: Model, hidden: Sequence[Hidden]) -> None:
        for climb in self.benched:
            climb.stop_reason = "abandoned" if self._has_sound_winner else None
        self.lap = self.lap if self.running else 0
        self.running, self.benched = self.running + self.benched, []
        self._retire(model, hidden)

    def _matches_winner(self, climb: Climb) -> bool:
        return climb.flaws == self.winner.flaws and abs(climb.objective - self.winner.objective) <= self.resolution

    def _is_exhausted(self, model: Model) -> bool:
        """The more independent starts agree with the best, the less it is tested.

        A better optimum may still have a small basin, so a search that has been brief is given more patience.
        """
        patience = self.effort.idle_waves
        if self.winner.flaws:
            patience //= 4
        elif self.best_found >= _AGREEING:
            converged = [climb for climb in self.finished if climb.stop_reason != "abandoned"]
            is_easy = 2 * len(converged) >= self.effort.wave and all(map(self._matches_winner, converged))
            if model.for_climbs.work * sum(climb.e_steps for climb in self.finished) > _BRIEF_WORK:
                patience = 0 if is_easy else patience // 4
            elif is_easy:
                patience //= 8
        return self.idle_waves >= patience or self.waves >= self.effort.most_waves

    def _start_wave(self, model: Model, starts: Starts) -> None:
        end = min(self.started + self.effort.wave, self.asked or 2**63)
        is_fresh = self.asked or not self._has_sound_winner
        climbs, is_judged = [], model.is_constrained or model.can_collapse
        for number in range(self.started, end):
            model.team.interrupt()
            random = np.random.default_rng([model.options.seed, number])
            if is_fresh:
                theta = starts.fresh(random) if number else starts.first(random)
            else:
                theta = starts.near(self.winner.theta, random)
            climbs.append(Climb.at(self.first_restart + number, theta, model.rules.leaps, with_counts=is_judged))
        self.running, self.started, self.waves, self.lap = climbs, end, self.waves + 1, 0
        self.independent = end if is_fresh else self.independent

    @property
    def _wave_kind(self) -> str:
        return "fresh" if self.independent == self.started else "near"

    @property
    def _lap_end(self) -> int:
        heats = _HEATS[self._wave_kind]
        return heats[self.lap] if self.lap < len(heats) else heats[-1] + _LAP * (self.lap - len(heats) + 1)

    def _abandon_trailers(self, model: Model, hidden: Sequence[Hidden]) -> None:
        _judge(self.running, model, hidden)
        ranked = sorted(self.running, key=_standing)
        best = min(ranked[0], *self.leaders, key=_standing) if self.leaders else ranked[0]
        reach = best.objective - _WITHIN_REACH * model.resolution(best.objective)
        places = max(_FINALISTS[self._wave_kind], len(ranked) // 2 if self.lap == 0 else 0)
        for place, climb in enumerate(ranked):
            pace = climb.objective - self.lap_objectives.get(climb.restart, -math.inf)
            hopeless = self.lap > 0 and climb.flaws >= best.flaws and climb.objective + _LAPS_TO_CATCH_UP * pace < reach
            # The caller's own start always runs to its end.
            if (place >= places or hopeless) and climb.restart != self.first_restart:
                climb.stop_reason = "abandoned"
        if model.can_collapse and not self._has_sound_winner:
            flaws = self.winner.flaws if self.leaders else math.inf
            self.benched += [climb for climb in self.running if climb.stop_reason and climb.flaws < flaws]
            self.running = [climb for climb in self.running if not climb.stop_reason or climb.flaws >= flaws]
        self.lap, self.lap_objectives = self.lap + 1, {climb.restart: climb.objective for climb in ranked}

    def _retire(self, model: Model, hidden: Sequence[Hidden]) -> None:
        stopped = [climb for climb in self.running if climb.stop_reason]
        if contenders := [climb for climb in stopped if climb.stop_reason != "abandoned"]:
            _judge(contenders, model, hidden)
            self._keep_leaders(self.leaders + [climb.record(with_theta=True) for climb in contenders], model)
        if stopped:
            self.finished += [climb.record() for climb in stopped]
            self.running = [climb for climb in self.running if not climb.stop_reason]

    def _keep_leaders(self, climbs: list[Climb], model: Model) -> None:
        """Those tied with the best that no lower-numbered one matches. The first is the winner so far."""
        best, self.leaders = min(climbs, key=_standing), []
        self.resolution = model.resolution(best.objective)
        for climb in sorted(climbs, key=lambda climb: climb.restart):
            is_tied = climb.flaws == best.flaws and climb.objective >= best.objective - _TIE * self.resolution
            if is_tied and (not self.leaders or climb.objective > self.leaders[-1].objective):
                self.leaders.append(climb)


def _standing(climb: Climb) -> tuple[int, float]:
    """Lower is better. A collapse can buy any likelihood, so it counts first."""
    return climb.flaws, -climb.objective


def _judge(climbs: Sequence[Climb], model: Model, hidden: Sequence[Hidden]) -> None:
    for climb in climbs:
        climb.flaws = count_flaws(model, hidden, climb.theta, climb.counts)


def _races(model: Model) -> bool:
    return model.options.accelerate and model.options.tolerance != 0
