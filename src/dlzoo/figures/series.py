"""Forecasts with their intervals, and anomaly scores over time."""

from itertools import islice, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from dlzoo.data.specs.forecasting import SeriesSpec
from dlzoo.data.specs.timelines import TimelineSpec
from dlzoo.figures.labels import shortened

FORECASTS_DRAWN, MOST_PANELS, MOST_COLUMNS = 150, 4, 6
RIVALS = {
    "": "last value",
    "seasonal_": "last season",
    "long_seasonal_": "last long season",
    "constant_": "constant",
}


def labels(rival: str, metric: str, ours: float, theirs: float) -> dict[str, str]:
    return {
        "actual": "actual",
        "rival": f"{RIVALS[rival]}, {metric.upper()} {theirs:.4g}",
        "prediction": f"model, {metric.upper()} {ours:.4g}",
    }


def forecasts(
    values: dict[str, np.ndarray],
    times: np.ndarray,
    series: dict[str, slice],
    spec: SeriesSpec,
    labels: dict[str, str],
) -> Figure:
    """The end of the test split, from (examples, horizon, targets) values."""
    panels = list(islice(product(series, range(spec.targets)), MOST_PANELS))
    figure = Figure((9, 1.6 + 2.2 * len(panels)), layout="constrained")
    figure.suptitle("The end of the test split, forecast one step ahead")
    styles = {"actual": ("black", "-"), "rival": ("0.55", ":"), "prediction": ("C1", "-")}
    for axes, (name, target) in zip(
        figure.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True
    ):
        own = {
            key: each[series[name], 0, target][-FORECASTS_DRAWN:] for key, each in values.items()
        }
        when = times[series[name]][-FORECASTS_DRAWN:]
        for key, (colour, style) in styles.items():
            axes.plot(when, own[key], style, color=colour, linewidth=1.2, label=labels[key])
        if "low" in own:
            axes.fill_between(
                when, own["low"], own["high"], color="C1", alpha=0.22, lw=0, label="80% interval"
            )
        axes.set(ylabel=_short(spec.columns[target]), title=_title(spec, name))
        _date_axis(axes, times)
    partial = spec.horizon > 1 or len(series) * spec.targets > 1
    title = "The errors are over the whole split, and all its steps and series" if partial else None
    handles, names = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=4, frameon=False, title=title)
    return figure


def anomalies(
    values: np.ndarray,
    scores: np.ndarray,
    usual: float,
    times: np.ndarray,
    series: dict[str, slice],
    spec: TimelineSpec,
) -> Figure:
    """The test split of the series that has the highest score."""
    name, own = max(series.items(), key=lambda item: scores[item[1]].max())
    figure = Figure((9, 5), layout="constrained")
    above, below = figure.subplots(2, sharex=True)
    for column, label in zip(values[own].T[:MOST_COLUMNS], spec.columns, strict=False):
        above.plot(times[own], column, linewidth=1, label=_short(label))
    above.set(title=f"The test split  {_title(spec, name)}".strip(), ylabel="standardised value")
    below.plot(times[own], scores[own], color="black", linewidth=1)
    below.axhline(usual, color="C3", linestyle=":", label="99% of validation scores are lower")
    below.set(ylabel="anomaly", yscale="log")
    below.yaxis.set_major_formatter("{x:g}")
    below.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.4)))
    _date_axis(below, times)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def _title(spec: TimelineSpec, name: str) -> str:
    return f"{_short(spec.group)} {_short(name)}" if spec.group else ""


def _short(label: str) -> str:
    return shortened([label])[0]


def _date_axis(axes: Axes, times: np.ndarray) -> None:
    if times.dtype.kind == "M":
        axes.xaxis.set_major_locator(locator := AutoDateLocator())
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
