"""Exponential smoothing as a weighted sum of past values: the forecast that a network corrects.

With B the step back in time, one smoother of lag m forecasts by S = Σₖ θᵏ·B^(m·k) / Σₖ θᵏ, for
k = 1, 2, ... Its lag is 1 for a level, or a season's length. An *expert* has several, and each
forecasts what the ones before it missed, so that the expert's miss is Π (1 - S)·z. Level and level
give Holt's trend, and season and level give Holt and Winters' method. The values z are measured
from the *middle* of those in reach: their median, or their mean.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product

import numpy as np
from torch import Tensor

from dlzoo.data.temporal.windows import repeated

Expert = Sequence[Sequence[float]]  # (m, θ) of each smoother. With none, it forecasts the middle
LEVELS, TRENDS, SEASONALS = (0, 0.5, 0.8, 0.95), (0, 0.8, 0.97), (0, 0.6, 0.9)  # values of θ


def experts(seasons: Sequence[int], reach: int) -> list[Expert]:
    """All those that need no more than `reach` rows."""
    levels = [[(1, θ)] for θ in LEVELS]
    trends = [[(1, θ), *level] for θ in TRENDS for level in levels[:-1]]
    seasonal = [[(m, θ)] for m in seasons for θ in SEASONALS]
    seasonal += [[*a, *b] for a, b in product(seasonal, seasonal) if a[0][0] > b[0][0] and b[0][1]]
    every = [[], *levels] + trends + [[*s, *level] for s in seasonal for level in [[], *levels]]
    return [expert for expert in every if sum(m for m, _ in expert) <= reach]


def filters(expert: Expert, reach: int) -> Iterator[np.ndarray]:
    """The weights of the last `reach` values, newest first, for 1, 2, 3, ... steps ahead."""
    miss = np.ones(1)
    for number, (lag, θ) in enumerate(expert):
        m, later = int(lag), sum(lag for lag, _ in expert[number + 1 :])
        room = reach + 1 - len(miss) - later
        weights = θ ** np.arange(max(int(room * (0.75 if later else 1) // m), 1))
        factor = np.zeros(m * len(weights) + 1)
        factor[0], factor[m::m] = 1, -weights / weights.sum()
        miss = np.convolve(miss, factor)
    ahead = first = -np.pad(miss[1:], (0, reach + 1 - len(miss)))
    while True:
        yield ahead
        ahead = np.append(ahead[1:], 0) + ahead[0] * first  # a forecast stands in for its value


def middle(values: Tensor, statistic: str) -> Tensor:
    """Along the second axis, which stays."""
    return values.median(1, True).values if statistic == "median" else values.mean(1, True)


def band(step: int) -> int:
    """Steps 0, 1, 2-3, 4-7, ... of the horizon share their experts' shares."""
    return step.bit_length()


@dataclass(frozen=True)
class Smoother:
    """A weighted mean of experts (Bates & Granger 1969), for one target.

    Attributes:
        shares: (bands, experts).
        effects: the weight of each input that is known ahead. Their sum is taken out of the
            series before it is smoothed, and put back into the forecast.
        usual_miss: in training, the mean absolute miss of the first step.
        growth: for each step, how many times as large its misses were.
        margin: within which four fifths of its misses were, in a network's units.
    """

    experts: list[Expert]
    shares: list[list[float]]
    effects: list[float] = field(default_factory=list)
    usual_miss: float = 1
    growth: list[float] = field(default_factory=list)
    margin: float = 1

    def pruned(self) -> "Smoother":
        """Without the experts that have no share."""
        shares = np.array(self.shares)
        used = np.flatnonzero(shares.any(axis=0))
        return replace(
            self, experts=[self.experts[n] for n in used], shares=shares[:, used].tolist()
        )

    def weights(self, reach: int, horizon: int) -> np.ndarray:
        """(horizon, reach), oldest first."""
        shares = np.array(self.shares)[[band(step) for step in range(horizon)]]
        weights = np.zeros((horizon, reach))
        for expert, share in zip(self.experts, shares.T, strict=True):
            if share.any():
                weights += share[:, None] * [*islice(filters(expert, reach), horizon)]
        return weights[:, ::-1]

    def matrix(
        self, span: int, reach: int, steps: int, horizon: int, seasons: Sequence[int]
    ) -> np.ndarray:
        """(span, steps + horizon): from a window to forecasts of its last rows, and of the next."""
        weights, matrix = self.weights(reach, horizon), np.zeros((span, steps + horizon))
        matrix[-reach:, steps:] = weights.T
        for step, row in enumerate(range(span - steps, span)):
            before = repeated(np.arange(row - reach, row), span, seasons)
            matrix[:, step] = np.bincount(before, weights[0], span)
        return matrix
