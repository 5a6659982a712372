import json
import os
import re
import shlex
from pathlib import Path

import numpy as np
import optuna
import pytest
from helpers import assert_same_weights, spawn

import dlzoo
from dlzoo.config.catalog import Catalog
from dlzoo.config.compose import compose
from dlzoo.data.builtin.strings import StringSpec
from dlzoo.reporting.board import Board
from dlzoo.runs.building import build_model
from dlzoo.sweeps.folder import JobFolder
from dlzoo.sweeps.space import corners, read_space, usual_space

MLP = ["model=mlp", "model.hidden=16", "device=cpu"]
RATE = "trainer.lr=tag(log,interval(0.0001,0.1))"


@pytest.fixture(autouse=True)
def without_pictures(monkeypatch):
    monkeypatch.setattr(Board, "add_figures", lambda *_: None)


def trials_in(database, name="mlp-digits"):
    return optuna.load_study(study_name=name, storage=f"sqlite:///{database}").trials


def test_pruning_halves_the_epochs_and_the_last_line_repeats_the_best_on_validation(command):
    output = command("search", *MLP, RATE, "trainer.epochs=20", "trials=14", "output_dir=s")
    logs = [Path(f"s/{n}/train.log").read_text() for n in range(14)]
    ran = sum(len(re.findall(r"epoch \d+/20", log)) for log in logs)
    assert ran <= 14 * 20 / 2 and f"Pruning saved {280 - ran} of 280 epochs" in output

    finished = [dlzoo.load(f"s/{n}") for n in range(14) if JobFolder(f"s/{n}").state == "finished"]
    best = min(finished, key=lambda run: run.metrics["val/error"])
    assert len(finished) > 1 and f"Best on validation: trial {best.path.name}," in output
    repeated = dlzoo.fit(*shlex.split(output.splitlines()[-1])[3:])
    assert_same_weights(repeated.model, best.model)
    assert "test/" not in Path("s/dlzoo-report.md").read_text()


def test_a_resumed_search_goes_on_to_new_points_as_one_longer_search_would(command):
    short = ["search", *MLP, RATE, "trainer.epochs=1"]
    command(*short, "trials=2", "output_dir=s")
    command("search", "resume=s", "trials=3")
    command(*short, "trials=4", "output_dir=s")
    command(*short, "trials=4", "output_dir=whole")
    points = [[t.params["trainer.lr"] for t in trials_in(f"{f}/study.db")] for f in ("s", "whole")]
    assert points[0] == points[1] and len(set(points[0])) == 4
    with pytest.raises(SystemExit, match="differs in its settings"):
        command(*short, "seed=1", "output_dir=s")
    with pytest.raises(SystemExit, match="differs in its metric"):
        command("search", "resume=s", "metric=val/nll")
    with pytest.raises(SystemExit, match="dlzoo search resume"):
        command("train", "resume=s")


@pytest.mark.skipif(os.name != "posix", reason="kills processes")
def test_trials_that_diverge_raise_and_are_killed_leave_the_budget_complete(fragile):
    words = [*fragile, "model.fate=diverges,lives,raises,dies", "prune=false", "trials=7"]
    process = spawn("-m", "dlzoo.search", *words, "workers=2", "output_dir=s")
    output = process.communicate()[0]
    assert process.returncode == 0, output
    trials = trials_in("s/study.db", "fragile-digits")
    outcomes = {(t.params["model.fate"], t.user_attrs["outcome"]) for t in trials}
    assert len(trials) == 7 and outcomes == {
        ("lives", "finished"),
        ("dies", "failed"),
        ("raises", "failed"),
        ("diverges", "diverged"),
    }


