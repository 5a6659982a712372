"""All that is measured of a finished model."""

from collections.abc import Callable
from functools import cached_property

from torch import Tensor, nn

from dlzoo.data.specs.forecasting import SeriesSpec
from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.baselines import PCA, linear_model, lsa
from dlzoo.evaluation.health import pseudo_likelihood
from dlzoo.evaluation.inference import over_rows
from dlzoo.evaluation.metrics import forecast_misses, score, squared_error
from dlzoo.evaluation.retrieval import precision
from dlzoo.models.layer import Reconstructor
from dlzoo.models.rbm import RBM
from dlzoo.models.stack import Stack
from dlzoo.models.units import Binary
from dlzoo.runtime.random import bernoulli, seeded

WIDE_LSA = 50  # the paper's second comparison


class Report:
    def __init__(self, model: nn.Module, data: Data) -> None:
        self.model, self.data = model.eval(), data

    @cached_property
    def pca(self) -> PCA | None:
        """For an autoencoder, PCA with as many components as its code has units."""
        return PCA(self.data, self.model.code_size) if isinstance(self.model, Stack) else None

    @cached_property
    def metrics(self) -> dict[str, float]:
        model, data, spec = self.model, self.data, self.data.spec
        metrics = score(model, spec, data.test, "test")
        if self.pca is not None:
            metrics["baseline/squared_error"] = squared_error(self.pca.reconstruct, spec, data.test)
        if isinstance(spec, SeriesSpec):  # an output of 0 forecasts the last value
            misses = forecast_misses(data.test.x.new_zeros(1), spec, data.test)
            metrics["baseline/mae"] = misses.mean().item()
        elif spec.is_own and not (spec.stepwise or isinstance(model, Reconstructor)):
            metrics |= score(linear_model(data), spec, data.test, "baseline")
        metrics |= score(model, spec, data.val, "val")
        if isinstance(model, RBM) and isinstance(model.visible, Binary) and len(data.val):
            metrics["val/pseudo_likelihood_nats"] = self._pseudo_likelihood(model)
        if isinstance(model, Stack) and spec.vocabulary:
            metrics |= self._retrieval("test/", model.encode, data.test)
            metrics |= self._retrieval("baseline/", lsa(data, model.code_size), data.test)
            metrics |= self._retrieval(f"baseline/lsa{WIDE_LSA}_", lsa(data, WIDE_LSA), data.test)
            metrics |= self._retrieval("val/", model.encode, data.val)
        return metrics | {"parameters": sum(p.numel() for p in model.parameters())}

    def _pseudo_likelihood(self, rbm: RBM) -> float:
        """What RBMs are compared by: squared error would reward chains that don't move."""

        def each(stored: Tensor) -> Tensor:
            return pseudo_likelihood(rbm, bernoulli(self.data.spec.prepare(stored).flatten(1)))

        with seeded("pseudo-likelihood", device=rbm.weight.device):
            return over_rows(each, self.data.val.sample(5000).x).mean().item()

    def _retrieval(
        self, prefix: str, encode: Callable[[Tensor], Tensor], split: Split
    ) -> dict[str, float]:
        if len(split) < 2 or split.y is None:
            return {}
        codes = over_rows(lambda x: encode(self.data.spec.prepare(x)), split.x)
        return {f"{prefix}precision_at_{n}": p for n, p in precision(codes, split.y).items()}
