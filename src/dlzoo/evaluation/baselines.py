"""The linear methods that the 2006 paper sets against its autoencoders."""

from collections.abc import Callable

import torch
from torch import Tensor

from dlzoo.data.splits import Data
from dlzoo.evaluation.inference import over_rows
from dlzoo.runtime.products import affine


class PCA:
    """The training inputs' principal components: as many as asked for, or as there are."""

    def __init__(self, data: Data, components: int) -> None:
        # The covariance is summed a block at a time, so the data is never held as floats.
        x, prepare = data.train.x, data.spec.prepare
        blocks = x.split(2000)
        self.mean = torch.stack([prepare(b).flatten(1).sum(dim=0) for b in blocks]).sum(0) / len(x)
        scatter = self.mean.new_zeros(len(self.mean), len(self.mean), dtype=torch.float64)
        with torch.no_grad():
            for block in blocks:
                centred = prepare(block).flatten(1) - self.mean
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
    axes = data.train.x.new_tensor(svd.fit(logs).components_.T.copy())
    return lambda x: x @ axes
