"""Which restarts run, which are abandoned, and which wins.

Restarts run in waves. A wave is a race: at set counts of passes the climbs that trail are abandoned.
An automatic search begins with independent starts. If too few of them agree, waves of starts near the best
so far follow, until several in a row bring nothing.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from core.fitting.em import Climb
from core.fitting.model import Model
from core.fitting.starts import Starts
from core.result import StopReason

SAME_OPTIMUM = 1e-3
_TIE = 1e-6
_FINALISTS = {"fresh": 8, "near": 4}
_AGREEING = 3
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
_HEATS = {"fresh": (15, 45), "near": (12, 30)}


@dataclass
class Search:
    first_restart: int  # restarts are numbered through all candidates
    asked: int | None  # None is automatic
    effort: Effort
    started: int = 0
    independent: int = 0  # the first so many restarts owe nothing to each other
    waves: int = 0
    idle_waves: int = 0
    best_before_wave: float = -math.inf
    lap: int = 0
    lap_objectives: dict[int, float] = field(default_factory=dict)
    done: bool = False
    running: list[Climb] = field(default_factory=list)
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
        least, end = self.winner.objective - SAME_OPTIMUM, self.first_restart + self.independent
        return max(1, sum(climb.objective >= least and climb.restart < end for climb in self.finished))

    def due(self, model: Model, starts: Starts) -> list[Climb]:
        """The climbs for the next pass."""
        if not self.running:
            self._start_wave(model, starts)
        finish = self._lap_end if _races(model) else math.inf
        return [climb for climb in self.running if climb.e_steps < finish]

    def settle(self, model: Model) -> None:
        """Decide what follows a pass."""
        self._retire()
        if self.running and _races(model) and all(climb.e_steps >= self._lap_end for climb in self.running):
            self._abandon_trailers()
            self._retire()
        if not self.running:
            improved = self.winner.objective > self.best_before_wave + SAME_OPTIMUM
            self.idle_waves, self.best_before_wave = 0 if improved else self.idle_waves + 1, self.winner.objective
            self.done = self.started == self.asked if self.asked else self._is_exhausted()

    def end_early(self, reason: StopReason) -> None:
        self.running = [climb for climb in self.running if climb.e_steps]
        for climb in self.running:
            climb.stop_reason = reason
        self._retire()
        self.started, self.done = len(self.finished), True

    def _is_exhausted(self) -> bool:
        """The more independent starts agree with the best, the less it is tested."""
        patience = self.effort.idle_waves
        if self.best_found >= _AGREEING:
            converged = [climb.objective for climb in self.finished if climb.stop_reason != "abandoned"]
            patience = 0 if min(converged) >= self.winner.objective - SAME_OPTIMUM else patience // 4
        return self.idle_waves >= patience or self.waves >= self.effort.most_waves

    def _start_wave(self, model: Model, starts: Starts) -> None:
        end = min(self.started + self.effort.wave, self.asked or 2**63)
        is_fresh = self.asked or not self.waves
        climbs = []
        for number in range(self.started, end):
            model.team.interrupt()
            random = np.random.default_rng([model.options.seed, number])
            if is_fresh:
                theta = starts.fresh(random) if number else starts.first(random)
            else:
                theta = starts.near(self.winner.theta, random)
            climbs.append(Climb(self.first_restart + number, theta))
        self.running, self.started, self.waves, self.lap = climbs, end, self.waves + 1, 0
        self.independent = end if is_fresh else self.independent

    @property
    def _wave_kind(self) -> str:
        return "fresh" if self.independent == self.started else "near"

    @property
    def _lap_end(self) -> int:
        heats = _HEATS[self._wave_kind]
        return heats[self.lap] if self.lap < len(heats) else heats[-1] + _LAP * (self.lap - len(heats) + 1)

    def _abandon_trailers(self) -> None:
        ranked = sorted(self.running, key=lambda climb: -climb.objective)
        best = max(climb.objective for climb in (ranked[0], *self.leaders))
        places = max(_FINALISTS[self._wave_kind], len(ranked) // 2 if self.lap == 0 else 0)
        for place, climb in enumerate(ranked):
            pace = climb.objective - self.lap_objectives.get(climb.restart, -math.inf)
            hopeless = self.lap > 0 and climb.objective + _LAPS_TO_CATCH_UP * pace < best - 100 * SAME_OPTIMUM
            # The caller's own start always runs to its end.
            if (place >= places or hopeless) and climb.restart != self.first_restart:
                climb.stop_reason = "abandoned"
        self.lap, self.lap_objectives = self.lap + 1, {climb.restart: climb.objective for climb in ranked}

    def _retire(self) -> None:
        if stopped := [climb for climb in self.running if climb.stop_reason]:
            self.finished += [climb.record() for climb in stopped]
            self.leaders = _leaders(
                self.leaders + [replace(c, accelerator=None) for c in stopped if c.stop_reason != "abandoned"]
            )
            self.running = [climb for climb in self.running if not climb.stop_reason]


def _races(model: Model) -> bool:
    return model.options.accelerate and model.options.tolerance != 0


def _leaders(climbs: list[Climb]) -> list[Climb]:
    """Those tied with the best that no lower-numbered one matches. The first is the winner so far."""
    best = max((climb.objective for climb in climbs), default=0)
    leaders: list[Climb] = []
    for climb in sorted(climbs, key=lambda climb: climb.restart):
        if climb.objective >= best - _TIE and (not leaders or climb.objective > leaders[-1].objective):
            leaders.append(climb)
    return leaders
