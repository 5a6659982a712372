"""The metric against each setting that varies."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, MaxNLocator, PercentFormatter

from dlzoo.config.overrides import as_typed
from dlzoo.reporting.pictures import as_png, drawing_any_text
from dlzoo.runtime.files import write_bytes
from dlzoo.sweeps.results import Configuration

MOST_PANELS, COLUMNS = 24, 4


@drawing_any_text()
def write_plots(
    configurations: list[Configuration], keys: list[str], metric: str | None, path: Path
) -> None:
    """Data sets and metrics that can't share an axis get their own panels."""
    kinds = defaultdict(list)
    for c in configurations:
        name = metric or c.chief("val") or c.chief("test")
        if name and c.values(name):
            kinds[c.settings["dataset"], name].append(c)
    panels = [
        (key, *kind, some)
        for kind, some in kinds.items()
        for key in [k for k in keys if len({as_typed(c.settings.get(k)) for c in some}) > 1]
        or ["model"]
    ][:MOST_PANELS]
    columns = len(panels) if len(panels) <= COLUMNS else 3 if len(panels) <= 6 else COLUMNS
    rows = math.ceil(len(panels) / columns)
    figure = Figure((0.6 + 3.4 * columns, 3.2 * rows + 0.3), layout="constrained")
    figure.suptitle("Configurations: mean and spread over seeds", size=10)
    models = list(dict.fromkeys(c.settings["model"] for c in configurations))
    for place, (key, dataset, name, some) in enumerate(panels, start=1):
        label = f"{name} on {dataset}" if len(kinds) > 1 else name
        axes = figure.add_subplot(rows, columns, place, xlabel=key, ylabel=label)
        _draw(axes, [c for c in some if key in c.settings], key, name, models)
    if len(models) > 1:
        lines = [axes.plot([], [], "o", color=f"C{n}")[0] for n in range(len(models))]
        figure.legend(lines, models, loc="outside lower center", ncols=6, frameon=False)
    write_bytes(path, as_png(figure))


def _draw(axes: Axes, some: list[Configuration], key: str, metric: str, models: list[str]) -> None:
    xs: list[Any] = [c.settings[key] for c in some]
    if all(isinstance(x, int | float) and not isinstance(x, bool) for x in xs):
        if min(xs) > 0 and max(xs) >= 10 * min(xs):
            axes.set_xscale("log")
            axes.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(0, 0)))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    else:
        names = sorted(set(map(as_typed, xs)), key=lambda name: (len(name), name))
        xs = [names.index(as_typed(x)) for x in xs]
        slant = 30 if len("".join(names)) > 28 else 0
        axes.set_xticks(range(len(names)), [name[-24:] for name in names], rotation=slant)
        axes.set_xlim(-0.5, len(names) - 0.5)
    for x, c in zip(xs, some, strict=True):
        colour = f"C{models.index(c.settings['model'])}"
        mean: Any = c.mean(metric)
        axes.errorbar(x, mean, c.spread(metric), fmt="o", color=colour, alpha=0.7, capsize=3)
    if metric.endswith("/error"):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
