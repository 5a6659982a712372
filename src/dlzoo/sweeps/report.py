"""The comparison of many runs: a table in the terminal, as CSV, Markdown and LaTeX, and plots."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock

from dlzoo.config.paths import short
from dlzoo.errors import DlzooError
from dlzoo.reporting.summary import is_share, spell
from dlzoo.reporting.writers import Columns, write_csv
from dlzoo.runs.folder import read_json
from dlzoo.runtime.files import write_bytes
from dlzoo.sweeps import differences, markup
from dlzoo.sweeps.comparison import Comparison
from dlzoo.sweeps.folder import JobFolder, SweepFolder
from dlzoo.sweeps.markup import Table
from dlzoo.sweeps.results import Configuration, gather
from dlzoo.sweeps.statistics import CONFIDENCE

NAME = "dlzoo-report"  # of the files, which each report replaces
ROWS_PRINTED = 40
INTERVAL, P = f"{CONFIDENCE:.0%} interval", "p"
log = logging.getLogger(__name__)


def publish(
    root: Path,
    metric: str | None = None,
    output: Path | None = None,
    figure_format: str | None = None,
) -> None:
    """Print the table, and write it and the plots into `output`, or else into `root`."""
    configurations, others = gather(root)
    left_out = ", ".join(f"{count} {state}" for state, count in others.items())
    if not configurations:
        raise DlzooError(
            f"{root} holds no finished run{f' ({left_out})' if left_out else ''}. "
            "Give a sweep's folder, or one with run folders in it."
        )
    plan = read_json(file) if (file := SweepFolder(root).plan).exists() else {}
    # Among many trials, the best test score is luck, so a search's table shows none.
    with_test = plan.get("kind") != "search"
    comparison = Comparison(configurations, metric or plan.get("metric"), with_test)
    configurations = comparison.configurations
    keys = differences.chosen_keys(configurations) or ["model"]
    scores = _scores(comparison, keys)
    following, sentences = differences.side_by_side(configurations, keys)
    settings = [Table(following[0], following[1:])] if following else []
    sentences = [*sentences, *_method(comparison, scores)]

    with_runs = _with_runs(scores, configurations, root, brief=True)
    for table in (replace(with_runs, rows=with_runs.rows[:ROWS_PRINTED]), *settings):
        table.show()
    if len(configurations) > ROWS_PRINTED:
        log.info(f"The files have {len(configurations) - ROWS_PRINTED} more rows.")
    for sentence in sentences:
        log.info(sentence)
    if left_out:
        log.info(f"Not in the table: {left_out}")

    from dlzoo.sweeps.plots import write_plots  # matplotlib is slow to import

    stem = (output or root) / NAME
    stem.parent.mkdir(parents=True, exist_ok=True)
    figure_format = figure_format or next(iter(configurations[0].runs.values())).figure_format
    with FileLock(stem.with_name(f".{NAME}.lock")):  # several workers may end together
        write_csv(stem.with_suffix(".csv"), [_columns(comparison, keys, root)])
        tables = [_with_runs(scores, configurations, root), *settings]
        write_bytes(stem.with_suffix(".md"), markup.markdown(tables, sentences).encode())
        write_bytes(stem.with_suffix(".tex"), markup.latex([scores, *settings], sentences).encode())
        write_plots(comparison, keys, stem, figure_format)
    log.info(f"Wrote {short(stem)}.csv, .md, .tex and .{figure_format}")


def outcome(folder: JobFolder) -> str:
    """A job's end, in a few words."""
    if folder.state != "finished":
        return folder.reason
    metrics = read_json(folder.metrics)
    name = folder.read_ranking().key(metrics)
    return "finished" + (f": {name} {spell(name, metrics[name])}" if name else "")


