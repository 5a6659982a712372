"""Examples above what models make of them."""

from collections.abc import Callable, Mapping

import torch
from matplotlib.figure import Figure
from torch import Tensor

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Split
from dlzoo.figures.tiles import draw_tiles

COUNT = 12


def rows(methods: Mapping[str, Callable[[Tensor], Tensor]], spec: Spec, split: Split) -> Figure:
    x = spec.prepare(split.sample(COUNT).x[:COUNT]).flatten(1)
    versions = {"original": x} | {name: reconstruct(x) for name, reconstruct in methods.items()}
    figure = Figure((9, 0.2 + 0.68 * len(versions)), layout="constrained")
    axes = figure.add_subplot()
    draw_tiles(axes, spec.restore(torch.cat(list(versions.values()))), len(x))
    pitch = spec.shape[1] + 1
    axes.set_yticks([(row + 0.5) * pitch - 1 for row in range(len(versions))], list(versions))
    axes.tick_params(length=0)
    return figure
