"""All that is measured of a finished model."""

from torch import nn

from dlzoo.data.splits import Data
from dlzoo.evaluation.metrics import score


def final_metrics(model: nn.Module, data: Data) -> dict[str, float]:
    metrics = score(model, data.spec, data.test, "test") | score(model, data.spec, data.val, "val")
    return metrics | {"parameters": sum(p.numel() for p in model.parameters() if p.requires_grad)}
