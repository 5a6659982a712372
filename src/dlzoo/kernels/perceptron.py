"""Error correction one example at a time, in NumPy, whose calls cost a tenth of torch's."""

import numpy as np
import torch
from torch import Tensor


def correct_in_turn(
    weight: Tensor, bias: Tensor, x: Tensor, y: Tensor, rates: list[float]
) -> Tensor:
    """Learn from each row of x at its rate, in place. Returns 1 for each mistake, else 0."""
    w, b, mistakes = weight.detach().numpy(), bias.detach().numpy(), np.zeros(len(x), np.float32)
    for n, (example, right, rate) in enumerate(zip(x.numpy(), y.tolist(), rates, strict=True)):
        for unit, step in _corrections(w @ example + b, right, rate):
            w[unit] += step * example
            b[unit] += step
            mistakes[n] = 1
    return torch.from_numpy(mistakes)


def _corrections(scores: np.ndarray, right: int, rate: float) -> list[tuple[int, float]]:
    if len(scores) == 1:
        sign = 2 * right - 1
        return [(0, sign * rate)] if sign * scores[0] <= 0 else []
    own, scores[right] = scores[right], -np.inf
    rival = int(scores.argmax())
    return [(right, rate), (rival, -rate)] if own <= scores[rival] else []
