"""scikit-learn's BernoulliRBM, trained by dlzoo."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor
from torch.nn import Parameter

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.data.stored_rows import StoredRows, as_tensor
from dlzoo.evaluation.health import pseudo_likelihood
from dlzoo.evaluation.inference import over_rows
from dlzoo.kernels.draws import bernoulli
from dlzoo.models.rbm import RBM
from dlzoo.rules.contrastive import ContrastiveDivergence
from dlzoo.runs.building import build_training
from dlzoo.runtime.device import in_float32
from dlzoo.runtime.random import CPU, keeping_random_state, seeded
from dlzoo.samplers.gibbs import gibbs_step
from dlzoo.sklearn.shared import Printer, configured, seed_of
from dlzoo.training.auto_sizes import adapted
from dlzoo.training.loop import Training

FLOATS = (np.float64, np.float32)
PARAMETERS = {
    "model.hidden": "n_components",
    "trainer.lr": "learning_rate",
    "trainer.batch_size": "batch_size",
    "trainer.epochs": "n_iter",
    "device": "device",
}
AS_SCIKIT_LEARN = {
    "trainer.persistent": True,
    "trainer.momentum": 0,
    "trainer.initial_momentum_epochs": 0,
    "trainer.weight_decay": 0,
    "trainer.optimizer": {"_target_": "torch.optim.SGD"},
    "trainer.gibbs_steps": 1,
    "trainer.centred": False,
    "trainer.patience": None,
    "trainer.tracking": 0,
    "trainer.jumps": False,
    "model.init_std": 0.01,
    "model.init_gain": 0,
}


class BernoulliRBM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A binary RBM trained by persistent contrastive divergence, for values from 0 to 1.

    It has the parameters, attributes and methods of `sklearn.neural_network.BernoulliRBM`. Unlike
    that, `fit` shuffles the examples, and lowers the rate to 0 over the last fifth of its updates.
    It trains on `device`, and answers on the CPU.
    """

    def __init__(
        self,
        n_components: int = 256,
        *,
        learning_rate: float = 0.1,
        batch_size: int = 10,
        n_iter: int = 10,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        device: str = "auto",
    ) -> None:
        self.n_components, self.learning_rate = n_components, learning_rate
        self.batch_size, self.n_iter = batch_size, n_iter
        self.verbose, self.random_state, self.device = verbose, random_state, device

    @in_float32()
    def fit(self, X: Any, y: Any = None) -> "BernoulliRBM":
        X = validate_data(self, X, accept_sparse="csr", dtype=FLOATS)
        self.__dict__.pop("random_state_", None)  # each fit starts its stream afresh
        training = self._training(X, {"trainer.schedule": "trapezoid"})
        training.run(Printer(self))
        return self._keep(training, X.dtype)

    @in_float32()
    def partial_fit(self, X: Any, y: Any = None) -> "BernoulliRBM":
        """One update, with all of X as its batch."""
        first = not hasattr(self, "components_")
        self._updates = getattr(self, "_updates", 0)
        X = validate_data(self, X, accept_sparse="csr", dtype=FLOATS, reset=first)
        training = self._training(
            X,
            {"trainer.schedule": "constant", "trainer.batch_size": X.shape[0], "trainer.epochs": 1},
        )
        if not first:
            training.model.load_state_dict(self._rbm().state_dict())
        device = training.data.train.x.device
        with seeded(self._seed(), device=device), torch.no_grad():
            [stage], [optimization] = training.stages, training.remaining
            assert isinstance(stage.rule, ContrastiveDivergence)
            stage.rule.start_epoch(x := training.data.train.x[:], None)
            if hasattr(self, "h_samples_"):  # as many chains as examples, each going on
                h = np.resize(self.h_samples_, (X.shape[0], self.n_components))
                rbm = self._rbm()
                v = rbm.visible.sample(rbm.visible_drive(torch.tensor(h, dtype=rbm.weight.dtype)))
                stage.rule.negative_phase.sampler.init(v.to(device, stage.dtype))
            stage.rule.start_span(range(self._updates, self._updates + 1), x, None)
            optimization.update(x.to(stage.dtype), None, step=0)
        self._updates += 1
        return self._keep(training, X.dtype)

    def transform(self, X: Any) -> np.ndarray:
        """(examples, components) probabilities that the hidden units are on."""
        return self._apply(RBM.encode, X)

    def gibbs(self, v: Any) -> np.ndarray:
        """The visible states after one Gibbs step."""

        def step(rbm: RBM, v: Tensor) -> Tensor:
            return gibbs_step(rbm, rbm.hidden_drive(v)).v > 0

        check_is_fitted(self)
        with seeded(self._seed()):
            return self._apply(step, np.atleast_2d(v) if np.ndim(v) == 1 else v).reshape(
                np.shape(v)
            )

    def score_samples(self, X: Any) -> np.ndarray:
        """Each example's pseudo-likelihood in nats, estimated from a few features at random."""
        with seeded(seed_of(self.random_state)):
            return self._apply(pseudo_likelihood, X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _seed(self) -> int:
        if "random_state_" not in vars(self):
            self.random_state_ = np.random.RandomState(seed_of(self.random_state))
        return self.random_state_.randint(2**31)

    def _training(self, X: Any, trainer: dict[str, Any]) -> Training:
        changes = {key: getattr(self, name) for key, name in PARAMETERS.items()}
        config = configured(
            "rbm", AS_SCIKIT_LEARN | changes | trainer | {"seed": self._seed()}, PARAMETERS
        )
        nothing = Split((x := _rows(X))[:0])
        data = Data(Spec(X.shape[1:], "binary"), Split(x), nothing, nothing)
        return build_training(adapted(config, data), data, scored=bool(self.verbose))

    def _keep(self, training: Training, dtype: np.dtype) -> "BernoulliRBM":
        weight, a, b = (p.detach().cpu().numpy().astype(dtype) for p in training.model.parameters())
        self.components_, self.intercept_visible_, self.intercept_hidden_ = weight.T, a, b
        self.h_samples_ = np.zeros((self.batch_size, self.n_components), dtype)
        for stage in training.stages:
            with seeded(self._seed()):
                h = bernoulli(stage.rule.state_dict()["hidden_drive"].cpu().float().sigmoid())
            self.h_samples_ = np.resize(h.numpy().astype(dtype), self.h_samples_.shape)
        return self

    def _rbm(self, dtype: Any = None) -> RBM:
        """Over the attributes' own memory, since callers may set those."""
        with keeping_random_state(CPU):
            rbm = RBM(1, 1)
        rbm.weight, rbm.visible_bias, rbm.hidden_bias = (
            Parameter(torch.from_numpy(np.require(a, dtype or self.components_.dtype, "W")), False)
            for a in (self.components_.T, self.intercept_visible_, self.intercept_hidden_)
        )
        return rbm

    def _apply(self, function: Callable[[RBM, Tensor], Tensor], X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=FLOATS, reset=False)
        return over_rows(partial(function, self._rbm(X.dtype)), _rows(X)).numpy()


def _rows(X: Any) -> Any:
    return as_tensor(X) if isinstance(X, np.ndarray) else StoredRows(X, np.arange(X.shape[0]))
