"""Examples that count for more than others. They are drawn more often, so any rule can learn so."""

from dataclasses import replace

import torch
from torch import Tensor

from dlzoo.data.splits import Split


def with_balanced_classes(split: Split) -> Split:
    """Each class weighs as much as any other, as with scikit-learn's class_weight="balanced"."""
    assert split.y is not None
    labels = split.y.cpu()
    weights = torch.ones(len(split)).double() if split.weights is None else split.weights.cpu()
    weights = weights / labels.bincount(weights)[labels]
    return replace(split, weights=weights.to(split.y.device))


def drawn_by_weight(weights: Tensor, generator: torch.Generator) -> Tensor:
    """As many rows as there are weights, in a random order.

    This is systematic resampling: each row comes as often as its weight says, rounded up or down.
    """
    count = len(weights)
    ends = weights.double().cpu().cumsum(dim=0)
    offset = torch.rand((), generator=generator, dtype=torch.float64)
    points = (torch.arange(count) + offset) * (ends[-1] / count)
    rows = torch.searchsorted(ends, points, right=True).clamp_max(count - 1)
    return rows[torch.randperm(count, generator=generator)]
