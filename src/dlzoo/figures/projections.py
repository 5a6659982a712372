"""A convolutional layer's filters, carried down to the pixels."""

import math
from typing import Any

import torch.nn.functional as F
from matplotlib.figure import Figure

from dlzoo.figures.tiles import draw_tiles

COLUMNS, MOST = 8, 64


def filters_as_pixels(layers: list[Any]) -> Figure:
    """Each of the last layer's filters, as the sum of the lower filters that it weighs."""
    *lower, top = layers
    images = top.weight[:MOST]
    for layer in reversed(lower):
        unpooled = F.interpolate(images, scale_factor=layer.hidden.pool)
        images = F.conv_transpose2d(unpooled, layer.weight)
    rows = math.ceil(len(images) / COLUMNS)
    figure = Figure((7, 0.5 + 6.9 * rows / COLUMNS), layout="constrained")
    title = f"Filters of layer {len(layers)} as pixels, {len(images)} of {len(top.weight)}"
    draw_tiles(figure.add_subplot(title=title), images, COLUMNS, signed=True)
    return figure
