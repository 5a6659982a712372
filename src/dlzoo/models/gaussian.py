"""One Gaussian with mean 0, fitted to standardised rows that have NaN in their gaps."""

import math
from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor

SHRINKAGES = (0.6, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 1e-4)  # shares of the identity
FOLDS, ENOUGH = 5, 200  # held-out rows, after which no further fold is needed
EM_STEPS = 3  # for each, from where the last one ended


def best_covariance(x: Tensor) -> Tensor:
    """Shrunk towards the identity, by the share that cross-validation picks."""
    fold, fits = torch.arange(len(x)) % FOLDS, torch.zeros(len(SHRINKAGES))
    for n in range(min(FOLDS, len(x) - 1, math.ceil(ENOUGH * FOLDS / len(x)))):
        fits += torch.tensor([_log_likelihood(x[fold == n], c) for c in _shrunk(x[fold != n])])
    return next(islice(_shrunk(x), int(fits.argmax()), None))


def _shrunk(x: Tensor) -> Iterator[Tensor]:
    """The covariance under each of `SHRINKAGES`, by expectation maximisation."""
    identity = covariance = torch.eye(x.shape[1]).to(x)
    for share in SHRINKAGES:
        for _ in range(EM_STEPS):
            whole, doubt = _conditional(x, covariance)
            covariance = ((whole.T @ whole + doubt.sum(dim=0)) / len(x)).lerp(identity, share)
        yield covariance


def _conditional(x: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's mean, and each gappy row's covariance, given its known values."""
    rows, whole, precision = x.isnan().any(dim=1), x.nan_to_num(), covariance.inverse()
    gaps = x[rows].isnan().to(x.dtype)
    both = gaps[:, :, None] * gaps[:, None]
    doubt = (precision * both + torch.diag_embed(1 - gaps)).inverse() * both
    whole[rows] -= (doubt @ (whole[rows] @ precision)[..., None])[..., 0]
    return whole, doubt


def _log_likelihood(x: Tensor, covariance: Tensor) -> float:
    """Of the known values, but for a constant."""
    known, x = (~x.isnan()).to(x.dtype), x.nan_to_num()
    own = covariance * known[:, :, None] * known[:, None] + torch.diag_embed(1 - known)
    return -(own.logdet() + torch.linalg.vecdot(x, torch.linalg.solve(own, x))).sum().item() / 2
