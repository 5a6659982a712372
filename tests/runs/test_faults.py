import errno
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import TINY_DBN, assert_same_weights, fit_and_save_often
from omegaconf import OmegaConf

import dlzoo
from dlzoo import Diverged, DlzooError, evaluate
from dlzoo.rules.backprop import Backprop
from dlzoo.runs import checkpoints
from dlzoo.runs.folder import RunFolder, unique_folder
from dlzoo.runtime import memory

SLOWER = [*TINY_DBN, "trainer.pretrain.epochs=12", "trainer.finetune.epochs=40"]


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    return dlzoo.fit(*SLOWER, f"output_dir={tmp_path_factory.mktemp('whole')}")


def stop_at(moment, sent, *settings):
    """Run the command until its log shows `moment`, then send it a signal."""
    command = [sys.executable, "-m", "dlzoo.train", *settings]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    log = RunFolder("run").log
    while not (log.exists() and moment in log.read_text()):
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.002)
    process.send_signal(sent)
    return process.communicate()[0], process.returncode


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_a_run_survives_every_kind_of_signal(uninterrupted):
    output, status = stop_at("pretrain/1  epoch 2/", signal.SIGINT, *SLOWER, "output_dir=run")
    assert status == 130 and "resume=run" in output and "Traceback" not in output
    assert RunFolder("run").read_checkpoint()["position"]["step"] > 0
    assert stop_at("pretrain/2  epoch 2/", signal.SIGTERM, "resume=run")[1] == 143
    assert stop_at("finetune    epoch 3/", signal.SIGKILL, "resume=run")[1] == -9
    with pytest.raises(DlzooError, match="has not finished"):
        dlzoo.load("run")
    resumed = dlzoo.fit("resume=run")
    assert_same_weights(resumed.model, uninterrupted.model)
    assert resumed.history == uninterrupted.history


@pytest.mark.parametrize("writes_allowed", [2, 3, 4, 8, 10, 11, 12, 14])
def test_a_full_disk_at_any_write_loses_nothing(dbn_run, monkeypatch, writes_allowed):
    writes, fsync = iter(range(100)), os.fsync

    def filling(descriptor):
        if next(writes) >= writes_allowed:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch, pytest.raises(DlzooError, match=r"No space.*resume=run"):
        patch.setattr(os, "fsync", filling)
        dlzoo.fit(*TINY_DBN, "output_dir=run")
    assert_same_weights(dlzoo.fit("resume=run").model, dbn_run.model)


def test_divergence_keeps_the_last_good_checkpoint(monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(Diverged, match=r"stage finetune at step \d+"):
        dlzoo.fit(*TINY_DBN, "trainer.finetune.lr=1e30", "output_dir=run")
    state = RunFolder("run").read_checkpoint()
    assert state["stages_done"] == 2
    assert all(torch.isfinite(weights).all() for weights in state["model"].values())


def test_the_pretraining_of_a_diverged_run_can_be_used(dbn_run):
    with pytest.raises(Diverged, match="init_from=run"):
        dlzoo.fit(*TINY_DBN, "trainer.finetune.lr=1e30", "output_dir=run")
    saved = dlzoo.fit(*TINY_DBN, "init_from=run", "trainer.pretrain.epochs=0")
    assert_same_weights(saved.model, dbn_run.model)


def test_a_run_is_never_overwritten_and_resuming_a_finished_one_changes_nothing(dbn_run):
    def contents():
        return {f: f.read_bytes() for f in dbn_run.path.rglob("[!.]*") if f.is_file()}

    before = contents()
    with pytest.raises(DlzooError, match="never overwrites"):
        dlzoo.fit(f"output_dir={dbn_run.path}")
    assert dlzoo.fit(f"resume={dbn_run.path}").metrics == dbn_run.metrics
    assert contents() == before


def test_two_processes_cannot_train_one_run(dbn_run):
    with RunFolder(dbn_run.path).locked(), ThreadPoolExecutor(1) as other:
        (dbn_run.path / "metrics.json").rename("metrics.json")
        try:
            error = other.submit(dlzoo.fit, f"resume={dbn_run.path}").exception()
        finally:
            os.rename("metrics.json", dbn_run.path / "metrics.json")  # noqa: PTH104
    assert "Another process is training" in str(error)


def test_runs_started_together_get_their_own_folders():
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(unique_folder, ["dbn"] * 50))) == 50


