import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from helpers import TINY_DBN, assert_same_weights

import dlzoo
from dlzoo import Diverged, DlzooError
from dlzoo.runs import checkpoints
from dlzoo.runs.folder import RunFolder, unique_folder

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
