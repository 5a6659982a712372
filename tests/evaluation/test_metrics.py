import numpy as np
import pytest
import torch
from sklearn import decomposition, metrics

from dlzoo.data import digits, wave
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.evaluation.baselines import PCA, lsa
from dlzoo.evaluation.retrieval import precision
from dlzoo.models import MLP
from dlzoo.tasks import task_for


@torch.no_grad()
def test_a_classifiers_scores_are_scikit_learns_over_uneven_blocks():
    data, model = digits(0), MLP(64, 10, [8], dropout=0.5)
    scores = task_for(model, data.spec).score(data.train, "train")
    p = model(data.train.x / 16).double().softmax(1)
    assert scores["train/error"] == pytest.approx(metrics.zero_one_loss(data.train.y, p.argmax(1)))
    assert scores["train/nll"] == pytest.approx(metrics.log_loss(data.train.y, p))


@torch.no_grad()
def test_a_regressors_scores_are_scikit_learns():
    data, model = wave(10, 700, 0.1, 0, 0), MLP(1, 1, [8])
    y, outputs = data.test.y, model(data.test.x)
    assert task_for(model, data.spec).score(data.test, "test") == pytest.approx(
        {
            "test/squared_error": metrics.mean_squared_error(y, outputs),
            "test/mae": metrics.mean_absolute_error(y, outputs),
        }
    )


def test_pca_is_scikit_learns_fitted_on_the_training_split():
    data = digits(0.2)
    train, test = data.train.x.flatten(1) / 16, data.test.x.flatten(1) / 16
    oracle = decomposition.PCA(5, svd_solver="full").fit(train.double().numpy())
    expected = oracle.inverse_transform(oracle.transform(test.numpy()))
    np.testing.assert_allclose(PCA(data, 5).reconstruct(test), expected, atol=1e-4)


def test_lsa_is_the_svd_of_log_counts():
    counts = Split(torch.poisson(torch.rand(40, 12) * 3))
    spec = Spec((12,), "softmax")
    codes = lsa(Data(spec, counts, counts, counts), 3)(spec.prepare(counts.x))
    u, s, _ = torch.linalg.svd((1 + counts.x).log2(), full_matrices=False)
    torch.testing.assert_close(codes.abs(), (u * s)[:, :3].abs(), rtol=0, atol=1e-3)


def test_retrieval_ranks_the_other_documents_by_cosine():
    codes, labels = torch.randn(600, 3).double(), torch.randint(4, (600,))
    ranks = metrics.pairwise.cosine_distances(codes).argsort(axis=1)[:, 1:]
    hits = (labels[ranks] == labels[:, None]).numpy()
    expected = {2**k - 1: hits[:, : 2**k - 1].mean() for k in range(1, 10)}
    assert precision(codes, labels) == pytest.approx(expected)
