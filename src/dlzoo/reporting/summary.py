"""The closing figures of a run, and what they mean in plain words."""

import re

from dlzoo.figures.labels import shortened
from dlzoo.ranking import OF_CLASS

Metrics = dict[str, float]
CLASS_COLUMNS = {
    "train/count": "training",
    "test/count": "test",
    "test/precision": "precision",
    "test/recall": "recall",
}
LONGEST_LABEL = 30
TIE = 0.005  # a smaller share of an error is no gain
NAIVE = {
    "": "the last value",
    "seasonal_": "the same time last season",
    "long_seasonal_": "the same time in the last long season",
    "constant_": "a constant",
}


def spell(metric: str, value: float | str) -> str:
    if isinstance(value, str):
        return value
    if "log_" in metric.partition(OF_CLASS)[0]:
        return f"{value:.2f}"
    if is_share(metric):
        return f"{value:.2%}"
    return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"


def is_share(metric: str) -> bool:
    """Whether it is shown as a percentage."""
    name = metric.partition(OF_CLASS)[0]
    is_error = name.endswith("error") and "/" in name and "squared" not in name
    return is_error or "precision" in name or name.endswith(("/recall", "/coverage"))


def summary(metrics: Metrics) -> str:
    parts = [_scores(metrics), _classes(metrics), _missed(metrics) + _boosting(metrics)]
    parts.append(_forecast(metrics))
    return "".join("\n" + "\n".join(lines) + "\n" for lines in parts if lines)


def _scores(metrics: Metrics) -> list[str]:
    rows: dict[str, str] = {}
    for name, value in metrics.items():  # precision_at_1, precision_at_3, ... share a line
        if name.partition(OF_CLASS)[0] not in CLASS_COLUMNS:
            row = re.sub(r"_at_\d+$", " at 1, 3, 7, ...", name)
            rows[row] = f"{rows.get(row, '')}  {spell(name, value)}"
    return [f"  {row:{max(map(len, rows))}}{values}" for row, values in rows.items()]


def _labels(metrics: Metrics) -> dict[str, str]:
    """Those of the classes that are listed, each with a short form."""
    start = f"test/count{OF_CLASS}"
    labels = [name.removeprefix(start) for name in metrics if name.startswith(start)]
    return dict(zip(labels, shortened(labels, LONGEST_LABEL), strict=True))


def _classes(metrics: Metrics) -> list[str]:
    if not (labels := _labels(metrics)):
        return []
    rows = [["class", *CLASS_COLUMNS.values()]]
    for label, short in labels.items():
        cells = (spell(key, metrics.get(f"{key}{OF_CLASS}{label}", "")) for key in CLASS_COLUMNS)
        rows.append([short, *cells])
    width = max(len(label) for label, *_ in rows)
    return [f"  {label:{width}}" + "".join(f"{c:>11}" for c in cells) for label, *cells in rows]


def _missed(metrics: Metrics) -> list[str]:
    missed = [
        short
        for label, short in _labels(metrics).items()
        if metrics[f"test/count{OF_CLASS}{label}"] and not metrics[f"test/recall{OF_CLASS}{label}"]
    ]
    if not missed:
        return []
    names = ", ".join(missed[:3]) + (" and others" if len(missed) > 3 else "")
    return [
        f"The model finds no test example of class {names}. For a rare class, try "
        "trainer.class_weight=balanced (for a pretrained model, trainer.finetune.class_weight)."
    ]


def _boosting(metrics: Metrics) -> list[str]:
    wins: list[str] = []
    others: list[str] = []
    for name in ("error", "balanced_error", "mae"):
        if (key := f"baseline/boosting_{name}") in metrics:
            theirs, ours = metrics[key], metrics[f"test/{name}"]
            words = f"{name.replace('_', ' ')} ({spell(key, theirs)} against {spell(key, ours)})"
            (wins if theirs < ours else others).append(words)
    if not wins:
        return []
    but = f", but not in {others[0]}" if others else ""
    return [
        f"On the test split, gradient boosting beats this network in {' and '.join(wins)}{but}."
    ]


def _forecast(metrics: Metrics) -> list[str]:
    """How the forecast does beside the naive ones, and how much of it is the network's work."""
    name = "rmse" if "test/rmse" in metrics else "mae"
    if (smoothing := metrics.get(f"baseline/smoothing_{name}")) is None:
        return []
    ours, keys = metrics[f"test/{name}"], {f"baseline/{k}{name}": v for k, v in NAIVE.items()}
    naive = {words: metrics[key] for key, words in keys.items() if key in metrics}
    best = min(naive, key=naive.__getitem__)
    figures = f"{name.upper()} {spell(name, ours)} against {spell(name, naive[best])}"
    if ours < (1 - TIE) * naive[best]:
        lines = [f"The forecast beats every naive baseline. The best is {best}: {figures}."]
    elif ours < (1 - TIE) * max(naive.values()):
        lines = [f"The forecast is no better than {best}: {figures}."]
    else:
        lines = [f"The forecast beats none of the naive baselines. The best is {best}: {figures}."]
    if not metrics["network_weight"]:
        lines.append("The network did not help on validation data, so this is smoothing alone.")
    elif ours >= (1 - TIE) * smoothing:
        lines.append("On the test split, smoothing alone is as good as with the network.")
    if name == "mae" and metrics.get("test/zero_share", 0) > 0.5:
        lines.append(
            "Most values are 0, so the median is too. For totals, set dataset.forecast=mean."
        )
    return lines
