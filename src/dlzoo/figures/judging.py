"""An RBM's samples beside its data."""

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from dlzoo.evaluation.samples import SETTLING, Statistics, pearson

MOST_POINTS = 20_000
NAMES = {"samples": "samples", "test": "test examples", "train": "other training examples"}


def statistics(data: Statistics, samples: Statistics) -> Figure:
    figure = Figure((8, 4.2), layout="constrained")
    panels = {
        "Means": (data.means, samples.means),
        "Pair correlations": (data.pairs, samples.pairs),
    }
    for axes, (title, (x, y)) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        shown = (x.abs() + y.abs()).argsort(descending=True)[:MOST_POINTS]  # the rest are at 0
        axes.axline((0, 0), slope=1, color="0.7", linewidth=1, zorder=0)
        axes.scatter(x[shown], y[shown], 6 if len(x) > 100 else 20, linewidths=0, rasterized=True)
        r = pearson(x, y)
        axes.set_title(title if r is None or title == "Means" else f"{title}: Pearson {r:.3f}")
        axes.set(xlabel="test examples", ylabel="samples")
        axes.set_aspect("equal", "datalim")
    return figure


def distances(nearest: dict[str, Tensor]) -> Figure:
    figure = Figure((6, 4), layout="constrained")
    axes = figure.add_subplot(title="A model that copies lies to the left of the data")
    for name, each in nearest.items():
        axes.ecdf(each.cpu().numpy(), label=NAMES[name])
    far = max(np.quantile(each.cpu().numpy(), 0.99) for each in nearest.values())
    axes.set(xlabel="squared distance to the nearest training example", ylabel="share that near")
    axes.set_xlim(-0.03 * (far or 1), 1.1 * (far or 1))
    axes.legend(frameon=False, loc="lower right")
    return figure


def drift(moved: dict[int, float], allowed: float) -> Figure:
    figure = Figure((6, 4), layout="constrained")
    axes = figure.add_subplot(title="Chains that start at the data should stay in the band")
    axes.axhspan(-allowed, allowed, color="0.92")
    axes.semilogx(list(moved)[1:], list(moved.values())[1:], "o-")
    axes.set(
        xlabel=f"Gibbs steps after the first {SETTLING}",
        ylabel="rise of mean log p,\nin the data's standard deviations",
    )
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    axes.margins(y=0.2)
    return figure
