"""The anomaly scores of a run's validation examples, among which a new score is placed."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from dlzoo.data.splits import Split
from dlzoo.evaluation.inference import over_rows
from dlzoo.runs.folder import reading
from dlzoo.runtime.files import write_bytes

FILE = "validation_anomaly.npy"
MOST_SCORES = 50_000


def write_usual_scores(folder: Path, task: Any, val: Split) -> None:
    if "anomaly" in task.abilities and len(val):
        task.model.eval()
        scores = over_rows(task.anomaly_of_stored, val.sample(MOST_SCORES).x)
        np.save(content := io.BytesIO(), np.sort(scores.cpu().numpy()))
        write_bytes(folder / FILE, content.getvalue())


def read_usual_scores(folder: Path) -> np.ndarray | None:
    """In rising order. An older run has none, and nor has one without validation examples."""
    if not (folder / FILE).exists():
        return None
    with reading(folder / FILE):
        return np.load(folder / FILE, allow_pickle=False)
