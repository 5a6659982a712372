import subprocess
import sys
import textwrap

import numpy as np
import pytest
import torch

import dlzoo
from dlzoo import DlzooError
from dlzoo.config.catalog import Catalog
from dlzoo.data import digits

QUICK_MLP = ["model=mlp", "model.hidden=8", "trainer.epochs=1"]


def test_training_prints_plain_progress_and_ends_with_the_result_and_the_folder(command):
    output = command("train", *QUICK_MLP, "output_dir=my 运行=1")
    error = dlzoo.load("my 运行=1").metrics["test/error"]
    assert "epoch 1/1" in output and "\x1b" not in output
    assert (
        f"test/error {error:.2%}" in " ".join(output.split()) and "Run folder: my 运行=1" in output
    )
    assert f"{error:.2%}" in command("evaluate", "run=my 运行=1")


@pytest.mark.parametrize(
    "settings",
    ["model.hiden=3", "device=cuda:99", "model=rbm model.hidden=[3,3]", "init_from=gone"],
)
def test_a_mistake_gives_one_line_a_failing_exit_and_no_folder(tmp_path, settings):
    arguments = [sys.executable, "-m", "dlzoo.train", *settings.split()]
    result = subprocess.run(arguments, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ") and result.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_list_describes_everything(command):
    output, catalog = command("list"), Catalog()
    for group in ("model", "dataset", "trainer", "experiment"):
        for name in catalog.files(group):
            assert catalog.summary(group, name).endswith(".")
            assert f"  {name} " in output


def test_a_sweep_runs_each_combination_in_its_own_folder(command):
    command("train", "-m", *QUICK_MLP, "seed=3,4", "output_dir=sweep")
    assert [dlzoo.load(f"sweep/{job}").config.seed for job in (0, 1)] == [3, 4]


def test_a_sweep_goes_on_past_a_diverged_job_and_then_fails(command):
    with pytest.raises(SystemExit, match="1 of 2 jobs diverged"):
        command("train", "-m", *QUICK_MLP, "trainer.lr=1e9,0.01", "output_dir=sweep")
    assert dlzoo.load("sweep/1").config.trainer.lr == 0.01


def test_predict_and_encode_write_what_the_python_methods_give(command, dbn_run):
    images = digits(0).test.x.flatten(1).numpy()
    np.save("images.npy", images)
    np.savetxt("images.csv", images, delimiter=",")
    command("predict", f"run={dbn_run.path}", "input=images.csv", "output=labels.csv", "device=cpu")
    command("encode", f"run={dbn_run.path}", "input=images.npy", "output=codes.npy", "device=cpu")
    written = np.loadtxt("labels.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(written[:, 0], dbn_run.predict(images))
    np.testing.assert_allclose(written[:, 1:], dbn_run.predict_proba(images), atol=1e-6)
    np.testing.assert_array_equal(np.load("codes.npy"), dbn_run.encode(images))
    with pytest.raises(SystemExit, match="exists already"):
        command("encode", f"run={dbn_run.path}", "input=images.npy", "output=images.npy")


def test_a_users_own_model_trains_and_loads_only_when_trusted(command, tmp_path):
    module = """
        from torch import nn

        class Net(nn.Sequential):
            def __init__(self, inputs, outputs, hidden, activation):
                first, second = nn.Linear(inputs, hidden), nn.Linear(hidden, outputs)
                super().__init__(nn.Flatten(), first, activation, second)
        """
    config = """\
        # @package _global_
        defaults: [/trainer: backprop, _self_]
        model: {_target_: my_net.Net, hidden: 32, activation: {_target_: torch.nn.GELU}}
        """
    (tmp_path / "my_net.py").write_text(textwrap.dedent(module))
    (tmp_path / "我的 configs/model").mkdir(parents=True)
    (tmp_path / "我的 configs/model/mine.yaml").write_text(textwrap.dedent(config))
    command(
        "train", "--config-dir", "我的 configs", "model=mine", "trainer.epochs=30", "output_dir=run"
    )
    with pytest.raises(DlzooError, match="trust=True"):
        dlzoo.load("run")
    run = dlzoo.load("run", trust=True)
    assert isinstance(run.model[2], torch.nn.GELU)
    assert run.metrics["val/error"] < 0.15
