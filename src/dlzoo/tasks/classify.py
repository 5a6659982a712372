"""One class for each example."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.classes import Tally, auc_by_class
from dlzoo.evaluation.inference import over_rows
from dlzoo.ranking import OF_CLASS, Ranking
from dlzoo.tasks.task import Figures, Labelling, Scores, keyed, means_over, rivals

MOST_CLASSES_LISTED = 20  # in the metrics; of more, only the worst are
WORST_CLASSES_LISTED = 10
log = logging.getLogger(__name__)


class Classify(Labelling):
    ranking = Ranking("error", rising=["auc", "precision", "recall"])
    has_classes = True

    def __init__(self, model: Any, spec: Any) -> None:
        super().__init__(model, spec)
        self.has_probabilities = getattr(model, "probabilistic", True)  # a perceptron is not
        self.exported = "probabilities" if self.has_probabilities else "scores"
        # With a rare class, the plain error may be lowest for a model that never predicts it.
        self.stopping_key = "val/balanced_error" if spec.is_own else None

    def loss(self, x: Tensor, y: Tensor, label_smoothing: float = 0) -> Tensor:
        return self.loss_of(self.model(x), y, label_smoothing)

    def loss_of(self, logits: Tensor, y: Tensor, label_smoothing: float = 0) -> Tensor:
        if callable(own_loss := getattr(self.model, "loss", None)):
            return own_loss(logits, y)
        return F.cross_entropy(logits, y, label_smoothing=label_smoothing)

    def calibrate(self, held_out: Split) -> None:
        if hasattr(self.model, "calibrate"):
            self.model.eval().calibrate(self._logits(held_out), held_out.y)

    def measure(self, split: Split) -> Scores:
        return self._quick_scores(self._logits(split), split)

    def final_scores(self, split: Split, name: str) -> Scores:
        if not len(split):
            return {}
        assert split.y is not None
        self.model.eval()
        logits = self._logits(split)
        scores = self._overall_scores(logits, split)
        if name == "test":
            scores |= self._scores_by_class(Tally.of(logits, split.y))
        return keyed(f"{name}/", scores)

    def baselines(self, data: Data) -> Scores:
        if not len(data.test):
            return {}
        assert data.test.y is not None
        commonest = int(self._counts(data.train).argmax())
        scores = {"baseline/constant_error": (data.test.y != commonest).double().mean().item()}
        for start, model in rivals(data):
            rival = Classify(model, self.spec)
            scores |= keyed(start, rival._overall_scores(rival._logits(data.test), data.test))
        return scores

    def report(self, data: Data) -> Scores:
        scores = super().report(data)
        for label, count in enumerate(self._counts(data.train).tolist()):
            if f"test/{(key := self._key('count', label))}" in scores:
                scores[f"train/{key}"] = count
        return scores

    def tables(self, data: Data) -> Iterator[tuple[str, dict[str, Any]]]:
        if len(self.spec.labels) <= MOST_CLASSES_LISTED or data.test.y is None:
            return
        tally = Tally.of(self._logits(data.test), data.test.y)
        counts = {"training": self._counts(data.train), "test": tally.examples}
        shares = {"precision": tally.precision, "recall": tally.recall}
        log.info(f"The {WORST_CLASSES_LISTED} worst classes are listed. classes.csv has them all.")
        yield "classes", {"class": self.spec.labels} | counts | shares

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import decisions, thresholds

        yield from super().figures(data, metrics)
        spec, split = self.spec, data.shown.sample(20_000)
        assert split.y is not None
        logits, name = self._logits(split), "validation" if len(data.val) else "test"
        yield "confusion", decisions.confusion(logits, spec, split, name)
        yield from thresholds.curves(self._confidences(logits), split.y.cpu().numpy(), spec, name)
        if spec.is_image and (logits.argmax(dim=1) != split.y).any():
            yield "mistakes", decisions.worst_mistakes(logits, spec, split, name)
        if spec.shape == (2,) and not getattr(spec, "categories", None) and split.x.shape[1] == 2:
            yield "boundary", decisions.boundary(self.model, spec, split)

    @property
    def abilities(self) -> list[str]:
        predict, *others = super().abilities
        return [predict, "predict_proba", *others] if self.has_probabilities else [predict, *others]

    def columns(self, run: Any, examples: Any) -> dict[str, np.ndarray]:
        if not self.has_probabilities:
            return super().columns(run, examples)
        p, labels = run.predict_proba(examples), self.spec.labels
        by_class = {f"probability_{label}": p[:, n] for n, label in enumerate(labels)}
        return {"prediction": labels[p.argmax(axis=1)]} | by_class

    def export(self, x: Tensor) -> Tensor:
        return self.spec.probabilities(self.model(x)) if self.has_probabilities else self.model(x)

    def _logits(self, split: Split) -> Tensor:
        return over_rows(lambda x: self.model(self.spec.prepare(x)), split.x)

    def _confidences(self, logits: Tensor) -> np.ndarray:
        """What `predict_proba` gives. A model with no probabilities has its centred scores."""
        if self.has_probabilities:
            return self.spec.probabilities(logits).cpu().numpy()
        return (logits - logits.mean(dim=1, keepdim=True)).cpu().numpy()

    def _quick_scores(self, logits: Tensor, split: Split) -> Scores:
        assert split.y is not None
        each = {"error": logits.argmax(dim=1) != split.y}
        if self.has_probabilities:
            each["nll"] = F.cross_entropy(logits, split.y, reduction="none")
        balanced_error = Tally.of(logits, split.y).balanced_error
        return means_over(split, **each) | {"balanced_error": balanced_error}

    def _overall_scores(self, logits: Tensor, split: Split) -> Scores:
        assert split.y is not None
        scores = self._quick_scores(logits, split)
        if areas := auc_by_class(self._confidences(logits), split.y.cpu().numpy()):
            scores["auc"] = float(np.mean(list(areas.values())))
        return scores

    def _scores_by_class(self, tally: Tally) -> Scores:
        listed = np.arange(len(tally.examples))
        if len(listed) > MOST_CLASSES_LISTED:
            present = np.flatnonzero(tally.examples)
            listed = present[tally.recall[present].argsort(kind="stable")[:WORST_CLASSES_LISTED]]
        columns = {"count": tally.examples, "precision": tally.precision, "recall": tally.recall}
        return {
            self._key(metric, label): values[label].item()
            for label in listed.tolist()
            for metric, values in columns.items()
        }

    def _counts(self, split: Split) -> np.ndarray:
        assert split.y is not None
        return np.bincount(split.y.cpu().numpy(), minlength=len(self.spec.labels))

    def _key(self, metric: str, label: int) -> str:
        return f"{metric}{OF_CLASS}{self.spec.name_of(label)}"
