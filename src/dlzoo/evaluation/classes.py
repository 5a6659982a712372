"""How well each class is found. The definitions are scikit-learn's, which is slow to import."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor


@dataclass(frozen=True)
class Tally:
    """For each class: its examples, how often it was predicted, and how often rightly."""

    examples: np.ndarray
    predicted: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, logits: Tensor, labels: Tensor) -> "Tally":
        true, said = labels.cpu().numpy(), logits.argmax(dim=1).cpu().numpy()
        counted = (true, said, true[true == said])
        return cls(*(np.bincount(some, minlength=logits.shape[1]) for some in counted))

    @property
    def precision(self) -> np.ndarray:
        """0 for a class that was never predicted."""
        return self.right / self.predicted.clip(min=1)

    @property
    def recall(self) -> np.ndarray:
        """0 for a class with no examples."""
        return self.right / self.examples.clip(min=1)

    @property
    def balanced_error(self) -> float:
        """The mean error of the classes that have examples."""
        return float(1 - self.recall[self.examples > 0].mean())


def auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive example scores above a negative one. A tie counts half."""
    negatives, positives = np.sort(scores[~positive]), scores[positive]
    below, not_above = (
        negatives.searchsorted(positives, "left"),
        negatives.searchsorted(positives, "right"),
    )
    return float((below + not_above).mean() / (2 * len(negatives)))


def auc_by_class(scores: np.ndarray, labels: np.ndarray) -> dict[int, float]:
    """Of each class that has examples, against the rest. Of two classes, only of the second.

    Args:
        scores: (examples, classes), higher for a likelier class.
    """
    present = np.unique(labels).tolist()
    if len(present) < 2:
        return {}
    classes = [1] if scores.shape[1] == 2 else present
    return {label: auc(scores[:, label], labels == label) for label in classes}


def found_by_threshold(scores: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The counts of true and of false positives, as the threshold falls through every score."""
    order = np.argsort(-scores, kind="stable")
    last_of_ties = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    true = positive[order].cumsum()[last_of_ties]
    return true, last_of_ties + 1 - true
