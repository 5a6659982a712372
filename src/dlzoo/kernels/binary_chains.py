"""Gibbs chains of binary units, with the weights rounded to 8-bit integers.

Both directions use the same rounded weights, so the chains sample one RBM that is very near the
real one. That is good enough for learning. A likelihood needs the real weights.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.kernels import choice
from dlzoo.kernels.draws import uniform_like
from dlzoo.runtime import processor

LARGEST = 127  # without VNNI, the sum of two products must fit in 16 bits
FEWEST_STEPS, FEWEST_MULTIPLY_ADDS = 3, 4_000_000  # below these, rounding costs more than it saves
_int_mm = choice.private("_int_mm")
_pack = choice.private("ops.onednn.qlinear_prepack")
_packed_linear = choice.private("ops.onednn.qlinear_pointwise.default")


def in_integers(rbm: Any, hidden_drive: Tensor, steps: int) -> Any:
    """The visible states after so many steps from this drive."""
    chains = len(hidden_drive)
    pays = steps >= FEWEST_STEPS and chains * rbm.weight.numel() >= FEWEST_MULTIPLY_ADDS
    possible = processor.kernels().int8 and None not in (_int_mm, _pack, _packed_linear)
    binary = rbm.visible.binary and rbm.hidden.binary
    if not (pays and possible and binary and hidden_drive.is_cpu and choice.wanted.get()):
        return NotImplemented
    integers, factors, unit = rounded(rbm.weight.detach())
    up, down = _times(integers, chains), _times(integers.t(), chains)
    a, b = rbm.visible_bias.detach(), rbm.hidden_bias.detach()
    whole_factors, scales = factors.to(torch.uint8), factors * unit

    drive = hidden_drive.to(torch.float32, copy=True)
    for step in range(steps):
        h = _drawn(drive).mul_(whole_factors)
        v = _drawn(torch.add(a, product := down(h), alpha=unit, out=product))
        if step < steps - 1:
            drive = torch.addcmul(b, product := up(v), scales, out=product)
    return v.to(hidden_drive.dtype)


def rounded(weight: Tensor) -> tuple[Tensor, Tensor, float]:
    """W[i, j] ≈ integers[i, j] · factors[j] · unit.

    Each hidden unit has its own scale. It is a whole factor, so that the unit's state can carry it.
    """
    largest = weight.abs().amax(dim=0).float().clamp_min(1e-12)
    unit = largest.max().item() / LARGEST**2
    factors = (largest / (LARGEST * unit)).ceil_().clamp_(1, LARGEST)
    return (weight / (factors * unit)).round_().to(torch.int8), factors, unit


def _drawn(drive: Tensor) -> Tensor:
    """Bytes that are 1 with probability σ(drive). The drive is overwritten."""
    on = np.less(uniform_like(drive, fine=True).numpy(), drive.sigmoid_().numpy())
    return torch.from_numpy(on.view(np.uint8))


def _times(integers: Tensor, rows: int) -> Callable[[Tensor], Tensor]:
    """Bytes x -> x @ integers, in float32. Both ways give the same numbers."""
    if processor.has_vnni():  # elsewhere, this function of torch's may be a plain loop
        return lambda x: _int_mm(x.view(torch.int8), integers).float()
    packed = _pack(integers.t().contiguous(), [rows, len(integers)])
    one, zero = torch.ones(1, dtype=torch.float32), torch.zeros(1, dtype=torch.int64)
    return lambda x: _packed_linear(
        x, 1.0, 0, packed, one, zero, None, 1.0, 0, torch.float32, "none", [], ""
    )
