"""Which restarts run, and which of them wins."""

from dataclasses import dataclass, field, replace

import numpy as np

from core.arrays import Floats
from core.fitting.em import Climb
from core.fitting.model import Model
from core.result import StopReason

SAME_OPTIMUM = 1e-3
_TIE = 1e-6
_AUTOMATIC_RESTARTS = 16
_AT_ONCE = 16


@dataclass
class Search:
    planned: int
    started: int = 0
    running: list[Climb] = field(default_factory=list)
    finished: list[Climb] = field(default_factory=list)  # without their parameters
    leaders: list[Climb] = field(default_factory=list)  # the finished climbs that can still win

    @classmethod
    def of(cls, model: Model) -> "Search":
        incomplete = len(model.sample.columns) < len(model.network.names) or any(
            column.min() < 0 for column in model.sample.columns.values()
        )
        return cls(model.options.restarts or (_AUTOMATIC_RESTARTS if incomplete else 1))

    @property
    def done(self) -> bool:
        return self.started == self.planned and not self.running

    def due(self, model: Model) -> list[Climb]:
        """The climbs for the next pass."""
        while len(self.running) < _AT_ONCE and self.started < self.planned:
            self.running.append(Climb(self.started, _start(model, self.started)))
            self.started += 1
        return self.running

    def settle(self) -> None:
        for climb in self.running:
            if climb.stop_reason:
                self.finished.append(replace(climb, theta=np.empty(0), trial=np.empty(0)))
                self.leaders = _leaders([*self.leaders, climb])
        self.running = [climb for climb in self.running if not climb.stop_reason]

    def end_early(self, reason: StopReason) -> None:
        self.running = [climb for climb in self.running if climb.e_steps]
        for climb in self.running:
            climb.stop_reason = reason
        self.planned = self.started
        self.settle()


def _leaders(climbs: list[Climb]) -> list[Climb]:
    """Those tied with the best that no lower-numbered one matches. The first is the winner so far."""
    best = max(climb.objective for climb in climbs)
    leaders: list[Climb] = []
    for climb in sorted(climbs, key=lambda climb: climb.restart):
        if climb.objective >= best - _TIE and (not leaders or climb.objective > leaders[-1].objective):
            leaders.append(climb)
    return leaders


def _start(model: Model, restart: int) -> Floats:
    theta = model.tables.random(np.random.default_rng([model.options.seed, restart]))
    return theta if restart else model.tables.with_given(theta, lift=model.options.max_iterations > 0)
