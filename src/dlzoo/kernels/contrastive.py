"""Both terms of an RBM's gradient in one product."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from dlzoo.kernels.products import affine


def both_terms(
    rbm: Any, v: Tensor, h: Tensor, v_model: Tensor, h_model: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The two sets of states are stacked, with opposite signs."""
    visible, hidden = torch.cat([v_model, v]), torch.cat([h_model, h])
    share = _shares(v.shape[0], v.dtype, v.device)
    hidden *= share
    size = rbm.visible.size(visible)
    return (
        affine(visible.t(), hidden),
        visible.mul_(share).sum(dim=0),
        (hidden if size is None else hidden * size).sum(dim=0),
    )


@lru_cache(maxsize=8)
def _shares(count: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """(2·count, 1) weights that give the first half's mean less the second half's."""
    half = torch.full((count, 1), 1 / count, dtype=dtype, device=device)
    return torch.cat([half, -half])