@pytest.mark.skipif(os.name != "posix", reason="forks")
def test_fifty_kills_at_random_moments_lose_nothing(dbn_run):
    context, moments = multiprocessing.get_context("forkserver"), random.Random(0)
    context.set_forkserver_preload(["dlzoo.runs.fitting", "sklearn.datasets", "scipy.stats"])

    def launched(run):
        begun = RunFolder(run).config.exists()
        words = [f"resume={run}"] if begun else [*TINY_DBN, f"output_dir={run}"]
        process = context.Process(
            target=fit_and_save_often, args=(words, started := context.Event())
        )
        process.start()
        assert started.wait(60)
        return process

    first, began = launched("timed"), time.monotonic()
    first.join()
    whole, kills, run = time.monotonic() - began, 0, 0
    while kills < 50 or RunFolder(f"{run}").config.exists():
        process = launched(f"{run}")
        # Mostly early, so that a run meets many kills; and the last run may finish.
        process.join(whole * moments.random() ** 4 if kills < 50 else None)
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        kills += process.exitcode != 0
        if RunFolder(f"{run}").metrics.exists():
            assert_same_weights((finished := dlzoo.load(f"{run}")).model, dbn_run.model)
            assert finished.history == dbn_run.history
            run += 1


@pytest.fixture
def unfinished(dbn_run):
    shutil.copytree(dbn_run.path, "run")
    (folder := RunFolder("run")).metrics.unlink()
    return folder


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999])
def test_a_truncated_checkpoint_is_named_and_left_and_its_mend_works(unfinished, dbn_run, kept):
    content = unfinished.checkpoint.read_bytes()
    unfinished.checkpoint.write_bytes(part := content[: int(kept * len(content))])
    with pytest.raises(DlzooError, match=r"Can't read .*checkpoint.pt.*delete it"):
        dlzoo.fit("resume=run")
    assert unfinished.checkpoint.read_bytes() == part
    unfinished.checkpoint.unlink()
    assert_same_weights(dlzoo.fit("resume=run").model, dbn_run.model)


@pytest.mark.parametrize("suffix", ["npy", "npz", "parquet", "xlsx"])
def test_a_truncated_data_file_is_named_and_no_run_begins(suffix):
    values, file = np.random.default_rng(0).random((200, 5)), Path(f"data.{suffix}")
    frame = pd.DataFrame(values, columns=list("abcde"))
    save = {"npy": np.save, "npz": np.savez, "parquet": frame.to_parquet, "xlsx": frame.to_excel}
    save[suffix](file, *[values] * suffix.startswith("np"))
    file.write_bytes(file.read_bytes()[:-999])
    kind = "arrays" if suffix.startswith("np") else "table"
    with pytest.raises(DlzooError, match=f"data.{suffix}"):
        dlzoo.fit("model=rbm", f"dataset={kind}", f"dataset.path={file}")
    assert not Path("outputs").exists()


