import os
import signal
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from helpers import TINY_DBN, assert_same_weights, logged, spawn, trained, wait_for
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data

import dlzoo
from dlzoo.reporting.board import Board
from dlzoo.runs import loading
from dlzoo.sweeps.folder import JobFolder

MLP = ["model=mlp", "model.hidden=8", "trainer.epochs=1", "device=cpu"]
posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture(autouse=True)
def without_pictures(monkeypatch):
    monkeypatch.setattr(Board, "add_figures", lambda *_: None)


def computed(sweep, stage):
    logs = sorted(Path(sweep).glob("*/train.log"))
    return [int(log.parent.name) for log in logs if f"{stage}  epoch 1/" in log.read_text()]


def assert_as_if_alone(folder, *settings):
    run, alone = dlzoo.load(folder), trained(" ".join(settings))
    assert_same_weights(run.model, alone.model)
    assert run.history == alone.history


def test_fine_tunings_share_one_pretraining_and_one_load_of_the_data(command, monkeypatch):
    monkeypatch.setattr(loading, "build_data", loads := Mock(wraps=loading.build_data))
    command(
        "train",
        "-m",
        *TINY_DBN,
        "trainer.finetune.lr=0.01,0.02",
        "model.dropout=0,0.1",
        "output_dir=s",
    )
    assert computed("s", "pretrain/1") == computed("s", "pretrain/2") == [0]
    assert loads.call_count == 1
    assert_as_if_alone("s/3", *TINY_DBN, "trainer.finetune.lr=0.02", "model.dropout=0.1")


@pytest.mark.parametrize(
    ("fixed", "key", "values", "second_computes"),
    [
        ("", "seed", ["0", "1"], [1, 2]),
        ("", "trainer.pretrain.lr", ["0.1", "0.05"], [1, 2]),
        ("", "dataset.val_size", ["0.15", "0.2"], [1, 2]),
        ("", "augment.shift", ["0", "1"], [1, 2]),
        ("", "model.hidden", ["[32,24]", "[32,8]"], [2]),
        ("model=stacked_autoencoder", "model.masking", ["0.1", "0.3"], [1, 2]),
        ("model=autoencoder", "model.hidden", ["[32,24]", "[32,24,4]"], [2]),  # 24 was the code
        ("model=autoencoder", "model.input_dropout", ["0", "0.2"], []),
        ("trainer=up_down", "trainer.finetune.lr", ["0.01", "0.02"], []),
    ],
)
def test_a_stage_is_shared_only_where_it_would_come_out_the_same(
    command, fixed, key, values, second_computes
):
    short = [*TINY_DBN, *fixed.split(), "trainer.pretrain.epochs=1", "trainer.finetune.epochs=1"]
    command("train", "-m", *short, f"{key}={','.join(values)}", "output_dir=s")
    assert [n for n in (1, 2) if 1 in computed("s", f"pretrain/{n}")] == second_computes
    assert_as_if_alone("s/1", *short, f"{key}={values[1]}")


def test_failures_are_recorded_with_their_tracebacks_and_the_rest_go_on(command, fragile, capsys):
    words = ["train", "-m", *fragile, "model.fate=raises,diverges,lives", "output_dir=s"]
    with pytest.raises(SystemExit, match="2 of 3 jobs diverged or failed"):
        command(*words)
    assert [JobFolder(f"s/{n}").state for n in range(3)] == ["failed", "diverged", "finished"]
    assert 'raise KeyError("a bug of the user\'s")' in Path("s/0/stopped.txt").read_text()
    assert "Not in the table: 1 failed, 1 diverged" in capsys.readouterr().out
    with pytest.raises(SystemExit, match=r"fragile\.Net.*--trust"):
        command("train", "resume=s")
    with pytest.raises(SystemExit, match="2 of 3 jobs"):
        command("train", "resume=s", "--trust")
    assert "of which 1 are still to run" in capsys.readouterr().out


def test_a_mistyped_value_stops_all_but_an_unlucky_pairing_only_itself(command):
    with pytest.raises(SystemExit, match="no model 'dbx'"):
        command("train", "-m", "model=mlp,dbx", "output_dir=s")
    assert not Path("s").exists()
    with pytest.raises(SystemExit, match=r"1 of 4 jobs failed:\n.*needs images"):
        command(
            "train", "-m", "model=cnn,mlp", "dataset=xor,digits", "trainer.epochs=1", "output_dir=s"
        )
    assert [JobFolder(f"s/{n}").state for n in range(4)] == ["failed"] + 3 * ["finished"]


def test_a_wider_grid_adds_its_new_jobs_to_the_folder(command):
    command("train", "-m", *MLP, "seed=3,4", "output_dir=s")
    before = Path("s/1/train.log").read_bytes()
    command("train", "-m", *MLP, "seed=5,4,3", "output_dir=s")
    assert [dlzoo.load(f"s/{n}").config.seed for n in range(3)] == [3, 4, 5]
    assert Path("s/1/train.log").read_bytes() == before


def test_a_sweep_takes_over_no_other_runs(command):
    dlzoo.fit(*MLP, "output_dir=s/0")
    with pytest.raises(SystemExit, match="never overwrites"):
        command("train", "-m", *MLP, "seed=3,4", "output_dir=s")
    with pytest.raises(SystemExit, match="is a file or a run"):
        command("train", "-m", *MLP, "seed=3,4", "output_dir=s/0")


