"""Defaults that must give a useful model, whatever the host program has set."""

import ctypes
from pathlib import Path

import numpy as np
import torch
from helpers import assert_same_weights, trained
from sklearn.datasets import load_iris

import dlzoo
from dlzoo.runtime import allocation
from dlzoo.sklearn import BernoulliRBM, DBNClassifier


def test_lenets_probabilities_are_calibrated():
    training = trained("model=lenet5 trainer.epochs=15 trainer.lr=0.005")
    test = training.data.test
    sureness, said = training.model(training.data.spec.prepare(test.x)).softmax(dim=1).max(dim=1)
    assert abs(sureness.mean() - (said == test.y).float().mean()) < 0.03
    assert training.task.score(test, "t")["t/nll"] < 0.3


def test_lenet_stops_early_at_an_epoch_that_has_learnt():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    x = rng.integers(150, size=(300, 16, 16))
    x[y == 0, 6:9], x[y == 1, :, 6:9] = x[y == 0, 6:9] + 30, x[y == 1, :, 6:9] + 30
    np.savez("bars.npz", x=x.astype("u1"), y=y)
    training = trained("model=lenet5 dataset=arrays dataset.path=bars.npz trainer.epochs=40")
    assert training.task.score(training.data.test, "t")["t/error"] < 0.25


def test_text_goes_on_sensibly_from_a_prompt_of_rare_characters():
    rng, rare = np.random.default_rng(0), [chr(0x4E00 + n) for n in range(1000)]
    lines = ["".join(rng.choice(list("abc"), 4)) + one + ",\n" for one in rare]
    Path("x.txt").write_text("".join(lines), "utf-8")
    task = trained("model=lstm dataset=text dataset.path=x.txt trainer.epochs=4").task
    drawn = task.sample(n=200, prompt="".join(rare[:5]))[5:40]
    assert sum(character in rare for character in drawn) < 15


def test_the_hosts_default_type_changes_nothing_and_stays():
    x, y = load_iris(return_X_y=True)

    def answers():
        run = dlzoo.fit("model=rbm", "model.hidden=4", "trainer.epochs=1", data=x)
        rbm = BernoulliRBM(3, n_iter=1, random_state=0).fit(x / 8)
        dbn = DBNClassifier([4], pretrain_epochs=1, epochs=1, random_state=0).fit(x, y)
        loaded = dlzoo.load(run.path)
        found = loaded.anomaly(x), loaded.sample(2, steps=2), rbm.gibbs(x / 8), dbn.predict_proba(x)
        return run.model, found

    model, expected = answers()
    torch.set_default_dtype(torch.float64)
    try:
        other, found = answers()
        assert torch.get_default_dtype() is torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    assert_same_weights(other, model)
    np.testing.assert_equal(found, expected)


def test_only_a_command_changes_the_allocators_settings(monkeypatch):
    opened = []
    monkeypatch.setattr(allocation, "_is_ours", False)
    monkeypatch.setattr(ctypes, "CDLL", opened.append)
    BernoulliRBM(3, n_iter=1).fit(np.eye(4))
    trained("model=mlp dataset=xor trainer.epochs=1")
    assert not opened
