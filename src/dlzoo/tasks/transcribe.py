"""A string of symbols for each image."""

import torch.nn.functional as F
from torch import Tensor

from dlzoo.data.builtin.strings import StringSpec
from dlzoo.data.specs.sequences import PADDING, present
from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.inference import over_rows
from dlzoo.ranking import Ranking
from dlzoo.tasks.task import Figures, Labelling, Scores, means


class Transcribe(Labelling):
    ranking = Ranking("error", rising=[])
    spec: StringSpec

    def loss(self, x: Tensor, y: Tensor, label_smoothing: float = 0) -> Tensor:
        if callable(own_loss := getattr(self.model, "loss", None)):
            return own_loss(self.model(x), y)
        logits, symbols = self.model(x).flatten(0, 1), y.flatten()
        return F.cross_entropy(
            logits, symbols, ignore_index=PADDING, label_smoothing=label_smoothing
        )

    def terms(self, x: Tensor, y: Tensor) -> Tensor:
        return present(y).sum()

    def measure(self, split: Split) -> Scores:
        """A string is right only if all of it is, its end included."""
        y = split.y
        assert y is not None
        logits = over_rows(lambda x: self.model(self.spec.prepare(x)), split.x)
        wrong = (logits.argmax(dim=2) != y) & present(y)
        nats = F.cross_entropy(logits.transpose(1, 2), y, ignore_index=PADDING, reduction="none")
        return means(error=wrong.any(dim=1), nll=nats.sum(dim=1))

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import sequences

        yield from super().figures(data, metrics)
        if hasattr(self.model, "attend"):
            yield "attention", sequences.attention(self.model, self.spec, data.shown)

    @property
    def abilities(self) -> list[str]:
        return ["predict", "predict_proba", *super().abilities[1:]]
