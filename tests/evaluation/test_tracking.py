"""The likelihood during training, and the judgement of samples."""

import io
import logging

import numpy as np
import pytest
import torch
from helpers import Saver, assert_same_weights, training_of

from dlzoo.evaluation import tracking
from dlzoo.evaluation.likelihood import Annealing
from dlzoo.evaluation.partition import exact_log_z
from dlzoo.evaluation.samples import Statistics, drift, nearest
from dlzoo.models import RBM
from dlzoo.tasks import judging
from dlzoo.training.loop import Observer

SHARES = [0.6, 0.3, 0.1]
CENTRES = np.random.default_rng(0).random((3, 40)) < 0.5


@pytest.fixture(autouse=True)
def clusters(monkeypatch):
    """Far apart, so that Gibbs steps never pass between them. Log Z is never listed."""
    rng = np.random.default_rng(0)
    rows = CENTRES[rng.choice(3, 1500, p=SHARES)] ^ (rng.random((1500, 40)) < 0.05)
    np.save("x.npy", rows.astype("u1"))
    np.save("gappy.npy", np.where(rng.random((99, 40)) < 0.1, np.nan, rng.normal(size=(99, 40))))
    monkeypatch.setattr(tracking, "CHEAP_TO_LIST", 0)
    monkeypatch.setattr(tracking, "FEW_STATES", 0)


def test_the_tracked_log_z_is_the_exact_one_and_samples_give_each_cluster_its_share():
    class Exact(Observer):
        def epoch_ended(self, stage, row):
            errors.append(row["log_z"] - exact_log_z(stage.model))

    words = "model.hidden=8 trainer.epochs=40 trainer.lr=0.03 trainer.gibbs_steps=3"
    errors, training = [], training_of(f"model=rbm dataset=arrays dataset.path=x.npy {words}")
    training.run(Exact())
    assert 0 < np.abs(errors).max() < 0.5
    curve = [row["val/log_likelihood"] for row in training.history]
    best = -(40 * 0.1985 + 0.898)  # the entropy of the noise, and of the choice of cluster
    assert best - 1 < max(curve) < best + 0.5
    kept = training.task.score(training.data.val, "val")["val/log_likelihood"]
    assert kept == pytest.approx(max(curve), abs=0.5)
    samples = training.task.sample(n=1000, steps=20)
    assert set(samples.flat) == {0, 1}
    shares = np.bincount((samples[:, None] != CENTRES).sum(axis=2).argmin(axis=1)) / 1000
    np.testing.assert_allclose(shares, SHARES, atol=0.1)


def test_a_run_with_gaps_and_a_tracker_resumes_exactly():
    words = "model=rbm dataset=arrays dataset.path=gappy.npy trainer.epochs=3 trainer.batch_size=20"
    whole, resumed = training_of(words), training_of(words)
    whole.run(saver := Saver(whole))
    resumed.load_state_dict(torch.load(io.BytesIO(saver.checkpoints[2])))
    resumed.run(Observer())
    assert_same_weights(whole.model, resumed.model)
    assert whole.history == resumed.history
    torch.testing.assert_close(whole.task.tracker.state_dict(), resumed.task.tracker.state_dict())


def test_pair_correlations_are_numpys_but_for_those_within_a_variable():
    x, weights = torch.rand(30, 4), torch.rand(30)
    expected = np.cov(x.T, aweights=weights, bias=True)[[0, 0, 0, 1, 2], [1, 2, 3, 3, 3]]
    np.testing.assert_allclose(Statistics.of(x, [1, 2, 1], weights).pairs, expected, atol=1e-6)


def test_nearest_distances_are_those_of_all_pairs():
    x = torch.randn(20, 3)
    distances = torch.cdist(x, x).square().fill_diagonal_(torch.inf)
    torch.testing.assert_close(nearest(x, x, among_them=True), distances.amin(dim=1))
    assert not nearest(x, x).any()


@torch.no_grad()
def test_chains_drift_only_from_data_that_the_model_would_not_give():
    """The hidden unit comes on about once in a hundred steps, and then stays on."""
    rbm = RBM(40, 1)
    rbm.weight.fill_(3), rbm.hidden_bias.fill_(-83)
    own, other = (torch.full((300, 40), p).bernoulli() for p in (0.953, 0.5))
    assert abs(drift(rbm, own, 200)[200]) < 0.3 and drift(rbm, other, 200)[200] > 3


def test_a_model_that_copies_is_found_out(monkeypatch):
    training = training_of("model=rbm dataset=arrays dataset.path=gappy.npy")
    task, data, warnings = training.task, training.data, []
    copies = task.completed(data.spec.prepare(data.train.x))
    monkeypatch.setattr(task, "completed", lambda x: copies if len(x) == len(copies) else x)
    monkeypatch.setattr(task, "visible_states", lambda split: task.rbm.covariance.states(copies))
    monkeypatch.setattr(task, "draws", lambda count, steps: copies)
    monkeypatch.setattr(logging.getLogger(judging.__name__), "warning", warnings.append)
    data = type(data)(data.spec, data.train, data.val, type(data.test)(torch.randn(20, 40)))
    scores, _ = task.judge(data, Annealing(4, 2))
    assert scores["samples/copies"] == 1 > scores["test/copies"] and "copies them" in warnings[0]
