"""The finished runs under a folder, gathered into configurations that differ only by chance."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dlzoo.errors import DlzooError
from dlzoo.ranking import Ranking
from dlzoo.runs.folder import RunFolder, read_json
from dlzoo.sweeps import statistics
from dlzoo.sweeps.folder import JobFolder

CONTENT = "data"  # the start of a user's file's digest
DRAWN = ("seed", "dataset.seed", "dataset.fold")  # what a configuration's runs may differ in
log = logging.getLogger(__name__)


class Draw(NamedTuple):
    """The values of `DRAWN`."""

    seed: int
    split_seed: int | None
    fold: int | None

    @property
    def split(self) -> tuple[int | None, int | None]:
        return self.split_seed, self.fold


@dataclass(frozen=True)
class Result:
    """One finished run. `sizes` are those of its three splits, or at least in their proportion."""

    folder: RunFolder
    metrics: dict[str, float]
    sizes: list[float]
    figure_format: str


@dataclass
class Configuration:
    settings: dict[str, Any]
    ranking: Ranking
    runs: dict[Draw, Result] = field(default_factory=dict)

    @property
    def seeds(self) -> int:
        return len({draw.seed for draw in self.runs})

    @property
    def splits(self) -> int:
        return len({draw.split for draw in self.runs})

    def scores(self, metric: str) -> dict[Draw, float]:
        return {draw: r.metrics[metric] for draw, r in self.runs.items() if metric in r.metrics}

    def mean(self, metric: str) -> float | None:
        """Each split counts once, however many seeds it has."""
        return float(np.mean(_observations(scores))) if (scores := self.scores(metric)) else None

    def spread(self, metric: str) -> float | None:
        """The sample standard deviation over runs."""
        values = list(self.scores(metric).values())
        return float(np.std(values, ddof=1)) if len(values) > 1 else None

    def interval(self, metric: str) -> tuple[float, float] | None:
        scores = self.scores(metric)
        return statistics.interval(_observations(scores), self._overlap(metric, scores))

    def p_value(self, other: "Configuration", metric: str) -> float | None:
        """Of the difference between the two, over the runs that have a twin in the other."""
        ours, theirs = self.scores(metric), other.scores(metric)
        differences = {draw: ours[draw] - theirs[draw] for draw in ours if draw in theirs}
        return statistics.p_value(_observations(differences), self._overlap(metric, differences))

    def primary(self, split: str) -> str | None:
        return self.ranking.key(next(iter(self.runs.values())).metrics, split)

    def _overlap(self, metric: str, draws: Collection[Draw]) -> float:
        """The rows that the metric is measured on, for each row that made the model."""
        is_generated = "dataset.size" in self.settings  # so each seed has new examples
        if len({draw.split for draw in draws}) < 2 or is_generated:
            return 0
        train, val, test = np.mean([self.runs[draw].sizes for draw in draws], axis=0)
        return float(val / train if metric.startswith("val/") else test / (train + val))


def _observations(scores: dict[Draw, float]) -> list[float]:
    """Each split's mean, since its seeds share their test rows. With one split, each seed's."""
    by_split = defaultdict(list)
    for draw, score in scores.items():
        by_split[draw.split].append(score)
    if len(by_split) == 1:
        return list(scores.values())
    return [float(np.mean(values)) for values in by_split.values()]


def gather(root: Path) -> tuple[list[Configuration], Counter[str]]:
    """The configurations, and how many runs are in each other state."""
    configurations: dict[str, Configuration] = {}
    others: Counter[str] = Counter()
    paths = {file.parent for name in ("dlzoo.json", "stopped.txt") for file in root.rglob(name)}
    for folder in map(JobFolder, sorted(paths, key=lambda path: (len(str(path)), path))):
        if folder.state != "finished":
            others[folder.state] += 1
            continue
        try:
            config = RunFolder.existing(folder.path).read_config()
            metrics, spec = _metrics(folder), read_json(folder.about).get("spec", {})
            ranking = folder.read_ranking()
        except DlzooError as error:
            log.warning(error)
            others["unreadable"] += 1
            continue
        content = {CONTENT: (spec.get("content_digest") or spec.get("digest") or "")[:8]}
        settings: dict[str, Any] = config.flat() | content
        draw = Draw._make(settings.pop(key, None) for key in DRAWN)
        identity = sorted((k, v) for k, v in (config.identity() | content).items() if k in settings)
        entry = configurations.setdefault(repr(identity), Configuration(settings, ranking))
        if draw in entry.runs:  # it would make the spread look smaller
            others["repeated"] += 1
        else:
            sizes = spec.get("split_sizes") or _shares(settings)
            entry.runs[draw] = Result(folder, metrics, sizes, config.figure_format)
    return list(configurations.values()), others


def _metrics(folder: RunFolder) -> dict[str, float]:
    """With the numbers that only `evaluate` measures."""
    metrics = folder.read_metrics()
    evaluated = read_json(folder.evaluation) if folder.evaluation.exists() else {}
    further = {
        k: v for k, v in evaluated.items() if isinstance(v, int | float) and k not in metrics
    }
    return metrics | further


def _shares(settings: dict[str, Any]) -> list[float]:
    """For a run that did not store its splits' sizes. The usual shares stand in for counts."""

    def share(key: str, usual: float) -> float:
        size = settings.get(key)
        return size if size is not None and size < 1 else usual

    folds = settings.get("dataset.folds")
    test = 1 / folds if folds else share("dataset.test_size", 0.2)
    val = (1 - test) * share("dataset.val_size", 0.15)
    return [1 - test - val, val, test]
