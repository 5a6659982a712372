"""What a classifier or a regressor gets right and wrong."""

import math

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from torch import Tensor, nn

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Split
from dlzoo.evaluation.inference import over_rows
from dlzoo.figures.labels import shortened
from dlzoo.figures.tiles import tiled

MOST_LABELLED = 30  # classes
MISTAKES = 24


def confusion(scores: Tensor, spec: Spec, split: Split, split_name: str) -> Figure:
    assert spec.classes and split.y is not None
    n = len(spec.classes)
    counts = (split.y * n + scores.argmax(dim=1)).bincount(minlength=n * n).view(n, n).cpu().numpy()
    figure = Figure((6, 6) if n <= 12 else (9, 9), layout="constrained")
    axes = figure.add_subplot(
        title=f"Confusion, {split_name} split", xlabel="predicted", ylabel="true"
    )
    axes.imshow(counts, cmap="Blues", norm=PowerNorm(0.4))  # lifts the rare mistakes into view
    if n <= MOST_LABELLED:
        names = shortened([str(name) for name in spec.classes])
        axes.set_xticks(range(n), names, rotation=90 if max(map(len, names)) > 3 else 0)
        axes.set_yticks(range(n), names)
        size = 16 if n <= 4 else 9 if n <= 20 else 7
        for true, predicted in np.argwhere(counts):
            count = counts[true, predicted]
            colour = "white" if count > counts.max() / 3 else "black"
            axes.text(predicted, true, count, ha="center", va="center", color=colour, size=size)
    return figure


def worst_mistakes(scores: Tensor, spec: Spec, split: Split, split_name: str) -> Figure:
    """The mistakes in which the predicted class beat the true one by most."""
    assert split.y is not None
    best, predicted = scores.max(dim=1)
    wrong = (predicted != split.y).nonzero()[:, 0]
    margin = best - scores.gather(1, split.y[:, None])[:, 0]
    worst = wrong[margin[wrong].argsort(descending=True)][:MISTAKES]
    columns = min(len(worst), 8)
    rows = math.ceil(len(worst) / columns)
    figure = Figure((max(1.1 * columns, 6), 0.4 + 1.35 * rows))
    figure.suptitle(f"Worst of {len(wrong)} mistakes, {split_name} split: true → predicted", y=0.99)
    # One axes for all, since making one for each takes longer than a short training.
    top = 1 - 0.35 / figure.get_figheight()
    axes = figure.add_axes((0.01, 0.01, 0.98, top - 0.01), frame_on=False, xticks=[], yticks=[])
    images = spec.restore(spec.prepare(split.x[worst]))
    half = 0.45 * np.array(spec.shape[:0:-1]) / max(spec.shape[1:])
    for place, row in enumerate(worst.tolist()):
        x, y = place % columns + 0.5, place // columns * 1.3 + 0.8
        extent = (x - half[0], x + half[0], y + half[1], y - half[1])
        axes.imshow(tiled(images[place, None], 1), "gray", vmin=0, vmax=1, extent=extent)
        true, said = shortened(
            [spec.name_of(int(labels[row])) for labels in (split.y, predicted)], 12
        )
        label = f"{true} →{' ' if len(true + said) < 8 else chr(10)}{said}"
        axes.text(x, y - half[1] - 0.03, label, size=8, ha="center", va="bottom")
    axes.set(xlim=(0, columns), ylim=(1.3 * rows, 0))
    return figure


def boundary(model: nn.Module, spec: Spec, split: Split) -> Figure:
    figure = Figure((5, 5), layout="constrained")
    draw_boundary(figure.add_subplot(title="Decision regions"), model, spec, split)
    return figure


def draw_boundary(axes: Axes, model: nn.Module, spec: Spec, split: Split) -> None:
    """The plane coloured by the predicted class, under examples coloured by their true one."""
    split = split[~split.x.isnan().any(dim=1)]
    assert split.y is not None
    low, high = split.x.aminmax(dim=0)
    margin = 0.15 * (high - low).clamp_min(1)
    xs, ys = (torch.linspace(low[i] - margin[i], high[i] + margin[i], 300).cpu() for i in (0, 1))
    plane = torch.cartesian_prod(xs, ys).to(split.x.device)
    regions = over_rows(lambda x: model(spec.prepare(x)).argmax(dim=1), plane).view(300, 300).t()
    palette = colormaps["tab10"]
    extent = (xs[0].item(), xs[-1].item(), ys[0].item(), ys[-1].item())
    axes.imshow(palette(regions.cpu().numpy() % 10), alpha=0.25, origin="lower", extent=extent)
    axes.scatter(
        split.x[:, 0].cpu(),
        split.x[:, 1].cpu(),
        c=palette(split.y.cpu().numpy() % 10),
        s=14,
        edgecolors="white",
        linewidths=0.4,
    )
    axes.set(xlabel="x₁", ylabel="x₂", aspect="auto")


def fitted_curve(model: nn.Module, spec: Spec, split: Split) -> Figure:
    figure = Figure((6, 4), layout="constrained")
    draw_fitted_curve(
        figure.add_subplot(title="Examples, and the model's curve"), model, spec, split
    )
    return figure


def draw_fitted_curve(axes: Axes, model: nn.Module, spec: Spec, split: Split) -> None:
    assert split.y is not None
    x = torch.linspace(split.x.min(), split.x.max(), 400, device=split.x.device)[:, None]
    axes.scatter(split.x.cpu(), split.y.cpu(), s=6, color="0.7")
    axes.plot(x.cpu(), over_rows(lambda x: model(spec.prepare(x)), x).cpu())
    axes.set(xlabel="x", ylabel="y")


def predicted_against_true(model: nn.Module, spec: Spec, split: Split) -> Figure:
    split = split.sample(2000)
    assert split.y is not None
    outputs = over_rows(lambda x: model(spec.prepare(x)), split.x)
    true, predicted = (spec.in_own_units(v.double()).cpu().numpy() for v in (split.y, outputs))
    figure = Figure((5, 5), layout="constrained")
    axes = figure.add_subplot(title="Held-out examples", xlabel="true", ylabel="predicted")
    axes.scatter(true, predicted, s=8 if len(split) > 500 else 24, alpha=0.6, linewidths=0)
    axes.axline((true.mean(), true.mean()), slope=1, color="0.6", linewidth=1)
    return figure
