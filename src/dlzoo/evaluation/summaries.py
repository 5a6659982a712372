"""A linear baseline for sequences of any lengths, on a summary of each."""

from dataclasses import replace
from typing import Any

from torch import Tensor, nn

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.baselines import linear_model
from dlzoo.evaluation.inference import over_rows


class OnSummaries(nn.Module):
    def __init__(self, data: Data) -> None:
        super().__init__()
        spec: Any = data.spec
        x = over_rows(lambda stored: spec.summary(spec.prepare(stored)), data.train.x)
        flat = Spec(x.shape[1:], "gaussian", classes=spec.classes, values=spec.values)
        self.summary = spec.summary
        self.linear = linear_model(replace(data, spec=flat, train=Split(x, data.train.y)))

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(self.summary(x))
