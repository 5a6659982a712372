"""The comparison of many runs: a table in the terminal, as CSV and as Markdown, and plots."""

import logging
import math
import re
from pathlib import Path

import numpy as np
from filelock import FileLock
from rich import box
from rich.table import Table
from rich.text import Text

from dlzoo.config.overrides import as_typed
from dlzoo.config.paths import short
from dlzoo.errors import DlzooError
from dlzoo.reporting.console import console, spell
from dlzoo.reporting.writers import Columns, write_csv
from dlzoo.runs.folder import read_json
from dlzoo.runtime.files import write_bytes
from dlzoo.sweeps.folder import JobFolder, SweepFolder
from dlzoo.sweeps.results import Configuration, gather, varying_keys

NAME = "dlzoo-report"  # of the files, which each report replaces
ROWS_PRINTED = 40
log = logging.getLogger(__name__)


def publish(root: Path, metric: str | None = None, output: Path | None = None) -> None:
    """Print the table, and write it and the plots into `output`, or else into `root`."""
    configurations, others = gather(root)
    left_out = ", ".join(f"{count} {state}" for state, count in others.items())
    if not configurations:
        raise DlzooError(
            f"{root} holds no finished run{f' ({left_out})' if left_out else ''}. "
            "Give a sweep's folder, or one with run folders in it."
        )
    plan = read_json(file) if (file := SweepFolder(root).plan).exists() else {}
    metric = metric or plan.get("metric")
    # Among many trials, the best test score is luck, so a search's table shows none.
    metrics = _metrics(configurations, metric, with_test=plan.get("kind") != "search")
    configurations.sort(key=lambda c: _rank(c, metric))
    keys = varying_keys(configurations) or ["model"]
    header = [*keys, "seeds", *metrics, "runs"]
    rows = [
        [*_settings(c, keys), str(len(c.metrics)), *(_spelt(c, m) for m in metrics), _runs(c, root)]
        for c in configurations
    ]
    _print(header, rows, len(keys))
    if left_out:
        log.info(f"Not in the table: {left_out}")

    from dlzoo.sweeps.plots import write_plots  # matplotlib is slow to import

    stem = (output or root) / NAME
    stem.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(stem.with_name(f".{NAME}.lock")):  # several workers may end together
        write_csv(stem.with_suffix(".csv"), [_columns(configurations, keys, root)])
        write_bytes(stem.with_suffix(".md"), _markdown(header, rows).encode())
        write_plots(configurations, keys, metric, stem.with_suffix(".png"))
    log.info(f"Wrote {short(stem)}.csv, .md and .png")


def outcome(folder: JobFolder) -> str:
    """A job's end, in a few words."""
    if folder.state != "finished":
        return folder.reason
    metrics = read_json(folder.metrics)
    name = folder.read_ranking().key(metrics)
    return "finished" + (f": {name} {spell(name, metrics[name])}" if name else "")


def _metric_names(configurations: list[Configuration]) -> list[str]:
    return list(dict.fromkeys(k for c in configurations for m in c.metrics.values() for k in m))


def _metrics(configurations: list[Configuration], asked: str | None, with_test: bool) -> list[str]:
    if asked and not any(c.values(asked) for c in configurations):
        known = _metric_names(configurations)
        raise DlzooError(f"No run has metric={asked}. Choose from: {', '.join(known)}.")
    splits = ("val", "test") if with_test else ("val",)
    chiefs = [c.chief(split) for split in splits for c in configurations]
    return [name for name in dict.fromkeys([asked, *chiefs, "seconds"]) if name]


def _rank(configuration: Configuration, asked: str | None) -> tuple[str, str, float]:
    """Best first within each data set. Without validation data, the order stays as it is."""
    metric = asked or configuration.chief("val") or ""
    mean = configuration.mean(metric)
    return (
        configuration.settings["dataset"],
        metric,
        math.inf if mean is None else configuration.ranking.cost(metric, mean),
    )


def _settings(configuration: Configuration, keys: list[str]) -> list[str]:
    settings = configuration.settings
    return [as_typed(settings[key]) if key in settings else "" for key in keys]


def _runs(configuration: Configuration, root: Path) -> str:
    return " ".join(path.relative_to(root).as_posix() for path in configuration.folders.values())


def _spelt(configuration: Configuration, metric: str) -> str:
    mean, spread = configuration.mean(metric), configuration.spread(metric)
    if mean is None or metric == "seconds":
        return "" if mean is None else f"{mean:.1f}"
    if spread is None:
        return spell(metric, mean)
    spread = spread if metric.endswith("/error") else float(f"{spread:.2g}")
    return f"{spell(metric, mean)} ± {spell(metric, spread)}"


def _print(header: list[str], rows: list[list[str]], keys: int) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for place, heading in enumerate(header):
        number = keys <= place < len(header) - 1
        table.add_column(Text(heading), justify="right" if number else "left", no_wrap=True)
    for *cells, runs in rows[:ROWS_PRINTED]:
        first, *more = runs.split(" ")
        table.add_row(*map(Text, [*cells, runs if len(runs) < 24 or not more else f"{first} ..."]))
    table.width = console.measure(table, options=console.options.update(width=10_000)).maximum
    console.print("", table, "", crop=False)
    if len(rows) > ROWS_PRINTED:
        log.info(f"The files have {len(rows) - ROWS_PRINTED} more rows.")


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    def line(cells: list[str]) -> str:
        plain = (re.sub(r"([\\`*\[\]<>|&~$]|\b_|_\b)", r"\\\1", " ".join(c.split())) for c in cells)
        return f"| {' | '.join(plain)} |\n"

    return "".join(map(line, [header, ["---"] * len(header), *rows]))


def _columns(configurations: list[Configuration], keys: list[str], root: Path) -> Columns:
    """Every metric, unrounded."""
    settings = zip(*(_settings(c, keys) for c in configurations), strict=True)
    columns: Columns = dict(zip(keys, map(list, settings), strict=True))
    columns["seeds"] = np.array([len(c.metrics) for c in configurations])
    for name in _metric_names(configurations):
        for suffix, measure in (("mean", Configuration.mean), ("std", Configuration.spread)):
            values = (measure(c, name) for c in configurations)
            columns[f"{name} {suffix}"] = ["" if v is None else repr(v) for v in values]
    return columns | {"runs": [_runs(c, root) for c in configurations]}
