"""An anomaly score for each time of a series, from an autoencoder of its windows."""

from typing import Any

import numpy as np
from torch import Tensor

from dlzoo.data.specs.stretches import WindowSpec
from dlzoo.data.splits import Data
from dlzoo.evaluation.inference import over_rows
from dlzoo.tasks.forecast import examples_by_series
from dlzoo.tasks.reconstruct import Autoencode
from dlzoo.tasks.task import Figures, Scores

USUAL = 0.99  # share of the validation scores below the line that the picture draws


class Watch(Autoencode):
    spec: WindowSpec

    def anomaly_of_stored(self, stored: Tensor) -> Tensor:
        """The row's own squared error, and the mean of its window's rows.

        The first finds the very row of a spike, and the second a stretch of an odd shape.
        """
        x = self.spec.prepare(stored)
        errors = (self.model.reconstruct(x.flatten(1)).view_as(x) - x).square().sum(dim=2)
        own = (errors * self.spec.marks(stored)).sum(dim=1) + self.spec.surprise(stored)
        return own + errors.mean(dim=1)

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import series

        yield from super().figures(data, metrics)
        if not len(data.test):
            return
        assert data.test_times is not None
        scores, usual = (self._of(self.anomaly_of_stored, s.x) for s in (data.test, data.shown))
        values = self._of(lambda x: x[:, -1, : self.spec.numbers], data.test.x)
        line, stretches = float(np.quantile(usual, USUAL)), examples_by_series(data.test)
        yield (
            "anomalies",
            series.anomalies(values, scores, line, data.test_times, stretches, self.spec),
        )

    def _of(self, function: Any, x: Tensor) -> np.ndarray:
        return over_rows(function, x).cpu().numpy()
