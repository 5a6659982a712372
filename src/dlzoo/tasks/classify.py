"""One class for each example."""

from typing import Any

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.baselines import linear_model
from dlzoo.evaluation.inference import over_rows
from dlzoo.ranking import Ranking
from dlzoo.tasks.task import Figures, Labelling, Scores, means


class Classify(Labelling):
    ranking = Ranking("error", rising=[])

    def __init__(self, model: Any, spec: Any) -> None:
        super().__init__(model, spec)
        self.probabilistic = getattr(model, "probabilistic", True)  # a perceptron is not
        self.exported = "probabilities" if self.probabilistic else "scores"

    def loss(self, x: Tensor, y: Tensor, label_smoothing: float = 0) -> Tensor:
        logits = self.model(x)
        if callable(own_loss := getattr(self.model, "loss", None)):
            return own_loss(logits, y)
        return F.cross_entropy(logits, y, label_smoothing=label_smoothing)

    def calibrate(self, held_out: Split) -> None:
        if hasattr(self.model, "calibrate"):
            self.model.eval().calibrate(self._logits(held_out), held_out.y)

    def measure(self, split: Split) -> Scores:
        assert split.y is not None
        logits = self._logits(split)
        scores = means(error=logits.argmax(dim=1) != split.y)
        if self.probabilistic:
            scores |= means(nll=F.cross_entropy(logits, split.y, reduction="none"))
        return scores

    def baselines(self, data: Data) -> Scores:
        if not self.spec.is_own:
            return {}
        return Classify(linear_model(data), self.spec).score(data.test, "baseline")

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import decisions

        yield from super().figures(data, metrics)
        spec, split = self.spec, data.shown.sample(20_000)
        logits, name = self._logits(split), "validation" if len(data.val) else "test"
        yield "confusion", decisions.confusion(logits, spec, split, name)
        if spec.is_image and self.measure(split)["error"]:
            yield "mistakes", decisions.worst_mistakes(logits, spec, split, name)
        if spec.shape == (2,) and not getattr(spec, "categories", None) and split.x.shape[1] == 2:
            yield "boundary", decisions.boundary(self.model, spec, split)

    @property
    def abilities(self) -> list[str]:
        predict, *others = super().abilities
        return [predict, "predict_proba", *others] if self.probabilistic else [predict, *others]

    def columns(self, run: Any, examples: Any) -> dict[str, np.ndarray]:
        if not self.probabilistic:
            return super().columns(run, examples)
        p, labels = run.predict_proba(examples), self.spec.labels
        by_class = {f"probability_{label}": p[:, n] for n, label in enumerate(labels)}
        return {"prediction": labels[p.argmax(axis=1)]} | by_class

    def export(self, x: Tensor) -> Tensor:
        return self.spec.probabilities(self.model(x)) if self.probabilistic else self.model(x)

    def _logits(self, split: Split) -> Tensor:
        return over_rows(lambda x: self.model(self.spec.prepare(x)), split.x)