def _scores(comparison: Comparison, keys: list[str]) -> Table:
    """A column that would be empty is left out."""
    rows = comparison.configurations
    numbers = {"seeds": [str(c.seeds) for c in rows]}
    if any(c.splits > 1 for c in rows):
        numbers["splits"] = [str(c.splits) for c in rows]
    numbers |= {name: [_spelt(c, name) for c in rows] for name in comparison.shown_metrics}
    numbers[INTERVAL] = [_interval(c, comparison.tested_by(c)) for c in rows]
    if any(comparison.p_value(c) is not None for c in rows):
        numbers[P] = [_p_value(comparison, c) for c in rows]
    for name, form in (("parameters", ",.0f"), ("seconds", ".1f")):
        means = (c.mean(name) for c in rows)
        numbers[name] = ["" if mean is None else format(mean, form) for mean in means]
    columns = {key: differences.cells(rows, key) for key in keys}
    columns |= {heading: cells for heading, cells in numbers.items() if any(cells)}
    cells = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table(list(columns), cells, range(len(keys), len(columns)))


def _method(comparison: Comparison, scores: Table) -> list[str]:
    """What the table's statistics are, so that it can be read alone."""
    if INTERVAL not in scores.header:
        return []
    rows = comparison.configurations
    tested = " or ".join(dict.fromkeys(map(comparison.tested_by, rows)))
    words = f"± is the standard deviation over runs. The interval is for the mean of {tested}."
    if P in scores.header:
        words += " p is from a paired t-test of that against the best row on the same data."
    if any(c.splits > 1 for c in rows):
        return [f"{words} Overlapping splits are corrected for (Nadeau and Bengio 2003)."]
    return [f"{words} All runs share one split, so the luck of that split is not measured."]


def _with_runs(
    scores: Table, configurations: list[Configuration], root: Path, brief: bool = False
) -> Table:
    rows = []
    for row, configuration in zip(scores.rows, configurations, strict=True):
        first, *more = (runs := _runs(configuration, root)).split(" ")
        rows.append([*row, f"{first} ..." if brief and more and len(runs) >= 24 else runs])
    return replace(scores, header=[*scores.header, "runs"], rows=rows)


def _runs(configuration: Configuration, root: Path) -> str:
    paths = (run.folder.path for run in configuration.runs.values())
    return " ".join(path.relative_to(root).as_posix() for path in paths)


def _spelt(configuration: Configuration, metric: str) -> str:
    mean, spread = configuration.mean(metric), configuration.spread(metric)
    if mean is None or spread is None:
        return "" if mean is None else spell(metric, mean)
    spread = spread if is_share(metric) else float(f"{spread:.2g}")
    return f"{spell(metric, mean)} ± {spell(metric, spread)}"


def _interval(configuration: Configuration, metric: str) -> str:
    ends = configuration.interval(metric) or ()
    possible = (min(max(end, 0.0), 1.0) if is_share(metric) else end for end in ends)
    return " to ".join(spell(metric, end) for end in possible)


def _p_value(comparison: Comparison, configuration: Configuration) -> str:
    if (p := comparison.p_value(configuration)) is None:
        return "best" if comparison.best_beside(configuration) is configuration else ""
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _columns(comparison: Comparison, keys: list[str], root: Path) -> Columns:
    """Every metric unrounded, and every setting that differs."""
    rows = comparison.configurations

    def settings(some: list[str]) -> Columns:
        return {key: differences.cells(rows, key, short_paths=False) for key in some}

    def exact(values: Iterable[float | None]) -> list[str]:
        return ["" if value is None else repr(value) for value in values]

    columns = settings(keys)
    columns["seeds"] = np.array([c.seeds for c in rows])
    columns["splits"] = np.array([c.splits for c in rows])
    for name in comparison.all_metrics:
        intervals = [c.interval(name) or (None, None) for c in rows]
        columns[f"{name} mean"] = exact(c.mean(name) for c in rows)
        columns[f"{name} std"] = exact(c.spread(name) for c in rows)
        columns[f"{name} low"] = exact(low for low, _ in intervals)
        columns[f"{name} high"] = exact(high for _, high in intervals)
    columns[P] = exact(map(comparison.p_value, rows))
    columns |= settings(differences.following_keys(rows, keys))
    return columns | {"runs": [_runs(c, root) for c in rows]}
