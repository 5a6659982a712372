"""How training went, epoch by epoch."""

from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, MaxNLocator, PercentFormatter

History = list[dict[str, Any]]


def learning_curves(history: History, primary: dict[str, str]) -> Figure:
    """Each stage's `primary` metric, on validation data and on a sample of the training data."""
    stages = list(dict.fromkeys(row["stage"] for row in history))
    figure = Figure((max(6, 3 * len(stages)), 3.6), layout="constrained")
    for axes, stage in zip(figure.subplots(1, len(stages), squeeze=False)[0], stages, strict=True):
        rows = [row for row in history if row["stage"] == stage]
        metric = primary[stage]
        for split in ("train", "val"):
            if (key := f"{split}/{metric}") in rows[0]:
                epochs, values = [row["epoch"] for row in rows], [row[key] for row in rows]
                axes.plot(epochs, values, "." * (len(rows) < 30) + "-", label=split)
        axes.set(title=stage, xlabel="epoch", ylabel=metric.replace("_", " "))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        if metric == "error":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.axes[-1].legend(frameon=False)
    return figure


def gradient_sizes(history: History) -> Iterator[tuple[str, Figure]]:
    """Each layer's gradient early and late in the last stage, if it trains several layers."""
    rows = [row for row in history if row["stage"] == history[-1]["stage"]]
    layers = [key for key in rows[0] if key.startswith("gradient/")]
    if len(layers) < 2 or not all(row.get(layer) for row in rows for layer in layers):
        return
    figure = Figure((6, 4), layout="constrained")
    axes = figure.add_subplot(title="Gradient size by layer", ylabel="root mean square")
    for row in {row["epoch"]: row for row in (rows[0], rows[len(rows) // 2], rows[-1])}.values():
        axes.semilogy([row[layer] for layer in layers], "o-", label=f"epoch {row['epoch']}")
    axes.yaxis.set_major_formatter(LogFormatter(minor_thresholds=(1, 0.4)))
    axes.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.4)))
    names = [layer.removeprefix("gradient/").removesuffix(".weight") for layer in layers]
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.legend(frameon=False)
    yield "gradients", figure
