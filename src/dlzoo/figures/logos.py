"""Each hidden unit's weights as a sequence logo (Tubiana, Cocco & Monasson 2019)."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import MaxNLocator
from torch import Tensor

ROWS, MOST_SITES_IN_TWO_COLUMNS = 16, 60
SMALLEST = 0.04  # share of the tallest stack; a smaller letter could not be read
MOST_LETTERS = 120  # for one unit
PROTEIN = {"KRH": "C0", "DE": "C3", "STNQ": "C2", "FWY": "C4", "C": "C8", "GP": "C1", "-": "0.6"}
NUCLEOTIDES = {"A": "C2", "C": "C0", "G": "C1", "TU": "C3", "-": "0.6"}


def pages(weight: Tensor, letters: str) -> Iterator[tuple[str, Figure]]:
    """The units with the largest weights come first. A letter above the line turns its unit on."""
    logos = weight.detach().cpu().numpy().T.reshape(weight.shape[1], -1, len(letters))
    logos = logos - logos.mean(axis=2, keepdims=True)  # a site's mean only shifts the bias
    order, sites = np.argsort(-np.square(logos).sum(axis=(1, 2))), logos.shape[1]
    columns = 2 if sites <= MOST_SITES_IN_TWO_COLUMNS else 1
    for page, first in enumerate(range(0, len(order), ROWS * columns), start=1):
        units = order[first : first + ROWS * columns]
        rows = -(-len(units) // columns)
        width, height = min(columns * (1 + 0.15 * max(sites, 20)), 30), 0.8 + 0.85 * rows
        figure = Figure((width, height))
        margins = {"left": 0.4 / width, "right": 1 - 0.1 / width, "wspace": 0.08}
        figure.subplots_adjust(bottom=0.5 / height, top=1 - 0.35 / height, **margins)
        figure.suptitle("Hidden units, each on its own scale", y=1 - 0.06 / height)
        for column, axes in enumerate(figure.subplots(1, columns, squeeze=False)[0]):
            _draw(axes, logos, units[column * rows : (column + 1) * rows], letters, rows)
        yield f"logos_{page}", figure


def _draw(axes: Axes, logos: np.ndarray, units: np.ndarray, letters: str, rows: int) -> None:
    groups = PROTEIN if len(letters) > 5 else NUCLEOTIDES
    colour_of = {letter: colour for group, colour in groups.items() for letter in group}
    shapes, colours = [], []
    for row, unit in enumerate(units):
        for site, letter, bottom, height in _stacked(logos[unit]):
            glyph, corner = _glyph(letters[letter]), [site + 0.55, bottom - row]
            shapes.append(Path(np.asarray(glyph.vertices) * [0.9, height] + corner, glyph.codes))
            colours.append(colour_of.get(letters[letter], "0.15"))
    axes.add_collection(PathCollection(shapes, facecolors=colours, linewidths=0), autolim=False)
    axes.hlines(-np.arange(len(units)), 0.5, logos.shape[1] + 0.5, color="0.7", linewidth=0.5)
    axes.set(xlim=(0.5, logos.shape[1] + 0.5), ylim=(0.5 - rows, 0.5), xlabel="site")
    axes.set_yticks(-np.arange(len(units)), [str(unit + 1) for unit in units])
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 5, 10], integer=True))
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)


def _stacked(logo: np.ndarray) -> Iterator[tuple[int, int, float, float]]:
    """Each letter's site, number, bottom and height, with the tallest outermost."""
    sizes = abs(logo)
    least = max(SMALLEST * sizes.sum(axis=1).max() / 2, np.sort(sizes, None)[-MOST_LETTERS:][0])
    logo = np.where(sizes >= least, logo, 0)
    tallest = max(logo.clip(min=0).sum(axis=1).max(), -logo.clip(max=0).sum(axis=1).min(), 1e-9)
    for site, heights in enumerate(0.47 * logo / tallest):
        above = below = 0.0
        for letter in sorted(np.flatnonzero(heights), key=lambda letter: abs(heights[letter])):
            height = heights[letter]
            below += min(height, 0)
            yield site, int(letter), above if height > 0 else below, abs(height)
            above += max(height, 0)


@cache
def _glyph(letter: str) -> Path:
    """Stretched over the unit square. An I or a gap would become a block, so those stay thin."""
    text = TextPath(
        (0, 0), letter, size=1, prop=FontProperties(family="DejaVu Sans Mono", weight="bold")
    )
    box = text.get_extents()
    vertices = (np.asarray(text.vertices) - box.min) / box.size
    return Path(vertices * [1, 0.4] + [0, 0.3] if letter == "-" else vertices, text.codes)
