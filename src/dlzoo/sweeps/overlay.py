"""The learning curves of a report's best rows, on shared axes."""

import logging
import textwrap
from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from dlzoo.errors import DlzooError
from dlzoo.figures.labels import shortened
from dlzoo.reporting.summary import is_share
from dlzoo.sweeps import differences
from dlzoo.sweeps.comparison import Comparison
from dlzoo.sweeps.results import Configuration, Result

MOST_ROWS, MOST_PANELS = 8, 3
log = logging.getLogger(__name__)


def learning_curves(comparison: Comparison, keys: list[str]) -> Figure | None:
    """The last stage on validation data. Each data set and metric has a panel."""
    panels: dict[tuple[str, str], dict[str, list[list[float]]]] = defaultdict(dict)
    rows = comparison.configurations
    for configuration, name in zip(rows, _names(rows, keys), strict=True):
        metric = configuration.primary("val") or ""
        panel = configuration.settings["dataset"], metric
        if len(panels.get(panel, ())) < MOST_ROWS:
            curves = (_curve(run, metric) for run in configuration.runs.values())
            if found := [curve for curve in curves if curve]:
                panels[panel][name] = found
    if not (shown := list(panels.items())[:MOST_PANELS]):
        return None
    figure = Figure((10, 4.8 * len(shown)), layout="constrained")
    for place, ((dataset, metric), curves_by_name) in enumerate(shown, start=1):
        title = f"The last stage on {dataset}: each run, and their mean"
        axes = figure.add_subplot(len(shown), 1, place, title=title, xlabel="epoch", ylabel=metric)
        lines = [_draw(axes, runs, f"C{n}") for n, runs in enumerate(curves_by_name.values())]
        axes.legend(
            lines,
            list(curves_by_name),
            title=textwrap.fill(", ".join(keys), 40),
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if is_share(metric):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _names(configurations: list[Configuration], keys: list[str]) -> list[str]:
    columns = (differences.cells(configurations, key) for key in keys)
    names = [", ".join(filter(None, cells)) for cells in zip(*columns, strict=True)]
    return shortened(names, 40)


def _curve(run: Result, metric: str) -> list[float]:
    try:
        history = run.folder.read_history() if run.folder.history.exists() else []
    except DlzooError as error:
        log.warning(error)
        return []
    return [
        row[metric] for row in history if row["stage"] == history[-1]["stage"] and metric in row
    ]


def _draw(axes: Axes, curves: list[list[float]], colour: str) -> Line2D:
    """The mean ends with the shortest run, since it would jump wherever a run stopped early."""
    for curve in curves:
        axes.plot(range(1, len(curve) + 1), curve, color=colour, alpha=0.25, linewidth=0.8)
    epochs = min(map(len, curves))
    mean = np.mean([curve[:epochs] for curve in curves], axis=0)
    marker = "." if epochs < 30 else None
    return axes.plot(range(1, epochs + 1), mean, color=colour, linewidth=2, marker=marker)[0]