def test_a_folder_of_a_newer_format_is_refused_and_left_alone(unfinished):
    unfinished.about.write_text(unfinished.about.read_text().replace('"format": 1', '"format": 2'))
    before = unfinished.log.read_bytes()
    for attempt in (
        lambda: dlzoo.load("run"),
        lambda: dlzoo.fit("resume=run"),
        lambda: dlzoo.fit("init_from=run"),
    ):
        with pytest.raises(DlzooError, match=r"has format 2.*Upgrade dlzoo"):
            attempt()
    assert unfinished.log.read_bytes() == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("model=mlp model.hidden=[100000,100000]", "needs at least 16. GB.*has 8 GB.*model.hidden"),
        ("model=dbn model.hidden=[10,1000000000000]", "needs at least"),
        ("model=lstm model.hidden=50000", "needs at least"),
        ("model=rbm trainer.sampler=tempering trainer.temperatures=1000000", "batch_size=100"),
        ("model=mlp dataset=wave dataset.size=1000000000000000", "Memory ran out in dataset=wave"),
    ],
)
def test_more_than_the_memory_is_refused_before_any_folder_is_made(monkeypatch, settings, message):
    monkeypatch.setattr(memory, "capacity", lambda device: 8_000_000_000)
    with pytest.raises(DlzooError, match=message):
        dlzoo.fit(*settings.split())
    assert not Path("outputs").exists()


def test_running_out_of_memory_names_the_batch_size_and_keeps_the_checkpoint(monkeypatch, dbn_run):
    with (
        monkeypatch.context() as patch,
        pytest.raises(DlzooError, match=r"batches of 64.*finetune.batch_size.*\n.*kept"),
    ):
        patch.setattr(Backprop, "loss", Mock(side_effect=torch.OutOfMemoryError))
        dlzoo.fit(*TINY_DBN, "output_dir=run")
    assert_same_weights(dlzoo.fit("resume=run").model, dbn_run.model)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize(
    "key",
    [
        "model",
        "dataset",
        "trainer.finetune.optimizer",
        "trainer.pretrain.schedule",
        "model.hidden2",
    ],
)
def test_a_strangers_config_calls_nothing(unfinished, dbn_run, key):
    config = OmegaConf.load(unfinished.config)
    OmegaConf.update(config, key, {"_target_": "os.mkdir", "path": "sprung"})
    OmegaConf.save(config, unfinished.config)
    with pytest.raises(DlzooError, match=r"needs os\.mkdir"):
        dlzoo.fit("resume=run")
    shutil.copy(dbn_run.path / "metrics.json", "run")
    with pytest.raises(SystemExit, match=r"needs os\.mkdir"):
        evaluate.main(["run=run"])
    assert not Path("sprung").exists()


def test_a_strangers_pickles_and_yaml_tags_call_nothing(unfinished):
    torch.save({"model": Trap()}, unfinished.checkpoint)
    with pytest.raises(DlzooError, match=r"Can't read .*checkpoint"):
        dlzoo.fit("resume=run")
    np.savez("weights.npz", weight=np.array([Trap()]))
    with pytest.raises(DlzooError, match=r"Can't read .*weights"):
        dlzoo.fit("init_from=weights.npz")
    unfinished.config.write_text("!!python/object/apply:os.mkdir [sprung]")
    with pytest.raises(DlzooError, match=r"Can't read .*config"):
        dlzoo.fit("resume=run")
    assert not Path("sprung").exists()


@pytest.mark.skipif(os.name != "posix", reason="makes links")
def test_nothing_is_written_through_a_strangers_links(unfinished):
    (mine := Path("mine").absolute()).write_text("untouched")
    for name in ("train.log", ".metrics.json.partial", ".evaluation.json.partial", "history.csv"):
        Path("run", name).unlink(missing_ok=True)
        Path("run", name).symlink_to(mine)
    with pytest.raises(DlzooError, match=r"train\.log is a link"):
        dlzoo.fit("resume=run")
    unfinished.log.unlink()
    dlzoo.fit("resume=run").evaluate()
    assert mine.read_text() == "untouched"


def test_torchruns_restart_continues_its_own_run_and_no_other(unfinished, dbn_run, monkeypatch):
    monkeypatch.setenv("TORCHELASTIC_RESTART_COUNT", "1")
    with pytest.raises(DlzooError, match="holds another run"):
        dlzoo.fit(*TINY_DBN, "seed=1", "output_dir=run")
    assert_same_weights(dlzoo.fit(*TINY_DBN, "output_dir=run").model, dbn_run.model)
    with pytest.raises(DlzooError, match="never overwrites"):
        dlzoo.fit("model=mlp", "output_dir=run")
