"""The finished runs under a folder, gathered into configurations that differ only by seed."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from dlzoo.config.overrides import as_typed
from dlzoo.errors import DlzooError
from dlzoo.ranking import Ranking
from dlzoo.runs.folder import RunFolder, read_json
from dlzoo.sweeps.folder import JobFolder

NAMES = ("model", "dataset", "trainer", "experiment")
CONTENT = "data"  # the start of a user's file's digest
log = logging.getLogger(__name__)


@dataclass
class Configuration:
    settings: dict[str, Any]
    ranking: Ranking
    folders: dict[int, Path] = field(default_factory=dict)  # by seed
    metrics: dict[int, dict[str, float]] = field(default_factory=dict)

    def values(self, metric: str) -> list[float]:
        return [metrics[metric] for metrics in self.metrics.values() if metric in metrics]

    def mean(self, metric: str) -> float | None:
        return float(np.mean(values)) if (values := self.values(metric)) else None

    def spread(self, metric: str) -> float | None:
        """The sample standard deviation over seeds."""
        return float(np.std(values, ddof=1)) if len(values := self.values(metric)) > 1 else None

    def chief(self, split: str) -> str | None:
        return self.ranking.key(next(iter(self.metrics.values())), split)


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
            metrics, spec = read_json(folder.metrics), read_json(folder.about).get("spec", {})
            ranking = folder.read_ranking()
        except DlzooError as error:
            log.warning(error)
            others["unreadable"] += 1
            continue
        content = {CONTENT: (spec.get("digest") or "")[:8]}
        settings, identity = config.flat() | content, config.identity() | content
        seed = config.seed
        del settings["seed"], identity["seed"]
        entry = configurations.setdefault(
            repr(sorted(identity.items())), Configuration(settings, ranking)
        )
        if seed in entry.metrics:  # it would make the spread look smaller
            others["repeated"] += 1
        else:
            entry.folders[seed], entry.metrics[seed] = folder.path, metrics
    return list(configurations.values()), others


def varying_keys(configurations: list[Configuration]) -> list[str]:
    """Those that differ, less the many that merely follow from the model or the data set."""

    def varies(key: str, among_alike_in: Iterable[str]) -> bool:
        values = defaultdict(set)
        for settings in (c.settings for c in configurations):
            group = tuple(as_typed(settings.get(other)) for other in among_alike_in)
            values[group].add(as_typed(settings.get(key)))
        return any(len(found) > 1 for found in values.values())

    names: list[str] = []
    for name in NAMES:
        if varies(name, names if name == "trainer" else []):
            names.append(name)
    others = dict.fromkeys(k for c in configurations for k in c.settings if k not in NAMES)
    keys = names + [key for key in others if key != CONTENT and varies(key, NAMES)]
    return [*keys, CONTENT] if varies(CONTENT, keys) else keys