@posix
def test_a_killed_sweep_resumes_without_repeating_finished_work(command):
    longer = [*TINY_DBN, "trainer.finetune.epochs=30"]
    rates = "trainer.finetune.lr=0.01,0.02,0.03"
    process = spawn("-m", "dlzoo.train", "-m", *longer, rates, "output_dir=s")
    wait_for(logged("s/1", "finetune    epoch 2/"), process)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert "of which 2 are still to run" in command("train", "resume=s")
    assert computed("s", "pretrain/1") == [0]
    assert_as_if_alone("s/1", *longer, "trainer.finetune.lr=0.02")


@posix
def test_joblibs_workers_outlive_a_job_that_kills_its_process(fragile):
    fates = "model.fate=dies,lives,thrives"
    process = spawn("-m", "dlzoo.train", "-m", *fragile, fates, "workers=2", "output_dir=结果 '1'")
    assert "1 of 3 jobs failed" in process.communicate()[0]
    assert "killed, or crashed" in JobFolder("结果 '1'/0").reason
    assert [JobFolder(f"结果 '1'/{n}").state for n in (1, 2)] == ["finished"] * 2


@posix
def test_a_preempted_submitit_job_goes_on_from_its_checkpoint(fragile):
    words = [*fragile, "model.fate=preempted,lives", "hydra/launcher=submitit_local"]
    process = spawn("-m", "dlzoo.train", "-m", *words, "output_dir=s")
    output = process.communicate()[0]
    assert process.returncode == 0, output
    assert "train: step 40 of 60" in Path("s/0/train.log").read_text()
    assert_same_weights(*(dlzoo.load(f"s/{n}", trust=True).model for n in (0, 1)))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("workers=2", "is for a sweep"),
        ("-m device=cpu,auto", "one device"),
        ("-m workers=0", "1 or more"),
        ("-m hydra/launcher=joblip", "Did you mean joblib"),
        ("-m hydra/launcher=joblib hydra.launcher.n_job=2", "refuses its settings"),
        ("-m trainer.lr=interval(0,1)", "use dlzoo search"),
        ("-m seed=range(200) dataset.val_size=range(200)", "40,000 jobs"),
    ],
)
def test_mistakes_are_named_before_any_folder_is_made(command, tmp_path, words, message):
    with pytest.raises(SystemExit, match=message):
        command("train", *MLP, *words.split())
    assert not list(tmp_path.iterdir())


def test_each_job_is_one_tensorboard_run_with_all_its_settings(command):
    command("train", "-m", "model=mlp,rbm", "trainer.epochs=1", "output_dir=s")
    runs = sorted({file.parent for file in Path("s").rglob("events.*")})
    assert runs == [Path("s/0/tensorboard"), Path("s/1/tensorboard")]
    [(tag, content)] = EventAccumulator(str(runs[1])).Reload().PluginTagToContent("hparams").items()
    settings = parse_session_start_info_plugin_data(content).hparams
    assert (
        settings["model"].string_value == "rbm" and settings["model.hidden"].string_value == "[500]"
    )
    assert settings["trainer.gibbs_steps"].number_value == 1 and "session_start" in tag


@posix
@pytest.mark.parametrize("sent", ["SIGINT to all", "SIGKILL to the parent"])
def test_workers_save_and_end_with_their_sweep(sent):
    words = [*MLP, "trainer.epochs=100000", "seed=0,1,2", "workers=2", "output_dir=s"]
    process = spawn("-m", "dlzoo.train", "-m", *words)
    for job in ("s/0", "s/1"):
        wait_for(logged(job, "epoch 3/"), process)
    if sent == "SIGINT to all":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.kill()
    output = process.communicate(timeout=60)[0]  # the workers hold its pipe too
    assert ("resume=s" in output and "Traceback" not in output) or sent != "SIGINT to all"
    for job in ("s/0", "s/1"):
        assert JobFolder(job).log.read_text().splitlines()[-1].endswith(f"resume={job}")
        assert len(JobFolder(job).read_checkpoint()["history"]) >= 3
    assert not JobFolder("s/2").config.exists()


def test_a_grid_over_files_knows_them_however_they_are_spelt(command):
    Path("sub").mkdir()
    for name in "ab":
        np.save(name, np.random.default_rng(ord(name)).random((30, 3)))
    rbm = ["train", "-m", "model=rbm", "dataset=arrays", "trainer.epochs=1", "output_dir=s"]
    command(*rbm, "dataset.path=a.npy,b.npy")
    assert "of which 1 are still" in command(*rbm, "dataset.path=sub/../a.npy", "seed=0,1")
    assert sorted(pd.read_csv("s/dlzoo-report.csv")["seeds"]) == [1, 2]
    with pytest.raises(SystemExit, match="reads several files"):
        command("train", "resume=s", "dataset.path=b.npy")


@posix
def test_slurms_refusal_is_passed_on_and_fails_no_job(command, monkeypatch, tmp_path):
    for name in ("srun", "sbatch"):
        Path(name).write_text("#!/bin/sh\necho invalid partition >&2\nexit 1\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    slurm = "hydra/launcher=submitit_slurm", "hydra.launcher.partition=typo", "workers=3"
    with pytest.raises(SystemExit, match=r"Slurm refuses the jobs: .*invalid partition"):
        command("train", "-m", *MLP, "seed=range(5)", *slurm, "output_dir=s")
    [script] = Path("s").rglob("*submission*.sh")
    assert "--partition=typo" in script.read_text() and "--array=0-4%3" in script.read_text()
    assert JobFolder("s/0").state == "unfinished"
