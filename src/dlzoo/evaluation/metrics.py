"""How well a model does on a split."""

from collections.abc import Callable
from typing import cast

import torch.nn.functional as F
from torch import Tensor, nn

from dlzoo.data.builtin.strings import StringSpec
from dlzoo.data.specs.forecasting import SeriesSpec
from dlzoo.data.specs.sequences import PADDING, FrameSpec, present
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Split
from dlzoo.evaluation.inference import over_rows
from dlzoo.evaluation.sequences import next_step_scores
from dlzoo.models.layer import Reconstructor
from dlzoo.models.rbm import RBM
from dlzoo.models.recurrent import Recurrent
from dlzoo.models.units import Softmax


def score(model: nn.Module, spec: Spec, split: Split, name: str) -> dict[str, float]:
    """Metrics keyed `name/...`, the chief one first. Lower is better. None for an empty split."""
    if not len(split):
        return {}
    model.eval()
    if isinstance(model, Reconstructor):
        return {f"{name}/squared_error": squared_error(model.reconstruct, spec, split)}
    assert split.y is not None
    if spec.stepwise:
        scores = next_step_scores(cast(Recurrent, model), spec, split)
        return {f"{name}/{metric}": value for metric, value in scores.items()}
    outputs = over_rows(lambda x: model(spec.prepare(x)), split.x)
    if isinstance(spec, SeriesSpec):
        each = {"mae": forecast_misses(outputs, spec, split)}
    elif isinstance(spec, StringSpec):
        each = _of_strings(outputs, split.y)
    elif spec.classes:
        each = {"error": outputs.argmax(dim=1) != split.y}
        if gives_probabilities(model):
            each["nll"] = F.cross_entropy(outputs, split.y, reduction="none")
    else:
        miss = spec.in_own_units(outputs.double()) - spec.in_own_units(split.y.double())
        each = {"squared_error": miss.square().sum(dim=1), "mae": miss.abs()}
        if isinstance(spec, FrameSpec) and spec.tolerance:
            each["error"] = miss.abs().amax(dim=1) >= spec.tolerance
    return {f"{name}/{metric}": values.double().mean().item() for metric, values in each.items()}


def forecast_misses(outputs: Tensor, spec: SeriesSpec, split: Split) -> Tensor:
    """(examples, horizon) absolute errors, in the file's own units."""
    assert split.y is not None
    units = over_rows(lambda x: spec.units_of(x)[..., 0], split.x).double() * spec.spreads[0]
    return (outputs - split.y).abs() * units


def _of_strings(scores: Tensor, y: Tensor) -> dict[str, Tensor]:
    """A string is right only if all of it is, its end included."""
    wrong = (scores.argmax(dim=2) != y) & present(y)
    nats = F.cross_entropy(scores.transpose(1, 2), y, ignore_index=PADDING, reduction="none")
    return {"error": wrong.any(dim=1), "nll": nats.sum(dim=1)}


def squared_error(reconstruct: Callable[[Tensor], Tensor], spec: Spec, split: Split) -> float:
    """Summed over each prepared example's values, then averaged over the examples."""

    def each(stored: Tensor) -> Tensor:
        x = spec.prepare(stored).flatten(1)
        return (reconstruct(x) - x).square().sum(dim=1)

    return over_rows(each, split.x).double().mean().item()


def gives_probabilities(model: nn.Module) -> bool:
    """Whether the softmax of a classifier's scores means anything."""
    return getattr(model, "probabilistic", True)


def anomaly(model: Reconstructor, x: Tensor) -> Tensor:
    """How unlike the training data each example is: its free energy, or its squared error."""
    x = x.flatten(1)
    if isinstance(model, RBM) and model.has_energy and not isinstance(model.visible, Softmax):
        return model.free_energy(x)
    return (model.reconstruct(x) - x).square().sum(dim=1)
