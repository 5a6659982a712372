"""Gradient-boosted trees, the usual rival of a network on a table."""

import logging
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dlzoo.data.splits import Data
from dlzoo.evaluation.baselines import NEVER, training_arrays

ROUNDS, RATE, LEAVES, LEAF_ROWS = 100, 0.1, 31, 20  # scikit-learn's defaults
FEWEST_ROUNDS, HIGHEST_RATE = 20, 0.3
MOST_ROWS = 100_000
log = logging.getLogger(__name__)


class Boosted(nn.Module):
    """Fitted trees, which answer as a network does: with logits, or with values."""

    def __init__(self, estimators: list[Any], classes: int | None, one_thread: Any) -> None:
        super().__init__()
        self.estimators, self.classes, self.one_thread = estimators, classes, one_thread

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(1).cpu().numpy()
        with self.one_thread():
            if self.classes:
                [classifier] = self.estimators
                outputs = np.full((len(rows), self.classes), NEVER)
                probabilities = classifier.predict_proba(rows).clip(min=np.exp(NEVER))
                outputs[:, classifier.classes_] = np.log(probabilities)
            else:
                outputs = np.stack([each.predict(rows) for each in self.estimators], axis=1)
        return torch.from_numpy(outputs).to(x)


def boosted_trees(data: Data) -> nn.Module | None:
    """scikit-learn's histogram boosting on the network's inputs, if it fits in the budget."""
    spec = data.spec
    assert spec.outputs
    trees_per_round = 1 if spec.classes and spec.outputs == 2 else spec.outputs
    x, y = training_arrays(data, MOST_ROWS)
    rounds = affordable_rounds(len(x), spec.inputs, trees_per_round)
    if rounds < FEWEST_ROUNDS:
        log.info("There is no gradient boosting baseline, since it would take too long.")
        return None
    if rounds < ROUNDS:
        log.info(f"To save time, gradient boosting gets {rounds} rounds in place of {ROUNDS}.")

    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from threadpoolctl import ThreadpoolController

    kind = HistGradientBoostingClassifier if spec.classes else HistGradientBoostingRegressor
    rate = min(RATE * ROUNDS / rounds, HIGHEST_RATE)
    settings = {"max_iter": rounds, "learning_rate": rate, "early_stopping": False}
    pools = ThreadpoolController()

    def one_thread() -> Any:
        """Its threads wait for each other at every split, which is very slow on a busy machine."""
        return pools.limit(limits=1, user_api="openmp")

    with one_thread():
        targets = y.reshape(len(y), -1).T
        estimators = [kind(**settings, random_state=0).fit(x, target) for target in targets]
    return Boosted(estimators, spec.outputs if spec.classes else None, one_thread)


def affordable_rounds(rows: int, inputs: int, trees_per_round: int) -> int:
    """The time is estimated from the sizes and never read, so the result is the same every time."""
    budget = min(2 + rows / 3000, 10)  # seconds on one core
    leaves = min(max(rows // LEAF_ROWS, 1), LEAVES)
    nanoseconds_per_tree = leaves * (80_000 + 2500 * inputs) + rows * (40 + 3 * inputs)
    return min(int(1e9 * budget / (nanoseconds_per_tree * trees_per_round)), ROUNDS)
