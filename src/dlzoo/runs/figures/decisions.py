"""What a classifier gets right and wrong."""

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from torch import Tensor

from dlzoo.data.spec import Spec
from dlzoo.data.splits import Split

MOST_LABELLED = 30  # classes


def confusion(scores: Tensor, spec: Spec, split: Split, split_name: str) -> Figure:
    assert spec.classes and split.y is not None
    n = len(spec.classes)
    counts = (split.y * n + scores.argmax(dim=1)).bincount(minlength=n * n).view(n, n).cpu().numpy()
    figure = Figure((6, 6) if n <= 12 else (9, 9), layout="constrained")
    axes = figure.add_subplot(
        title=f"Confusion, {split_name} split", xlabel="predicted", ylabel="true"
    )
    axes.imshow(counts, cmap="Blues", norm=PowerNorm(0.4))  # lifts the rare mistakes into view
    if n <= MOST_LABELLED:
        names = [str(name) for name in spec.classes]
        axes.set_xticks(range(n), names, rotation=90 if max(map(len, names)) > 3 else 0)
        axes.set_yticks(range(n), names)
        for true, predicted in np.argwhere(counts):
            count = counts[true, predicted]
            colour = "white" if count > counts.max() / 3 else "black"
            axes.text(predicted, true, count, ha="center", va="center", color=colour, size=8)
    return figure
