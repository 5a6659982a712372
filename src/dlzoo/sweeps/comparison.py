"""Configurations in order, each measured against the best that was scored on the same data."""

import math
from dataclasses import dataclass
from functools import cached_property

from dlzoo.errors import DlzooError
from dlzoo.ranking import OF_CLASS
from dlzoo.sweeps.results import CONTENT, Configuration

# Rows that agree in these were scored on the same examples, so their runs can be paired.
SAME_TEST = (
    CONTENT,
    "dataset",
    "dataset.target",
    "dataset.test_size",
    "dataset.test_path",
    "dataset.folds",
    "dataset.group",
)


@dataclass
class Comparison:
    """The rows of a report.

    Attributes:
        asked: the metric to rank and test by, in place of each task's primary one.
        with_test: whether test scores are shown.
    """

    configurations: list[Configuration]
    asked: str | None
    with_test: bool

    def __post_init__(self) -> None:
        if self.asked and self.asked not in self.all_metrics:
            known = ", ".join(name for name in self.all_metrics if OF_CLASS not in name)
            raise DlzooError(f"No run has metric={self.asked}. Choose from: {known}.")
        self.configurations = sorted(self.configurations, key=self._rank)

    @cached_property
    def all_metrics(self) -> list[str]:
        runs = (run for c in self.configurations for run in c.runs.values())
        return list(dict.fromkeys(name for run in runs for name in run.metrics))

    @cached_property
    def shown_metrics(self) -> list[str]:
        splits = ("val", "test") if self.with_test else ("val",)
        primary = [c.primary(split) for split in splits for c in self.configurations]
        return [name for name in dict.fromkeys([self.asked, *primary]) if name]

    def ranked_by(self, configuration: Configuration) -> str:
        return self.asked or configuration.primary("val") or ""

    def tested_by(self, configuration: Configuration) -> str:
        """The test split where it is shown, since it played no part in choosing the best."""
        split = "test" if self.with_test else "val"
        return self.asked or configuration.primary(split) or ""

    def best_beside(self, configuration: Configuration) -> Configuration | None:
        """The first of those scored on the same examples, if there are several and a ranking."""
        best, *others = self._rivals[self._contest(configuration)]
        return best if others and best.scores(self.ranked_by(best)) else None

    def p_value(self, configuration: Configuration) -> float | None:
        best = self.best_beside(configuration)
        if best is None or best is configuration:
            return None
        return configuration.p_value(best, self.tested_by(configuration))

    @cached_property
    def _rivals(self) -> dict[str, list[Configuration]]:
        rivals: dict[str, list[Configuration]] = {}
        for configuration in self.configurations:
            rivals.setdefault(self._contest(configuration), []).append(configuration)
        return rivals

    def _contest(self, configuration: Configuration) -> str:
        return repr([self.tested_by(configuration), *map(configuration.settings.get, SAME_TEST)])

    def _rank(self, configuration: Configuration) -> tuple[str, str, float]:
        """Best first within each data set. Without validation data, the order stays as it is."""
        metric = self.ranked_by(configuration)
        mean = configuration.mean(metric)
        cost = math.inf if mean is None else configuration.ranking.cost(metric, mean)
        return configuration.settings["dataset"], metric, cost
