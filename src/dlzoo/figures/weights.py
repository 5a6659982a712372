"""What the first layer looks for, and what the convolutions find."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from matplotlib.figure import Figure
from torch import Tensor, nn

from dlzoo.data.specs.spec import Spec
from dlzoo.figures.tiles import draw_tiles

MOST = 100  # filters
MAPS = 16  # for each layer


def first_layer(model: nn.Module, spec: Spec) -> Iterator[tuple[str, Figure]]:
    """Each unit's weights as an image, if the first layer reads the whole image or convolves it."""
    weight = next(_first_weights(model), None)
    if weight is None:
        return
    if weight.ndim == 4:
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


def _first_weights(model: nn.Module) -> Iterator[Tensor | None]:
    for module in model.modules():
        if isinstance(module, nn.Linear | nn.Conv2d):
            yield module.weight
        elif hasattr(module, "filters") and isinstance(module.filters, Tensor | None):
            yield module.filters


def feature_maps(model: nn.Module, image: Tensor) -> Iterator[tuple[str, Figure]]:
    """What each convolution makes of one image, before its nonlinearity."""
    maps = {"input": image}

    def keep(name: str, module: nn.Module, inputs: object, output: Tensor) -> None:
        maps[name] = output[0, :MAPS, None].clone()

    with ExitStack() as hooks:
        for name, module in model.named_modules():
            if isinstance(module, nn.Conv2d) or getattr(module, "convolves", False):
                hooks.enter_context(module.register_forward_hook(partial(keep, name)))
        model(image)
    if len(maps) == 1:
        return
    figure = Figure((10, 0.2 + 0.72 * len(maps)), layout="constrained")
    for axes, (name, images) in zip(figure.subplots(len(maps)), maps.items(), strict=True):
        draw_tiles(axes, images, MAPS, signed=name != "input")
        axes.set_ylabel(name, rotation=0, ha="right", va="center")
    yield "feature_maps", figure
