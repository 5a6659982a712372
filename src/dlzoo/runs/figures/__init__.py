"""Which pictures a model and its data get. They show validation examples where there are any."""

from collections.abc import Iterator
from typing import Any

import torch
from matplotlib.figure import Figure
from torch import nn

from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.inference import over_rows
from dlzoo.models.layer import Reconstructor
from dlzoo.runs.figures import curves, decisions, reconstructions, weights
from dlzoo.training.stage import Stage


@torch.no_grad()
def of_pretraining(stage: Stage, data: Data) -> Iterator[tuple[str, Figure]]:
    assert isinstance(stage.scored, Reconstructor)
    if not data.spec.is_image:
        return
    if stage.transform is None:
        for name, figure in weights.first_layer(stage.trained, data.spec):
            yield f"{stage.name}/{name}", figure
    methods = {stage.name: stage.scored.eval().reconstruct}
    yield f"{stage.name}/reconstructions", reconstructions.rows(methods, data.spec, _shown(data)[1])


@torch.no_grad()
def of_run(
    model: nn.Module, data: Data, history: list[dict[str, Any]]
) -> Iterator[tuple[str, Figure]]:
    spec, (split_name, split) = data.spec, _shown(data)
    if history:
        yield "curves", curves.learning_curves(history)
    if spec.is_image:
        yield from weights.first_layer(model, spec)
    if isinstance(model, Reconstructor):
        if spec.is_image:
            yield "reconstructions", reconstructions.rows({"model": model.reconstruct}, spec, split)
    elif spec.classes:
        scores = over_rows(lambda x: model(spec.prepare(x)), split.x)
        yield "confusion", decisions.confusion(scores, spec, split, split_name)


def _shown(data: Data) -> tuple[str, Split]:
    return ("validation", data.val) if len(data.val) else ("test", data.test)
