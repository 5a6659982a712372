"""What the first layer looks for."""

import math
from collections.abc import Iterator

from matplotlib.figure import Figure
from torch import nn

from dlzoo.data.spec import Spec
from dlzoo.models.layer import Layer
from dlzoo.runs.figures.tiles import draw_tiles

MOST = 100


def first_layer(model: nn.Module, spec: Spec) -> Iterator[tuple[str, Figure]]:
    """Each unit's weights as an image, if the first layer reads the whole image or convolves it."""
    first = next((m for m in model.modules() if isinstance(m, Layer | nn.Linear | nn.Conv2d)), None)
    if first is None:
        return
    weight = first.weight.t() if isinstance(first, Layer) else first.weight
    if isinstance(first, nn.Conv2d):
        name, images = "kernels", weight[:MOST]
    elif weight.shape[1] == spec.inputs:
        name, images = "filters", weight[:MOST].reshape(-1, *spec.shape)
    else:
        return
    columns = 10 if len(images) > 32 else len(images) if len(images) <= 10 else 8
    figure = Figure(
        (7, 0.5 + 6.9 * math.ceil(len(images) / columns) / columns), layout="constrained"
    )
    axes = figure.add_subplot(title=f"First-layer {name}, {len(images)} of {len(weight)}")
    draw_tiles(axes, images, columns, signed=True)
    yield name, figure