def test_machines_with_their_own_folders_share_a_database_whose_address_is_not_stored(command):
    words = ["search", *MLP, RATE, "trainer.epochs=1", "storage=sqlite:///secret.db"]
    command(*words, "trials=2", "output_dir=here")
    assert "3 trials: 3 finished" in command(*words, "trials=3", "output_dir=there")
    assert [path.name for path in Path("there").glob("[0-9]")] == ["2"]
    assert "secret" not in Path("here/sweep.json").read_text()
    with pytest.raises(SystemExit, match="Give storage=URL again"):
        command("search", "resume=here")
    with pytest.raises(SystemExit, match="Give the same storage"):
        command(*words[:-1], "output_dir=here")


def test_a_shared_study_knows_its_data_by_content(command):
    for name in "ab":
        np.save(name, np.random.default_rng(ord(name)).random((30, 3)))
    words = ["search", "model=rbm", "dataset=arrays", "trainer.epochs=1", "storage=sqlite:///s.db"]
    words += ["trainer.batch_size=int(interval(4,16))"]
    command(*words, "dataset.path=a.npy", "trials=1")
    with pytest.raises(SystemExit, match="differs in its data"):
        command(*words, "dataset.path=b.npy", "trials=1")
    Path("a.npy").rename("moved.npy")
    with pytest.raises(SystemExit, match=r"a\.npy"):
        command(*words, "dataset.path=a.npy", "trials=2")
    assert "2 trials: 2 finished" in command(*words, "dataset.path=moved.npy", "trials=2")


def test_an_rbm_is_ranked_by_the_highest_likelihood(command):
    output = command(
        "search", "model=rbm", "model.hidden=8", "trainer.epochs=1", "trials=3", "output_dir=s"
    )
    scores = [dlzoo.load(f"s/{n}").metrics["val/log_likelihood"] for n in range(3)]
    assert f"Best on validation: trial {scores.index(max(scores))}," in output


def test_a_space_of_ones_own_may_be_nested_and_listed_and_the_command_wins(command):
    space = "trainer:\n  lr: [1e-3, 2e-3]\n  epochs: range(5,9)\nmodel.hidden: [[4], [4, 4]]\n"
    Path("mine.YML").write_text("\ufeff" + space.replace("\n", "\r\n"), encoding="utf-8")
    command("search", "model=mlp", "space=mine.YML", "trainer.epochs=1", "trials=1", "output_dir=s")
    assert set(json.loads(Path("s/sweep.json").read_text())["space"]) == {
        "trainer.lr",
        "model.hidden",
    }
    config = dlzoo.load("s/0").config
    assert config.trainer.lr in (0.001, 0.002) and config.model.hidden in ([4], [4, 4])


@pytest.mark.parametrize("model", Catalog().files("model"))
def test_every_model_has_a_space_whose_corners_it_accepts(model):
    dataset = "digit_strings" if model == "attention" else "digits"
    words = [f"model={model}", f"dataset={dataset}"]
    spec = StringSpec((1, 8, 8), "binary", classes=[0, 1])
    for trainer in compose(words).model.trainers:
        name = usual_space(config := compose([*words, f"trainer={trainer}"]), Catalog())
        assert (name == "backprop") == (trainer == "backprop" != config.model.trainers[0])
        space = read_space(name, Catalog())
        first, last = (
            compose([*words, f"trainer={trainer}", *corner]).flat() for corner in corners(space)
        )
        assert all(first[key] != last[key] for key in space)
        build_model(compose([*words, f"trainer={trainer}", *corners(space)[1]]), spec)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("metric=test/error", "ranks on nothing else"),
        ("dataset.val_size=0", "ranks on validation data"),
        ("trainer.batch_size=interval(16,64)", r"write int\(interval"),
        ("seed=0,1", "lucky"),
        ("trainer.lr=tag(log,interval(0,1))", "start above 0"),
        ("trainer.lrr=1,2", "Did you mean trainer.lr"),
        ("space=mpl", "Did you mean mlp"),
        ("trials=none", "whole number"),
    ],
)
def test_mistakes_are_named_before_any_folder_is_made(command, tmp_path, word, message):
    with pytest.raises(SystemExit, match=message):
        command("search", *MLP, word)
    assert not list(tmp_path.iterdir())
