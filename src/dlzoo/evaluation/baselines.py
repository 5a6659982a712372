"""The linear methods that a network has to beat."""

import warnings
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from dlzoo.data.splits import Data
from dlzoo.evaluation.inference import over_rows
from dlzoo.kernels.products import affine

LINEAR_VALUES = 20_000_000  # of the training split, at most
NEVER = -30.0  # the score of a class that those did not hold


class PCA:
    """The training inputs' principal components: as many as asked for, or as there are."""

    def __init__(self, data: Data, components: int) -> None:
        # The covariance is summed a block at a time, so the data is never held as floats.
        x, prepare = data.inputs.x, data.spec.prepare
        starts = range(0, len(x), 2000)
        sums = [prepare(x[start : start + 2000]).flatten(1).sum(dim=0) for start in starts]
        self.mean = torch.stack(sums).sum(dim=0) / len(x)
        scatter = self.mean.new_zeros(len(self.mean), len(self.mean), dtype=torch.float64)
        with torch.no_grad():
            for start in starts:
                centred = prepare(x[start : start + 2000]).flatten(1) - self.mean
                scatter += affine(centred.t(), centred)
        self.axes = torch.linalg.eigh(scatter).eigenvectors.flip(1)[:, :components].float()

    def encode(self, x: Tensor) -> Tensor:
        return (x.flatten(1) - self.mean) @ self.axes

    def reconstruct(self, x: Tensor) -> Tensor:
        return self.encode(x) @ self.axes.t() + self.mean


def lsa(data: Data, dimensions: int) -> Callable[[Tensor], Tensor]:
    """Latent semantic analysis: the leading singular axes of the prepared log(1 + count)."""
    from scipy.sparse import csr_array
    from sklearn.decomposition import TruncatedSVD

    logs = csr_array(over_rows(data.spec.prepare, data.train.x).cpu().numpy())
    svd = TruncatedSVD(min(dimensions, min(logs.shape) - 1), algorithm="arpack", random_state=0)
    axes = torch.tensor(svd.fit(logs).components_.T.copy(), device=data.train.x.device).float()
    return lambda x: x @ axes


def training_arrays(data: Data, most_rows: int = LINEAR_VALUES) -> tuple[np.ndarray, np.ndarray]:
    """The prepared inputs and the targets, or the first of them if there are very many."""
    spec = data.spec
    train = data.train[: min(max(LINEAR_VALUES // spec.inputs, 1000), most_rows)]
    assert train.y is not None
    x = over_rows(lambda x: spec.prepare(x).flatten(1), train.x)
    return x.cpu().numpy(), train.y.cpu().numpy()


def linear_model(data: Data) -> nn.Module:
    """scikit-learn's logistic or ridge regression, at its default penalty, on the same inputs."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, Ridge

    spec, (x, y) = data.spec, training_arrays(data)
    assert spec.outputs
    weight, bias = np.zeros((spec.outputs, spec.inputs)), np.full(spec.outputs, NEVER)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        fitted = (LogisticRegression(max_iter=200) if spec.classes else Ridge()).fit(x, y)
    rows = fitted.classes_ if spec.classes else np.arange(spec.outputs)
    if (
        spec.classes and len(rows) == 2
    ):  # one row of weights, for the second class against the first
        bias[rows[0]], rows = 0, rows[1:]
    weight[rows], bias[rows] = fitted.coef_, fitted.intercept_
    layer = nn.Linear(spec.inputs, spec.outputs, device="meta")
    weights = {"weight": torch.tensor(weight).float(), "bias": torch.tensor(bias).float()}
    layer.load_state_dict(weights, assign=True)
    return nn.Sequential(nn.Flatten(), layer).to(data.train.x.device)
