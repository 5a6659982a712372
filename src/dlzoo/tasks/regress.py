"""One or more real numbers for each example."""

import torch.nn.functional as F
from torch import Tensor

from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.inference import over_rows
from dlzoo.ranking import Ranking
from dlzoo.tasks.task import Figures, Scores, Task, keyed, means, means_over, rivals


class Regress(Task):
    ranking = Ranking("squared_error", rising=[])
    exported = "values"

    def loss(self, x: Tensor, y: Tensor, label_smoothing: float = 0) -> Tensor:
        own_loss = getattr(self.model, "loss", None)
        return (own_loss if callable(own_loss) else F.mse_loss)(self.model(x), y)

    def measure(self, split: Split) -> Scores:
        assert split.y is not None
        spec = self.spec
        outputs = over_rows(lambda x: self.model(spec.prepare(x)), split.x)
        miss = spec.in_own_units(outputs.double()) - spec.in_own_units(split.y.double())
        scores = means_over(split, squared_error=miss.square().sum(dim=1)) | means(mae=miss.abs())
        if tolerance := getattr(spec, "tolerance", None):
            scores |= means(error=miss.abs().amax(dim=1) >= tolerance)
        return scores

    def baselines(self, data: Data) -> Scores:
        scores: Scores = {}
        for start, model in rivals(data):
            scores |= keyed(start, Regress(model, self.spec).measure(data.test))
        return scores

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import decisions

        yield from super().figures(data, metrics)
        spec, split = self.spec, data.shown.sample(20_000)
        if spec.is_own and spec.values == 1:
            yield "predictions", decisions.predicted_against_true(self.model, spec, split)
        elif spec.inputs == spec.values == 1:
            yield "fit", decisions.fitted_curve(self.model, spec, split)

    def export(self, x: Tensor) -> Tensor:
        return self.spec.in_own_units(self.model(x))
