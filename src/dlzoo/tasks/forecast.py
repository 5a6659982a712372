"""The next values of a time series."""

import torch.nn.functional as F
from torch import Tensor

from dlzoo.data.specs.forecasting import SeriesSpec
from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.inference import over_rows
from dlzoo.ranking import Ranking
from dlzoo.tasks.task import Figures, Scores, Task, means


class Forecast(Task):
    ranking = Ranking("mae", rising=[])
    spec: SeriesSpec

    def loss(self, x: Tensor, y: Tensor, label_smoothing: float = 0) -> Tensor:
        """Absolute error, by which forecasts are judged. Rare jumps would rule squared error."""
        return F.l1_loss(self.model(x), y)

    def measure(self, split: Split) -> Scores:
        outputs = over_rows(lambda x: self.model(self.spec.prepare(x)), split.x)
        return means(mae=self.misses(outputs, split))

    def baselines(self, data: Data) -> Scores:
        last_value = data.test.x.new_zeros(1)  # which an output of 0 forecasts
        return {"baseline/mae": self.misses(last_value, data.test).mean().item()}

    def misses(self, outputs: Tensor, split: Split) -> Tensor:
        """(examples, horizon) absolute errors, in the file's own units."""
        assert split.y is not None
        units = over_rows(lambda x: self.spec.units_of(x)[..., 0], split.x).double()
        return (outputs - split.y).abs() * (units * self.spec.spreads[0])

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import sequences

        yield "forecast", sequences.forecast(self.model, self.spec, data, metrics)
