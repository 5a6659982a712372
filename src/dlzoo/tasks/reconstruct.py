"""Each example from its own code."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split, rarer
from dlzoo.evaluation.baselines import PCA, lsa
from dlzoo.evaluation.classes import auc
from dlzoo.evaluation.inference import over_rows
from dlzoo.evaluation.retrieval import RETRIEVED, WIDE_LSA, precision
from dlzoo.ranking import Ranking
from dlzoo.rules import Backprop, CentredBackprop, Rule
from dlzoo.tasks.task import Figures, Scores, Task

Function = Callable[[Tensor], Tensor]
FILLING_STEPS = 10


class Reconstruct(Task):
    ranking = Ranking("squared_error", rising=["auc"])
    exported = "code"
    needs_targets = False

    def loss(self, x: Tensor, y: Any, label_smoothing: float = 0) -> Tensor:
        return self.model.visible.loss(self.model(x), x.flatten(1))

    def measure(self, split: Split) -> Scores:
        return {"squared_error": squared_error(self.reconstruct, self.spec, split)}

    def final_scores(self, split: Split, name: str) -> Scores:
        scores = super().final_scores(split, name)
        return scores | self._auc(split) if name == "test" else scores

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import reconstructions

        yield from super().figures(data, metrics)
        if self.spec.is_image:
            yield "reconstructions", reconstructions.rows(self._shown(data), self.spec, data.shown)

    @property
    def abilities(self) -> list[str]:
        own = ["encode", "decode", "reconstruct", "anomaly"]
        return [*own, "fill"] if self.spec.can_be_filled else own

    def decode(self, code: Tensor) -> Tensor:
        return self.model.decode(code)

    def reconstruct(self, x: Tensor) -> Tensor:
        return self.model.reconstruct(x)

    def fill(self, x: Tensor) -> Tensor:
        """Each NaN of these flat rows becomes its own reconstruction, again and again."""
        gaps = x.isnan()
        x = x.where(~gaps, 0)
        for _ in range(FILLING_STEPS):
            x = x.where(~gaps, self.reconstruct(x))
        return x

    def anomaly(self, x: Tensor) -> Tensor:
        return _squared_errors(self.reconstruct, x)

    def anomaly_of_stored(self, stored: Tensor) -> Tensor:
        """With what is odd in these examples but hidden from the model, such as a new category."""
        return self.anomaly(self.spec.prepare(stored)) + self.spec.surprise(stored)

    def columns(self, run: Any, examples: Any) -> dict[str, np.ndarray]:
        scores = run.anomaly(examples)
        if run.usual_scores is None:
            return {"anomaly": scores}
        return {"anomaly": scores, "percentile": run.percentile(scores)}

    def export(self, x: Tensor) -> Tensor:
        return self.model.encode(x)

    def _auc(self, test: Split) -> Scores:
        """How well the anomaly scores pick out the rarer of two classes."""
        if len(self.spec.classes or ()) != 2 or test.y is None or len(test.y.unique()) < 2:
            return {}
        rare = rarer(test.y) if self.spec.rare_class is None else self.spec.rare_class
        scores = over_rows(self.anomaly_of_stored, test.x).cpu()
        if not scores.isfinite().all():
            return {}
        return {"test/auc": auc(scores.numpy(), test.y.cpu().numpy() == rare)}

    def _shown(self, data: Data) -> dict[str, Function]:
        return {"model": self.reconstruct}


class Autoencode(Reconstruct):
    """A stack, which is compared with PCA of as many components as its code has units."""

    ranking = Ranking("squared_error", rising=["auc", *(f"precision_at_{n}" for n in RETRIEVED)])
    has_codes = True
    _fitted_pca: PCA | None = None

    def backprop_rule(self, settings: Any) -> Callable[..., Rule]:
        super().backprop_rule(settings)
        return CentredBackprop if hasattr(self.model, "affine_maps") else Backprop

    def baselines(self, data: Data) -> Scores:
        error = squared_error(self._pca(data).reconstruct, self.spec, data.test)
        return {"baseline/squared_error": error}

    def report(self, data: Data) -> Scores:
        scores, encode = super().report(data), self.model.encode
        if self.spec.vocabulary:
            scores |= self._retrieval("test/", encode, data.test)
            scores |= self._retrieval("baseline/", lsa(data, self.model.code_size), data.test)
            scores |= self._retrieval(f"baseline/lsa{WIDE_LSA}_", lsa(data, WIDE_LSA), data.test)
            scores |= self._retrieval("val/", encode, data.val)
        return scores

    def figures(self, data: Data, metrics: Scores) -> Figures:
        from dlzoo.figures import codes

        yield from super().figures(data, metrics)
        encoders = {"Autoencoder": self.model.encode, "PCA": self._pca(data).encode}
        yield "codes", codes.maps(encoders, self.spec, data.shown)
        if "test/precision_at_1" in metrics:
            yield "retrieval", codes.retrieval(metrics, self.model.code_size)

    def pretraining_figures(self, data: Data, name: str) -> Figures:
        from dlzoo.figures import reconstructions, weights

        if not self.spec.is_image:
            return
        if len(self.model.layers) == 1:
            yield from weights.first_layer(self.model, self.spec)
        methods = {name: self.model.eval().reconstruct}
        yield "reconstructions", reconstructions.rows(methods, self.spec, data.shown)

    def _shown(self, data: Data) -> dict[str, Function]:
        return {"autoencoder": self.model.reconstruct, "PCA": self._pca(data).reconstruct}

    def _pca(self, data: Data) -> PCA:
        self._fitted_pca = self._fitted_pca or PCA(data, self.model.code_size)
        return self._fitted_pca

    def _retrieval(self, prefix: str, encode: Function, split: Split) -> Scores:
        if len(split) < 2 or split.y is None:
            return {}
        codes = over_rows(lambda x: encode(self.spec.prepare(x)), split.x)
        return {f"{prefix}precision_at_{n}": p for n, p in precision(codes, split.y).items()}


def squared_error(reconstruct: Function, spec: Spec, split: Split) -> float:
    """Summed over each prepared example's values, then averaged over the examples."""
    each = over_rows(lambda x: _squared_errors(reconstruct, spec.prepare(x)), split.x)
    return each.double().mean().item()


def _squared_errors(reconstruct: Function, x: Tensor) -> Tensor:
    x = x.flatten(1)
    return (reconstruct(x) - x).square().masked_fill_(x.isnan(), 0).sum(dim=1)
