"""Samples of RBMs and belief nets, through the command and the Python method."""

import numpy as np
import pytest
import torch
from helpers import binary_states, joint_distribution
from PIL import Image

import dlzoo
from dlzoo.data import digits


@pytest.fixture(scope="module")
def flu_run(tmp_path_factory):
    settings = "model=rbm dataset=flu model.hidden=2 trainer.sampler=tempering trainer.epochs=100"
    where = f"output_dir={tmp_path_factory.mktemp('flu')}"
    return dlzoo.fit(*settings.split(), "trainer.lr=0.5", where)


@pytest.fixture(scope="module")
def belief_run(tmp_path_factory):
    settings = (
        "model=dbn trainer=up_down model.hidden=[64,64] trainer.pretrain.epochs=60 "
        "trainer.finetune.epochs=5 dataset.binarize=threshold"
    )
    return dlzoo.fit(*settings.split(), f"output_dir={tmp_path_factory.mktemp('belief')}")


def test_filled_in_values_are_the_enumerated_conditional_means(flu_run):
    run, states = dlzoo.load(flu_run.path), binary_states(6)
    filled = run.sample(5000, given=[1, 1, np.nan, np.nan, np.nan, np.nan], steps=300)
    p = joint_distribution(run.model.double()).sum(dim=1).detach() * states[:, :2].prod(dim=1)
    np.testing.assert_allclose(filled.mean(axis=0), p @ states / p.sum(), atol=0.02)


def test_the_command_fills_in_a_csv(flu_run, command, tmp_path):
    (tmp_path / "in.csv").write_text("a,b,c,d,e,f\n1,1,,0,0,0\n0,0,,1,1,1\n")
    command("sample", f"run={flu_run.path}", "input=in.csv", "output=out.csv", "steps=20")
    ill, well = np.loadtxt("out.csv", delimiter=",", skiprows=1)
    assert ill[2] > 0.7 and well[2] < 0.3 and ill[[0, 1, 3]].tolist() == [1, 1, 0]


def test_swap_rates_and_signs_of_health_are_in_the_history(flu_run):
    last = flu_run.history[-1]
    assert 0.5 < last["swap_rate/9"] < 1 and last["units/dead"] == 0
    assert last["val/pseudo_likelihood_nats"] > flu_run.history[0]["val/pseudo_likelihood_nats"] + 1


def test_a_belief_net_classifies_and_draws_the_class_asked_for(belief_run):
    run, test = dlzoo.load(belief_run.path), digits(0).test
    assert (run.predict(test.x) != test.y.numpy()).mean() == run.metrics["test/error"] < 0.2
    images = run.sample(200, label=[0, 6], steps=100)
    assert (run.predict(images) == np.repeat([0, 6], 100)).mean() > 0.7


def test_a_belief_net_keeps_the_given_pixels(belief_run):
    given = (digits(0).test.x[:3, 0] > 8).float()
    given[:, 4:] = torch.nan
    filled = belief_run.sample(given=given, steps=5)
    assert (filled[:, :4] == given[:, :4].numpy()).all() and np.isfinite(filled).all()


def test_the_command_writes_a_grid_an_animation_and_the_array(belief_run, command):
    for name in ("a.png", "a.gif", "a.npy"):
        command("sample", f"run={belief_run.path}", "n=4", "steps=60", "label=3", f"output={name}")
    images = np.load("a.npy")
    np.testing.assert_array_equal(images, belief_run.sample(4, steps=60, label=3))
    with Image.open("a.png") as grid, Image.open("a.gif") as animation:
        zoom = grid.width // 17
        np.testing.assert_allclose(
            np.array(grid)[::zoom, ::zoom][9:, :8] / 255, images[2], atol=0.003
        )
        assert animation.n_frames > 10


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("label=ten output=a.png", "no label 'ten'. Choose from: 0, 1"),
        ("prompt=hello output=a.png", "take n, steps, frames, label, given and seed, not prompt"),
        ("n=0 output=a.png", "n should be 1 or more"),
        ("output=a.txt", "ends in .png or .gif or .npy or .csv"),
    ],
)
def test_a_wrong_request_is_named(belief_run, command, settings, message):
    with pytest.raises(SystemExit, match=message):
        command("sample", f"run={belief_run.path}", *settings.split())
