import json
import shutil

import numpy as np
import pytest
import torch
import yaml
from helpers import TINY_DBN, assert_same_weights
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import dlzoo
from dlzoo import DlzooError
from dlzoo.data import digits

TEST = digits(0).test
IMAGES = TEST.x[:, 0].numpy()


@pytest.fixture
def moved(dbn_run, tmp_path):
    return shutil.copytree(dbn_run.path, tmp_path / "移动 a=b")


def test_a_moved_run_predicts_what_its_metrics_say(dbn_run, moved):
    run = dlzoo.load(moved)
    assert_same_weights(run.model, dbn_run.model)
    assert (run.predict(IMAGES) != TEST.y.numpy()).mean() == run.metrics["test/error"] < 0.15
    p = run.predict_proba(IMAGES / 16)
    assert -np.log(p[np.arange(360), TEST.y]).mean() == pytest.approx(
        run.metrics["test/nll"], rel=1e-5
    )
    assert run.encode(IMAGES[0]).shape == (1, 24)
    assert run.predict(IMAGES[:0]).shape == (0,)
    assert run.config.model.hidden == [32, 24]
    assert [row["stage"] for row in run.history][::4][:3] == [
        "pretrain/1",
        "pretrain/2",
        "finetune",
    ]


def test_evaluate_repeats_the_metrics(dbn_run, moved):
    dlzoo.load(moved).evaluate()
    evaluation = json.loads((moved / "evaluation.json").read_text())
    assert evaluation == {k: v for k, v in dbn_run.metrics.items() if k != "seconds"}


def test_an_autoencoders_methods_agree_with_each_other_and_its_metrics(autoencoder_run):
    run = dlzoo.load(autoencoder_run.path)
    reconstructions = run.reconstruct(IMAGES)
    np.testing.assert_allclose(run.decode(run.encode(IMAGES)), reconstructions, atol=1e-6)
    error = np.square(reconstructions - IMAGES / 16).sum(axis=(1, 2)).mean()
    assert error == pytest.approx(run.metrics["test/squared_error"], rel=1e-5)
    assert run.reconstruct(IMAGES.reshape(360, 64)).shape == (360, 64)
    assert "baseline/squared_error" in run.metrics


def test_what_a_model_cannot_do_says_what_it_can(dbn_run, autoencoder_run):
    with pytest.raises(DlzooError, match="It can: predict, predict_proba, encode"):
        dbn_run.reconstruct(IMAGES)
    with pytest.raises(DlzooError, match="It can: encode, decode, reconstruct"):
        autoencoder_run.predict(IMAGES)


def test_tensorboard_has_each_stages_curves_histograms_and_the_png_pictures(dbn_run):
    events = EventAccumulator(str(dbn_run.path / "tensorboard")).Reload()
    logged = [event.value for event in events.Scalars("finetune/val/error")]
    assert logged == pytest.approx([row["val/error"] for row in dbn_run.history[8:]])
    assert len(events.Scalars("pretrain_2/val/squared_error")) == 4
    assert {"pretrain_1/weight", "finetune/output.weight"} <= set(events.Tags()["histograms"])
    pictures = {file.stem for file in (dbn_run.path / "figures").glob("*.png")}
    assert {"filters", "confusion", "pretrain_2_reconstructions", "mistakes"} <= pictures
    assert set(events.Tags()["images"]) == {f"figures/{name}" for name in pictures}


def test_the_projector_has_the_validation_codes_and_labels(autoencoder_run):
    folder, val = autoencoder_run.path / "tensorboard/00000/codes", digits(0.15).val
    np.testing.assert_allclose(
        np.loadtxt(folder / "tensors.tsv"), autoencoder_run.encode(val.x), atol=1e-5
    )
    assert np.loadtxt(folder / "metadata.tsv").tolist() == val.y.tolist()


def test_an_rbms_weights_have_their_public_names_and_start_a_stack(tmp_path):
    arrays = {"weight": np.random.default_rng(0).normal(size=(64, 5)), "hidden_bias": np.ones(5)}
    np.savez(tmp_path / "rbm.npz", **arrays)
    rbm = dlzoo.fit("model=rbm", "model.hidden=5", "init_from=rbm.npz", "trainer.epochs=0")
    stored = load_file(rbm.path / "model.safetensors")
    assert set(stored) == {"weight", "visible_bias", "hidden_bias"}
    np.testing.assert_array_equal(stored["weight"], arrays["weight"].astype(np.float32))

    untrained = ["trainer.pretrain.epochs=0", "trainer.finetune.epochs=0", "model.hidden=[5,2]"]
    stack = dlzoo.fit("model=autoencoder", f"init_from={rbm.path}", *untrained).model
    assert torch.equal(stack.layers[0].weight, rbm.model.weight)
    assert torch.equal(stack.decoder[-1], rbm.model.weight.t())


def test_init_from_keeps_a_fine_tuned_decoder(autoencoder_run):
    untrained = ["trainer.pretrain.epochs=0", "trainer.finetune.epochs=0", "model.hidden=[32,4]"]
    again = dlzoo.fit("model=autoencoder", f"init_from={autoencoder_run.path}", *untrained)
    assert_same_weights(again.model.cpu(), autoencoder_run.model)


def test_init_from_of_another_size_is_refused(dbn_run):
    with pytest.raises(DlzooError, match=r"shape \(64, 32\), but the model's is \(64, 9\)"):
        dlzoo.fit("model.hidden=9", f"init_from={dbn_run.path}")


def test_fit_repeats_itself_and_leaves_the_callers_random_state(dbn_run):
    before = torch.get_rng_state()
    assert_same_weights(dlzoo.fit(*TINY_DBN).model, dbn_run.model)
    assert torch.equal(torch.get_rng_state(), before)


def edit_config(folder, section, values):
    config = yaml.safe_load((folder / "config.yaml").read_text())
    config[section] = config[section] | values if isinstance(values, dict) else values
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


@pytest.mark.parametrize("section", ["model", "dataset"])
@pytest.mark.parametrize("target", ["os.system", "torch.load", "dlzoo.data.download.os.system"])
def test_a_stored_run_cannot_name_other_code(moved, section, target):
    edit_config(moved, section, {"_target_": target})
    with pytest.raises(DlzooError, match="trust"):
        dlzoo.load(moved)


def test_a_stored_config_is_not_interpolated(moved):
    edit_config(moved, "output_dir", "${oc.env:HOME}")
    assert dlzoo.load(moved).config.output_dir == "${oc.env:HOME}"


@pytest.mark.parametrize("name", ["model.safetensors", "config.yaml", "dlzoo.json", "metrics.json"])
def test_a_truncated_file_is_named(moved, name):
    (moved / name).write_bytes((moved / name).read_bytes()[:40])
    with pytest.raises(DlzooError, match=f"Can't read .*{name}"):
        dlzoo.load(moved)


def test_a_newer_format_is_refused(moved):
    (moved / "dlzoo.json").write_text('{"format": 99}')
    with pytest.raises(DlzooError, match="Upgrade dlzoo"):
        dlzoo.load(moved)
