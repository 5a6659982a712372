"""The learnt spread of Gaussian visible units.

Such a unit's state is its value over its standard deviation (Hinton 2010, section 13.2). The RBM
itself sees only states, whose noise has variance 1. So log p(x) = log p(v) + log |det R|, where
v = R·x, and R has no part in Z.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from dlzoo.models.gaussian import best_covariance

MOST_CORRELATED = 100  # numbers; more of them learn only their own variances
SHARPEST = 30.0  # how far learning may shrink a spread; a column that others fix has no optimum
PACE = 0.2  # of the slopes, which are many and start near their best
Projection = Callable[[Tensor], Tensor]


class Covariance(nn.Module):
    """None is learnt: states are the values themselves. Tensors are (batch, visible)."""

    def states(self, x: Tensor) -> Tensor:
        return x

    def values(self, v: Tensor) -> Tensor:
        return v

    def log_det(self) -> Tensor | float:
        return 0.0

    def freedom(self, missing: Tensor) -> tuple[Projection, Tensor | float]:
        """How the states can move while the known values stay.

        Returns:
            The orthogonal projection of (batch, any, visible) vectors on those moves, and each
            row's `log_det` for its known values alone.
        """
        return lambda moves: moves * missing[:, None], 0.0

    def start_at(self, x: Tensor) -> None:
        """Fit the first guess to these examples, which have NaN in their gaps."""

    def set_gradient(self, x: Tensor, drive: Callable[[], Tensor]) -> None:
        """Of -log p(x), given the visible drive under the hidden units' means."""

    def end_step(self) -> None:
        """Called after each update."""


class Variances(Covariance):
    """R is diagonal, with 1/σ for each of the first `numbers` units."""

    def __init__(self, numbers: int) -> None:
        super().__init__()
        self.numbers = numbers
        self.log_std = nn.Parameter(torch.zeros(numbers))

    def states(self, x: Tensor) -> Tensor:
        return self._changed(x, lambda numbers: numbers / self.log_std.exp())

    def values(self, v: Tensor) -> Tensor:
        return self._changed(v, lambda numbers: numbers * self.log_std.exp())

    def log_det(self) -> Tensor:
        return -self.log_std.sum()

    def freedom(self, missing: Tensor) -> tuple[Projection, Tensor]:
        return super().freedom(missing)[0], (missing[:, : self.numbers] - 1) @ self.log_std

    def set_gradient(self, x: Tensor, drive: Callable[[], Tensor]) -> None:
        v = self.states(x[:, : self.numbers].to(self.log_std.dtype))
        self.log_std.grad = 1 - ((v - drive()[:, : self.numbers]) * v).mean(dim=0)

    @torch.no_grad()
    def end_step(self) -> None:
        self.log_std.clamp_(min=-math.log(SHARPEST))

    def _changed(self, x: Tensor, change: Callable[[Tensor], Tensor]) -> Tensor:
        numbers = change(x[..., : self.numbers].to(self.log_std.dtype)).to(x.dtype)
        return torch.cat([numbers, x[..., self.numbers :]], dim=-1)


class Correlations(Variances):
    """R is a lower triangle, so the numbers' noise is correlated.

    This departs from the usual Gaussian RBM, whose binary hidden units can follow a straight line
    between two columns only in steps. R = (diag(1/σ) + PACE·slopes)·whitening, where `whitening` is
    fixed from the data, so that one learning rate suits all directions.
    """

    whitening: Tensor

    def __init__(self, numbers: int) -> None:
        super().__init__(numbers)
        self.slopes = nn.Parameter(torch.zeros(numbers, numbers))
        self.register_buffer("whitening", torch.eye(numbers))
        self.register_load_state_dict_post_hook(_unwhiten_if_none_came)

    @property
    def R(self) -> Tensor:
        return (self.log_std.neg().exp().diag() + PACE * self.slopes.tril(-1)) @ self.whitening

    def states(self, x: Tensor) -> Tensor:
        return self._changed(x, lambda numbers: numbers @ self.R.T)

    def values(self, v: Tensor) -> Tensor:
        return self._changed(
            v, lambda u: torch.linalg.solve_triangular(self.R.T, u, upper=True, left=False)
        )

    def log_det(self) -> Tensor:
        return self.whitening.diagonal().log().sum() - self.log_std.sum()

    def freedom(self, missing: Tensor) -> tuple[Projection, Tensor]:
        """A missing value moves the states along its own column of R."""
        gaps = missing[:, : self.numbers].double()
        columns = self.R.double() * gaps[:, None]  # (batch, numbers, numbers)
        root = torch.linalg.cholesky_ex(columns.mT @ columns + torch.diag_embed(1 - gaps)).L
        basis = torch.linalg.solve_triangular(root, columns.mT, upper=False)
        onto = (basis.mT @ basis).to(self.slopes.dtype)
        log_det = self.log_det() - root.diagonal(dim1=1, dim2=2).log().sum(dim=1)

        def project(moves: Tensor) -> Tensor:
            return self._changed(moves, lambda numbers: numbers @ onto) * kept

        kept = missing.index_fill(1, torch.arange(self.numbers, device=missing.device), 1)[:, None]
        return project, log_det.to(missing.dtype)

    @torch.no_grad()
    def start_at(self, x: Tensor) -> None:
        root = torch.linalg.cholesky(best_covariance(x[:, : self.numbers].double()))
        identity = torch.eye(self.numbers).to(root)
        self.whitening.copy_(torch.linalg.solve_triangular(root, identity, upper=False))

    def set_gradient(self, x: Tensor, drive: Callable[[], Tensor]) -> None:
        x = x[:, : self.numbers].to(self.slopes.dtype)
        pull = (self.states(x) - drive()[:, : self.numbers]).T @ (x @ self.whitening.T) / len(x)
        self.log_std.grad = 1 - pull.diagonal() / self.log_std.exp()
        self.slopes.grad = PACE * pull.tril(-1)


def covariance_of(numbers: int) -> Covariance:
    if not numbers:
        return Covariance()
    return Correlations(numbers) if 1 < numbers <= MOST_CORRELATED else Variances(numbers)


def _unwhiten_if_none_came(covariance: Correlations, keys: Any) -> None:
    if "covariance.whitening" in keys.missing_keys:  # the weights are for a variance of 1
        covariance.whitening.copy_(torch.eye(covariance.numbers))
