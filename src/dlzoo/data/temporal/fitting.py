"""Fitting a smoother to the training rows of one target."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import torch

from dlzoo.data.temporal.smoothing import Expert, Smoother, band, filters, middle

MOST_EXAMPLES = 4000
REWEIGHTINGS = 8
RIDGE = 5  # examples' worth of pull towards equal shares
SMALL_MISS = 0.5  # of the median miss
# In twice the log-likelihood. A weight's cost lies between Akaike's 2 and Schwarz's log n.
COST_OF_WEIGHT, COST_OF_MEAN = 4, 10


@dataclass(frozen=True)
class Fitting:
    """Least absolute misses for the median, and least squares for the mean.

    Attributes:
        z: (rows,) standardised values, with gaps filled.
        scored: (rows,) false where they were.
        past, future: (examples, reach) and (examples, horizon) row numbers.
    """

    z: np.ndarray
    scored: np.ndarray
    past: np.ndarray
    future: np.ndarray
    experts: list[Expert]
    statistic: str

    def smoother(self, known: np.ndarray) -> Smoother:
        """The effects of the (rows, inputs) `known`, and the shares, in turn (Cochrane-Orcutt)."""
        effects = np.zeros(known.shape[1])
        smoother = Smoother([[(1, 0.8)]], [[1.0]] * len(self._steps), effects.tolist())
        for _ in range(3 if len(effects) else 1):
            if len(effects):
                effects += self._regressed(*self._misses_of(smoother, known, known))
            shares = self._shares(self.z - known @ effects)
            smoother = Smoother(self.experts, shares, effects.tolist())
        return smoother

    def with_cycle(
        self, smoother: Smoother, known: np.ndarray, cycle: np.ndarray, crowding: float
    ) -> Smoother | None:
        """With effects for these further regressors, if they are worth their number.

        The shares stay as they are, so that a series without dates is still forecast well.
        `crowding` is the number of examples at each date, which may all move together.
        """
        before, x = self._misses_of(smoother, known, cycle)
        smoother = replace(smoother, effects=[*smoother.effects, *self._regressed(before, x)])
        after, _ = self._misses_of(smoother, np.hstack([known, cycle]), cycle[:, :0])
        overlap = crowding * self.future.shape[1] ** 0.5  # long forecasts miss alike
        return (
            smoother if self._gain(before, after) / overlap > COST_OF_WEIGHT * x.shape[1] else None
        )

    def misses(self, smoother: Smoother, known: np.ndarray) -> np.ndarray:
        """(examples, horizon), with NaN where there is no target."""
        past, future = self._from_middle(self.z - known @ smoother.effects)
        return future - past @ smoother.weights(past.shape[1], future.shape[1]).T

    @property
    def _power(self) -> int:
        return 1 if self.statistic == "median" else 2

    @cached_property
    def _steps(self) -> list[list[int]]:
        """For each band, a few steps that stand for it."""
        steps = np.arange(self.future.shape[1])
        bands = np.array([band(step) for step in steps.tolist()])
        each = [steps[bands == number] for number in np.unique(bands)]
        return [some[:: -(-len(some) // 4)].tolist() for some in each]

    @cached_property
    def _filters(self) -> dict[int, np.ndarray]:
        """For each of those steps, (reach, experts) weights."""
        wanted = {step for steps in self._steps for step in steps}
        together = zip(*(filters(e, self.past.shape[1]) for e in self.experts), strict=True)
        each = enumerate(islice(together, max(wanted) + 1))
        return {step: np.array(weights).T[::-1].copy() for step, weights in each if step in wanted}

    def _from_middle(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        level = middle(torch.from_numpy(past := z[self.past]), self.statistic).numpy()
        return past - level, np.where(self.scored, z, np.nan)[self.future] - level

    def _shares(self, z: np.ndarray) -> list[list[float]]:
        (past, future), shares = self._from_middle(z), []
        for steps in self._steps:
            misses = np.vstack([future[:, [step]] - past @ self._filters[step] for step in steps])
            misses = misses[~np.isnan(misses[:, 0])]
            shares.append(self._best_mean(misses) if len(misses) else np.eye(len(self.experts))[0])
        return np.array(shares).tolist()

    def _best_mean(self, misses: np.ndarray) -> np.ndarray:
        """Shares that are 0 or more and sum to 1, from the experts' (cases, experts) misses."""
        from scipy.optimize import nnls

        cases, count = misses.shape
        misses = misses / ((misses**2).mean(axis=0).min() ** 0.5 + 1e-6)
        weights, wanted = np.ones(cases), np.eye(count + 1)[-1]
        for _ in range(REWEIGHTINGS if self._power == 1 else 1):
            moments = (misses.T * weights) @ misses / weights.sum()
            own = moments.diagonal()
            moments += np.diag(RIDGE / len(self.past) * own.min() + 1e-9 * own + 1e-12)
            # The last row asks for a sum of 1. What it leaves short scales all shares alike.
            system = np.vstack([np.linalg.cholesky(moments).T, np.ones(count)])
            shares = nnls(system, wanted, maxiter=100 * count)[0]
            shares /= shares.sum()
            weights = _towards_absolute(misses @ shares)
        # On prices the last value is right, and on rare sales the median: a mean only fits noise.
        naive = [n for n, expert in enumerate(self.experts) if [θ for _, θ in expert] in ([], [0])]
        best = min(naive, key=lambda n: np.sum(abs(misses[:, n]) ** self._power))
        worth_it = self._gain(misses[:, best], misses @ shares) > COST_OF_MEAN
        return shares if worth_it else np.eye(count)[best]

    def _gain(self, before: np.ndarray, after: np.ndarray) -> float:
        """Twice the rise in log-likelihood, for misses that are Laplacian or Gaussian."""
        costs = [np.mean(abs(misses) ** self._power) + 1e-6 for misses in (before, after)]
        return 2 / self._power * len(self.past) * np.log(costs[0] / costs[1])

    def _misses_of(
        self, smoother: Smoother, known: np.ndarray, x: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """What it misses of z, and of each column of x, at the first and the last step."""
        from scipy.sparse import csr_array

        (count, reach), horizon = self.past.shape, self.future.shape[1]
        steps, weights, of_x = sorted({0, horizon - 1}), smoother.weights(reach, horizon), []
        weights = weights + (1 - weights.sum(axis=1, keepdims=True)) / reach  # x's middle is a mean
        for step in steps:
            parts = np.tile(weights[step], count), self.past.ravel(), reach * np.arange(count + 1)
            of_x.append(x[self.future[:, step]] - csr_array(parts, (count, len(x))) @ x)
        of_z = self.misses(smoother, known)[:, steps].T.ravel()
        return of_z[~np.isnan(of_z)], np.vstack(of_x)[~np.isnan(of_z)]

    def _regressed(self, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        weights = np.ones(len(y))
        for _ in range(REWEIGHTINGS if self._power == 1 else 1):
            weighted = x.T * weights / weights.mean()
            effects = np.linalg.solve(weighted @ x + 0.1 * np.eye(x.shape[1]), weighted @ y)
            weights = _towards_absolute(y - x @ effects)
        return effects


def _towards_absolute(misses: np.ndarray) -> np.ndarray:
    """Weights under which squares count as absolute values do, but for the smallest misses."""
    sizes = abs(misses)
    return 1 / sizes.clip(SMALL_MISS * np.median(sizes) + 1e-3 * sizes.mean() + 1e-9)
