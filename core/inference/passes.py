"""What every kind of E-step has in common. Only here is work dealt out to lanes and threads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from core.arrays import Floats
from core.inference.bundle import Bundle
from core.lanes import LANES
from core.team import Team

_WORTH_WAKING = 60_000  # multiply-adds; waking a thread costs about as much

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Expectation(NamedTuple):
    loglik: Floats  # per parameter vector
    counts: Floats  # vector × parameter


class Weighting(NamedTuple):
    """Other weights than the sample's own."""

    rows: Floats
    roots: list[Floats]  # per slab, where there are circuits


class Passes(ABC):
    def __init__(self, team: Team, work: float, lanes_that_fit: int, widest: int = LANES) -> None:
        """`work` is about the multiply-adds of a pass. Memory allows `lanes_that_fit` vectors at once in all."""
        self.work, self._team = work, team
        self._widest = widest if lanes_that_fit >= widest * team.threads else 1
        self._threads = max(1, min(team.threads, lanes_that_fit))

    @abstractmethod
    def expect(
        self, thetas: Floats, *, barren: bool = True, hard: bool = False, weightings: Sequence[Weighting] = ()
    ) -> Expectation:
        """One pass for one group.

        Without `barren`, only families that bear on an observed cell are counted. With `hard`, each row is
        completed with its most probable values.
        """

    def cost(self, vectors: int) -> float:
        """Of a pass, in multiply-adds. In lanes, three vectors take about as long as one alone."""
        return self.work * max(1, vectors / 3)

    def weighting(self, weights: Floats) -> Weighting:
        return Weighting(weights, [])

    def bundle(self, vectors: int, weightings: Sequence[Weighting]) -> Bundle | None:
        """All that a kernel needs for a soft pass, if it can make one alone and in a moment."""
        return None

    def in_groups(self, work: Callable[[slice], _Result], vectors: int) -> list[_Result]:
        """Do `work` for each group of parameter vectors that `expect` can take at once."""
        groups = [slice(first, first + self._widest) for first in range(0, vectors, self._widest)]
        return self._team.map(work, groups, self._hands(vectors) if self._threads == self._team.threads else 1)

    def _each(self, work: Callable[[_Item], _Result], items: Iterable[_Item], vectors: int) -> Iterator[_Result]:
        """In order, and a few at a time so that their results need not all be held."""
        rest = iter(items)
        while batch := list(islice(rest, 8 * self._threads)):
            yield from self._team.map(work, batch, self._hands(vectors))

    def _hands(self, vectors: int) -> int:
        return self._threads if self.cost(vectors) >= _WORTH_WAKING else 1
