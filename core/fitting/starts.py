"""Where restarts begin: at the caller's tables, at guesses from the data, or near the best so far."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from core.arrays import Floats, Ints
from core.fitting.gaussian_starts import part_means, seed_means, state_means
from core.fitting.hidden import Hidden
from core.fitting.model import Model
from core.fitting.raters import rating_cells

_AGREEMENT = 0.8
_NOISE_SHAPE = 8.0
_SMOOTHING = 0.1


class _Seeding(NamedTuple):
    """For each column of a hidden variable's `table_cells`."""

    use: Ints
    child_state: Ints
    columns: list[list[Ints]]  # for each use, the data of the children that have any


class Starts:
    def __init__(self, model: Model, hidden: Sequence[Hidden]) -> None:
        self._model, self._parameters = model, model.parameters
        self._hidden = [one for one in hidden if one.uses]

    @property
    def has_hidden(self) -> bool:
        return bool(self._hidden)

    def one_suffices(self) -> bool:
        """Whether there is one optimum, or the caller's tables say which one is meant."""
        known = self._parameters.known
        if not self._model.options.max_iterations or not self._parameters.free_parameters:
            return True
        if self._hidden:
            return all(one.is_given(known) and not one.alike(known.given) for one in self._hidden)
        network, columns = self._model.network, self._model.sample.columns
        return not any(network.children[v] and column.min() < 0 for v, column in columns.items())

    def first(self, random: Generator) -> Floats:
        theta = self._parameters.known.given
        if not self._parameters.known.is_given.all():
            theta = self.fresh(random) if self._hidden else self._frequencies
            for one in self._hidden:
                if (cells := rating_cells(one)) is not None:
                    theta = self._near_agreement(theta, one, cells.diagonal())
        return self._parameters.with_given(theta, lift=self._model.options.max_iterations > 0)

    def fresh(self, random: Generator) -> Floats:
        theta, tables = self._frequencies.copy(), self._parameters.cells
        if not self._hidden:
            theta[tables] = random.gamma(2.0, size=len(theta[tables]))
        for number in range(len(self._hidden)):
            self._seed(theta, number, slice(None), random)
        return self._parameters.admissible(theta)

    def near(self, best: Floats, random: Generator) -> Floats:
        """Half the time one move away, and otherwise more: some better optima need two changes at once."""
        for _ in range(random.geometric(0.5)):
            best = self._moved(best, random)
        return best

    def _moved(self, best: Floats, random: Generator) -> Floats:
        moves: list[Callable[[Floats, Generator], None]] = [self._blend]
        if self._hidden:
            moves += [self._reseed_state, self._split_state, self._split_state]
        if len(self._hidden) > 1:
            moves += [self._reseed_variable] * 2
        theta = best.copy()
        moves[random.integers(len(moves))](theta, random)
        # An optimum's zeros would hold the tables that moved where they were.
        moved = self._parameters.spread(self._parameters.row_sums(np.abs(theta - best)) > 0)
        return self._parameters.admissible(theta + _SMOOTHING * self._frequencies * moved)

    @cached_property
    def _frequencies(self) -> Floats:
        """The data's counts plus one, with what is unknown spread evenly."""
        parameters, even = self._parameters, self._parameters.even()[None]
        found = self._model.for_climbs.expect(even, barren=False)
        found.counts[:, parameters.cells] += min(1.0, self._model.sample.mean_weight)
        return parameters.admissible(self._model.maximise(even, found).update[0])

    @cached_property
    def _seedings(self) -> list[_Seeding]:
        network, columns, seedings = self._model.network, self._model.sample.columns, []
        for one in self._hidden:
            tables = [network.table(owner, self._frequencies) for owner, _ in one.table_uses]
            use = np.repeat(np.arange(len(tables)), np.array([table.size // one.size for table in tables], np.int64))
            states = np.concatenate(
                [use[:0], *(np.arange(table.size // one.size) % table.shape[1] for table in tables)]
            )
            seedings.append(
                _Seeding(use, states, [[columns[c] for c in cs if c in columns] for cs in one.table_uses.values()])
            )
        return seedings

    def _seed(self, theta: Floats, number: int, states: slice, random: Generator) -> None:
        """Make each of these states look like a random row: half that row, half the frequencies, and noise."""
        one, sample = self._hidden[number], self._model.sample
        cells, own = one.table_cells[states], one.own_cells[states]
        if one.gaussian_cells:
            rows = seed_means(theta, one, states, sample, random)
        else:
            rows = sample.draw_rows(random, len(own))
        if cells.size:
            seeding, pick = self._seedings[number], int(random.integers(2**31))
            by_use = [data[pick % len(data)][rows] if data else np.full(len(rows), -1) for data in seeding.columns]
            seen = np.array(by_use).T[:, seeding.use]
            shape = np.where(seen < 0, _NOISE_SHAPE / 4, _NOISE_SHAPE)
            theta[cells] = (self._frequencies[cells] + (seen == seeding.child_state)) * random.gamma(shape) / shape
            theta[cells] /= 1 + (seen >= 0)
        theta[own] = self._frequencies[own] * random.gamma(_NOISE_SHAPE, 1 / _NOISE_SHAPE, own.shape)

    def _near_agreement(self, theta: Floats, one: Hidden, cells: Ints) -> Floats:
        theta = theta.copy()
        theta[one.own_cells] = self._frequencies[one.own_cells]
        rated = self._parameters.spread(self._parameters.row_sums(np.isin(np.arange(len(theta)), cells)) > 0)
        theta[rated] = (1 - _AGREEMENT) * self._frequencies[rated]
        theta[cells[cells >= 0]] += _AGREEMENT
        return self._parameters.admissible(theta)

    def _blend(self, theta: Floats, random: Generator) -> None:
        theta += random.uniform(0.3, 0.9) * (self.fresh(random) - theta)

    def _reseed_variable(self, theta: Floats, random: Generator) -> None:
        self._seed(theta, int(random.integers(len(self._hidden))), slice(None), random)

    def _reseed_state(self, theta: Floats, random: Generator) -> None:
        number = int(random.integers(len(self._hidden)))
        state = self._give_up_state(theta, self._hidden[number], random)
        self._seed(theta, number, slice(state, state + 1), random)

    def _split_state(self, theta: Floats, random: Generator) -> None:
        """A poor optimum often spends two states on one kind of row, and one state on two kinds."""
        one = self._hidden[random.integers(len(self._hidden))]
        spare = self._give_up_state(theta, one, random)
        shares = theta[one.own_cells].sum(axis=1) + 1e-12
        shares[spare] = 0
        split = int(shares.cumsum()[:-1].searchsorted(random.random() * shares.sum(), side="right"))
        theta[one.own_cells[[spare, split]]] = theta[one.own_cells[split]] / 2
        theta[one.child_cells[spare]] = theta[one.child_cells[split]]
        cells = one.table_cells[[spare, split]]
        theta[cells] *= random.gamma(_NOISE_SHAPE, 1 / _NOISE_SHAPE, cells.shape)
        if one.gaussian_cells:
            part_means(theta, one, spare, split, self._model.sample, random)

    def _give_up_state(self, theta: Floats, one: Hidden, random: Generator) -> int:
        """Merge a state into the one most like it: the less needed of two at random."""
        profiles = np.hstack([np.sqrt(theta[one.table_cells]), state_means(theta, one)])
        shares = theta[one.own_cells].sum(axis=1) + 1e-12
        options = []
        for state in random.integers(one.size, size=2).tolist():
            losses = ((profiles - profiles[state]) ** 2).sum(axis=1) / (1 / shares + 1 / shares[state])
            losses[state] = np.inf
            options.append((losses.min(), state, int(losses.argmin())))
        _, state, heir = min(options)
        pair = [state, heir]
        theta[one.child_cells[heir]] = (shares[pair, None] * theta[one.child_cells[pair]]).sum(0) / shares[pair].sum()
        theta[one.own_cells[heir]] += theta[one.own_cells[state]]
        return int(state)
