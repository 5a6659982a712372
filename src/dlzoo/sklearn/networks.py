"""Deep belief nets and the deep autoencoder, with the defaults of `dataset=arrays`."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import torch
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data
from torch import Tensor

from dlzoo.data.user.arrays import as_data
from dlzoo.data.user.splitting import Splitting
from dlzoo.data.user.targets import Task, have_labels
from dlzoo.evaluation.inference import over_rows
from dlzoo.runs.building import build_training
from dlzoo.runtime.device import in_float32
from dlzoo.sklearn.shared import Printer, configured, seed_of
from dlzoo.training.auto_sizes import adapted

Auto = Literal["auto"]
FEWEST_TO_VALIDATE = 40  # examples; with fewer, all are trained on
FEWEST_IN_FLOAT32 = 500  # rows of float32 input, for which a copy of the model in that type pays
PARAMETERS = {
    "model.hidden": "hidden_layer_sizes",
    "trainer.pretrain.epochs": "pretrain_epochs",
    "trainer.finetune.epochs": "epochs",
    "trainer.finetune.batch_size": "batch_size",
    "trainer.finetune.lr": "learning_rate",
    "dataset.val_size": "validation_fraction",
    "device": "device",
}
CHECKS = {"dtype": (np.float64, np.float32), "ensure_all_finite": "allow-nan"}


class _Stack(BaseEstimator):
    """Pretrained as RBMs, then fine-tuned. Inputs are standardised, and may have NaN.

    Args:
        hidden_layer_sizes, pretrain_epochs, epochs, batch_size, learning_rate: `auto` suits them
            to the data. The last three are those of fine-tuning.
        validation_fraction: held out to choose the epoch that is kept; 0 keeps the last.
        device: for training. The fitted estimator runs on the CPU.

    Attributes:
        model_, spec_, history_: as a run's `model`, `spec` and `history`.
    """

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | Auto = "auto",
        *,
        pretrain_epochs: int | Auto = "auto",
        epochs: int | Auto = "auto",
        batch_size: int | Auto = "auto",
        learning_rate: float | Auto = "auto",
        validation_fraction: float = 0.15,
        device: str = "auto",
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.hidden_layer_sizes, self.pretrain_epochs = hidden_layer_sizes, pretrain_epochs
        self.epochs, self.batch_size, self.learning_rate = epochs, batch_size, learning_rate
        self.validation_fraction, self.device = validation_fraction, device
        self.verbose, self.random_state = verbose, random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @in_float32()
    def _fit(
        self,
        model: str,
        X: np.ndarray,
        y: np.ndarray | None,
        task: Task,
        weights: np.ndarray | None = None,
        known: np.ndarray | None = None,
    ) -> None:
        seed = seed_of(self.random_state)
        labelled = len(X) if known is None else known.sum()
        held = self.validation_fraction if labelled >= FEWEST_TO_VALIDATE else 0
        given = {key: getattr(self, name) for key, name in PARAMETERS.items()}
        changes = {key: value for key, value in given.items() if str(value) != "auto"}
        changes |= {} if held else {"trainer.finetune.patience": None}
        config = configured(model, changes | {"seed": seed}, PARAMETERS)
        alike = weights is None or weights.min() == weights.max()
        splitting = Splitting(held, 0, seed, "together", use_unlabelled=True)
        data = as_data(X, y, task, splitting, known, None if alike else weights)
        training = build_training(adapted(config, data), data)
        training.run(Printer(self))
        # In float64, so that an answer does not depend on which rows it is computed with.
        self.model_: Any = training.model.to("cpu", torch.float64)
        self.spec_, self.history_ = training.data.spec, training.history

    def _apply(self, function: Callable[[Any, Tensor], Tensor], X: Any) -> Tensor:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **CHECKS)
        spec, model, dtype = self.spec_, self.model_, torch.float64
        if X.dtype == np.float32 and len(X) >= FEWEST_IN_FLOAT32:
            model, dtype = copy.deepcopy(model).float(), torch.float32
        return over_rows(lambda x: function(model, spec.prepare(x, dtype)), spec.store(X)).double()


def _those_that_count(
    X: np.ndarray, y: np.ndarray, sample_weight: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The examples that have a weight above 0, and their weights."""
    weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
    if not (kept := weights > 0).any():
        raise ValueError("Every example has a sample_weight of zero. Give some a positive one.")
    return (X, y, weights) if kept.all() else (X[kept], y[kept], weights[kept])


class DBNClassifier(ClassifierMixin, _Stack):
    __doc__ = f"A deep belief net that classifies.\n\n    {_Stack.__doc__}"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "DBNClassifier":
        """An example is drawn for training in proportion to its `sample_weight`.

        One whose label is -1 is unlabelled, and is learnt from as such.
        """
        X, y = validate_data(self, X, y, **CHECKS)
        check_classification_targets(y)
        X, y, weights = _those_that_count(X, y, sample_weight)
        if not (known := have_labels(y, "classification")).any():
            raise ValueError("Every label is -1, which means none. Give some examples a class.")
        self.classes_ = np.unique(y[known])
        self._fit("dbn", X, self.classes_.searchsorted(y), "classification", weights, known)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._apply(lambda model, x: model(x).softmax(dim=1), X).numpy()

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class DBNRegressor(RegressorMixin, _Stack):
    __doc__ = f"A deep belief net that predicts one value or several.\n\n    {_Stack.__doc__}"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "DBNRegressor":
        """An example is drawn for training in proportion to its `sample_weight`."""
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True, **CHECKS)
        self._target_shape = y.shape[1:]
        X, y, weights = _those_that_count(X, y, sample_weight)
        self._fit("dbn", X, y, "regression", weights)
        return self

    def predict(self, X: Any) -> np.ndarray:
        values = self._apply(lambda model, x: self.spec_.in_own_units(model(x).double()), X)
        return values.numpy().reshape(-1, *self._target_shape)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class DeepAutoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Stack):
    __doc__ = f"The 2006 autoencoder, whose last layer size is its code's.\n\n    {_Stack.__doc__}"

    def fit(self, X: Any, y: Any = None) -> "DeepAutoencoder":
        self._fit("autoencoder", validate_data(self, X, **CHECKS), None, "auto")
        self._n_features_out = self.model_.code_size
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self._apply(lambda model, x: model.encode(x), X).numpy()

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The examples that codes stand for, in their own units."""
        check_is_fitted(self)
        codes = torch.tensor(check_array(X, dtype=np.float64))
        if codes.shape[1] != self._n_features_out:
            raise ValueError(f"Codes have {self._n_features_out} values, not {codes.shape[1]}.")
        return self.spec_.as_returned(over_rows(self.model_.decode, codes))
