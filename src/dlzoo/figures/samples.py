"""What a generative model draws."""

import math

import numpy as np
import torch
from matplotlib.figure import Figure
from PIL import Image

from dlzoo.data.specs.spec import Spec
from dlzoo.figures.tiles import draw_tiles, tiled

LEAST_PIXELS = 480  # across a picture


def grid(images: np.ndarray, spec: Spec, title: str, columns: int) -> Figure:
    rows = math.ceil(len(images) / columns)
    figure = Figure((7, 0.5 + 6.9 * rows / columns), layout="constrained")
    draw_tiles(figure.add_subplot(title=title), torch.tensor(images).view(-1, *spec.shape), columns)
    return figure


def picture(images: np.ndarray, spec: Spec) -> Image.Image:
    """The images alone, in a square."""
    canvas = tiled(torch.tensor(images).view(-1, *spec.shape), math.ceil(len(images) ** 0.5))
    pixels = (np.nan_to_num(canvas, nan=0.5) * 255).round().astype(np.uint8)
    zoom = math.ceil(LEAST_PIXELS / pixels.shape[1])
    return Image.fromarray(pixels.repeat(zoom, axis=0).repeat(zoom, axis=1))
