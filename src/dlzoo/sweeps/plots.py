"""The metric against each setting that varies."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, MaxNLocator, PercentFormatter

from dlzoo.config.overrides import as_typed
from dlzoo.figures.labels import shortened
from dlzoo.reporting.pictures import drawing_any_text, write_figure
from dlzoo.reporting.summary import is_share
from dlzoo.sweeps import differences
from dlzoo.sweeps.comparison import Comparison
from dlzoo.sweeps.overlay import learning_curves
from dlzoo.sweeps.results import Configuration

MOST_PANELS, COLUMNS = 24, 4


@drawing_any_text()
def write_plots(comparison: Comparison, keys: list[str], stem: Path, figure_format: str) -> None:
    write_figure(_against_settings(comparison, keys), stem, figure_format)
    if curves := learning_curves(comparison, keys):
        write_figure(curves, Path(f"{stem}-curves"), figure_format)


def _against_settings(comparison: Comparison, keys: list[str]) -> Figure:
    """Data sets and metrics that can't share an axis get their own panels."""
    configurations = comparison.configurations
    kinds = defaultdict(list)
    for c in configurations:
        name = comparison.ranked_by(c) or c.primary("test")
        if name and c.scores(name):
            kinds[c.settings["dataset"], name].append(c)
    panels = [
        (key, *kind, some)
        for kind, some in kinds.items()
        for key in [k for k in keys if len({as_typed(c.settings.get(k)) for c in some}) > 1]
        or ["model"]
    ][:MOST_PANELS]
    columns = len(panels) if len(panels) <= COLUMNS else 3 if len(panels) <= 6 else COLUMNS
    rows = math.ceil(len(panels) / columns)
    figure = Figure((max(0.6 + 3.4 * columns, 6), 3.4 * rows + 0.6), layout="constrained")
    figure.suptitle("Mean and standard deviation over runs")
    models = list(dict.fromkeys(c.settings["model"] for c in configurations))
    for place, (key, dataset, name, some) in enumerate(panels, start=1):
        label = f"{name} on {dataset}" if len(kinds) > 1 else name
        axes = figure.add_subplot(rows, columns, place, xlabel=key, ylabel=label)
        _draw(axes, [c for c in some if key in c.settings], key, name, models)
    if len(models) > 1:
        lines = [axes.plot([], [], "o", color=f"C{n}")[0] for n in range(len(models))]
        figure.legend(lines, models, loc="outside lower center", ncols=6, frameon=False)
    return figure


def _draw(axes: Axes, some: list[Configuration], key: str, metric: str, models: list[str]) -> None:
    xs: list[Any] = [c.settings[key] for c in some]
    if all(isinstance(x, int | float) and not isinstance(x, bool) for x in xs):
        if min(xs) > 0 and max(xs) >= 10 * min(xs):
            axes.set_xscale("log")
            axes.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(0, 0)))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    else:
        cells = differences.cells(some, key)
        names = sorted(set(cells), key=lambda name: (len(name), name))
        xs, labels = [names.index(cell) for cell in cells], shortened(names)
        slant: Any = {"rotation": 30, "ha": "right"} if len("".join(labels)) > 24 else {}
        axes.set_xticks(range(len(names)), labels, **slant)
        axes.set_xlim(-0.5, len(names) - 0.5)
    for x, c in zip(xs, some, strict=True):
        colour = f"C{models.index(c.settings['model'])}"
        mean: Any = c.mean(metric)
        axes.errorbar(x, mean, c.spread(metric), fmt="o", color=colour, alpha=0.7, capsize=3)
    if is_share(metric):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
