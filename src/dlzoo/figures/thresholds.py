"""What a classifier would find with other thresholds: ROC and precision-recall curves."""

from collections.abc import Iterator

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import rarer
from dlzoo.evaluation.classes import auc, auc_by_class, found_by_threshold
from dlzoo.figures.labels import shortened

MOST_CURVES = 10


def curves(
    scores: np.ndarray, labels: np.ndarray, spec: Spec, split_name: str
) -> Iterator[tuple[str, Figure]]:
    """Each class against the rest. Of two classes the rarer is drawn, and of many the hardest."""
    areas = auc_by_class(scores, labels)
    if not areas:
        return
    classes = sorted(sorted(areas, key=areas.__getitem__)[:MOST_CURVES])
    if scores.shape[1] == 2:
        classes = [rarer(torch.from_numpy(labels))]
    heading = f"hardest {MOST_CURVES} of {len(areas):,}" if len(areas) > MOST_CURVES else "class"
    roc, roc_axes = _square(f"ROC, {split_name} split", "false positive rate", "true positive rate")
    recalls, recall_axes = _square(
        f"Precision and recall, {split_name} split", "recall", "precision"
    )
    for label, name in zip(classes, shortened([spec.name_of(c) for c in classes]), strict=True):
        score, positive = scores[:, label], labels == label
        true, false = found_by_threshold(score, positive)
        recall, precision = np.append(0, true / true[-1]), true / (true + false)
        area = f"{name}: AUC {auc(score, positive):.3f}"
        roc_axes.plot(np.append(0, false / false[-1]), recall, label=area)
        average = f"{name}: average {np.diff(recall) @ precision:.3f}"
        recall_axes.step(recall, np.append(precision[0], precision), where="pre", label=average)
        if len(classes) == 1:
            recall_axes.axhline(positive.mean(), linestyle=":", color="0.6", label="guessing")
    roc_axes.plot([0, 1], [0, 1], ":", color="0.6", label="guessing")
    for name, figure in (("roc", roc), ("precision_recall", recalls)):
        lines = figure.axes[0].lines  # named here, since a legend skips labels that start with _
        texts = [str(line.get_label()) for line in lines]
        figure.legend(lines, texts, loc="outside right center", frameon=False, title=heading)
        yield name, figure


def _square(title: str, xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure, limits = Figure((8, 4.8), layout="constrained"), (-0.02, 1.02)
    axes = figure.add_subplot(title=title, xlabel=xlabel, ylabel=ylabel, xlim=limits, ylim=limits)
    return figure, axes
