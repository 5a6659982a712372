from pathlib import Path

import numpy as np
import pytest

import dlzoo

RBM = ["model=rbm", "model.hidden=4", "dataset=arrays", "trainer.epochs=1", "device=cpu"]
GRID = ["train", "-m", *RBM, "dataset.path=x.npy", "output_dir=s"]


def save_data(seed, name="x.npy"):
    np.save(name, np.random.default_rng(seed).random((30, 3)))


def save_weights(seed):
    np.savez("w.npz", hidden_bias=np.random.default_rng(seed).random(4, dtype=np.float32))


@pytest.mark.parametrize("change", [save_data, save_weights])
def test_a_grid_is_refused_once_a_file_of_its_runs_has_changed(command, change):
    save_data(0), save_weights(0)
    command(*GRID, "init_from=w.npz", "seed=0,1")
    plan = Path("s/sweep.json").read_bytes()
    change(1)
    for words in (
        [*GRID, "init_from=w.npz", "seed=0,1"],
        [*GRID, "init_from=w.npz", "seed=2,3", "dataset.seed=1"],
        ["train", "resume=s"],
    ):
        with pytest.raises(SystemExit, match=r"(x\.npy|w\.npz) has changed.*another output_dir"):
            command(*words)
    assert Path("s/sweep.json").read_bytes() == plan
    change(0)
    assert "of which 1 are still to run" in command(*GRID, "init_from=w.npz", "seed=0,1,2")


def test_a_grid_does_not_resume_on_another_file(command):
    save_data(0), save_data(1, "other.npy"), save_data(0, "copy.npy")
    command(*GRID, "seed=0,1")
    with pytest.raises(SystemExit, match=r"other\.npy has changed"):
        command("train", "resume=s", "dataset.path=other.npy")
    assert "of which 0 are still" in command("train", "resume=s", "dataset.path=copy.npy")


def test_a_file_that_no_job_could_read_may_be_corrected(command):
    Path("x.npy").write_text("not an array")
    with pytest.raises(SystemExit, match="2 of 2 jobs failed"):
        command(*GRID, "seed=0,1")
    save_data(0)
    command(*GRID, "seed=0,1")
    assert dlzoo.load("s/1").config.seed == 1


def test_a_search_is_refused_once_its_first_weights_have_changed(command):
    save_data(0), save_weights(0)
    words = *RBM, "dataset.path=x.npy", "init_from=w.npz", "trainer.lr=0.1,0.2", "output_dir=s"
    command("search", *words, "trials=1")
    save_weights(1)
    with pytest.raises(SystemExit, match="differs in its first weights"):
        command("search", *words, "trials=2")
