"""How well a model does on a split."""

from collections.abc import Callable

import torch.nn.functional as F
from torch import Tensor, nn

from dlzoo.data.spec import Spec
from dlzoo.data.splits import Split
from dlzoo.evaluation.inference import over_rows
from dlzoo.models.layer import Reconstructor


def score(model: nn.Module, spec: Spec, split: Split, name: str) -> dict[str, float]:
    """Metrics keyed `name/...`, the chief one first. Lower is better. None for an empty split."""
    if not len(split):
        return {}
    model.eval()
    if isinstance(model, Reconstructor):
        return {f"{name}/squared_error": squared_error(model.reconstruct, spec, split)}
    assert split.y is not None
    outputs = over_rows(lambda x: model(spec.prepare(x)), split.x)
    if spec.classes:
        each = {"error": outputs.argmax(dim=1) != split.y}
        if gives_probabilities(model):
            each["nll"] = F.cross_entropy(outputs, split.y, reduction="none")
    else:
        miss = outputs - split.y
        each = {"squared_error": miss.square().sum(dim=1), "mae": miss.abs()}
    return {f"{name}/{metric}": values.double().mean().item() for metric, values in each.items()}


def squared_error(reconstruct: Callable[[Tensor], Tensor], spec: Spec, split: Split) -> float:
    """Summed over each prepared example's values, then averaged over the examples."""

    def each(stored: Tensor) -> Tensor:
        x = spec.prepare(stored).flatten(1)
        return (reconstruct(x) - x).square().sum(dim=1)

    return over_rows(each, split.x).double().mean().item()


def gives_probabilities(model: nn.Module) -> bool:
    """Whether the softmax of a classifier's scores means anything."""
    return getattr(model, "probabilistic", True)
