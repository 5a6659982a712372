import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hydra
import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from helpers import assert_same_weights
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.types import RunMode
from omegaconf import OmegaConf

import dlzoo
from dlzoo import DlzooError
from dlzoo.config import merging
from dlzoo.config.catalog import BUILT_IN, Catalog
from dlzoo.config.compose import Composer, compose
from dlzoo.runs.folder import RunFolder
from dlzoo.runtime.device import using_threads

FIXTURES = Path(__file__).parents[1] / "fixtures/format_1"
MLP = ["model=mlp", "model.hidden=8", "trainer.epochs=1", "device=cpu"]
GLOBAL = "# @package _global_\n"


def write(name, text):
    (file := Path("own", name)).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def output_of(*words, **environment):
    script = "import sys, dlzoo.__main__ as m; m.main(); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", script, *words]
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def test_files_that_are_read_once_merge_as_hydra_merges_them():
    composer = Composer(catalog := Catalog())
    loader = ConfigLoaderImpl(merging.search_path(catalog))
    for words in [
        ["experiment=hinton2006_mnist"],
        ["model=dbn", "dataset=mnist", "trainer.finetune.lr=0.5"],
        ["model=dbn", "dataset=mnist"],
        ["model=lstm", "dataset=jsb"],
        ["model=autoencoder"],
    ]:
        with merging.own_hydra():
            hydras = loader.load_configuration("config", words, RunMode.RUN)
        ours = composer.compose(words).as_dict()
        for group in ("model", "dataset", "trainer", "augment"):
            expected = OmegaConf.to_container(hydras[group], resolve=True)
            expected.pop("model_hidden", None)
            assert {key: v for key, v in ours[group].items() if key != "name"} == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("experiment/mine.yaml", "seed: 7", "@package _global_"),
        ("experiment/mine.yaml", f"seed: 7\n{GLOBAL}", "@package _global_"),
        ("experiment/mine.yaml", "defaults: [override /model: mlp]", "@package _global_"),
        ("experiment/mine.yaml", f"{GLOBAL}sead: 7", "Did you mean seed"),
        ("experiment/mine.yaml", f"{GLOBAL}trainer.epochs: 7", "no setting 'trainer.epochs'"),
        ("experiment/mine.yaml", f"{GLOBAL}experiment: other", "can't set experiment"),
        ("experiment/mine.yaml", f"{GLOBAL}hydra: {{mode: MULTIRUN}}", "not use hydra.mode"),
        ("experiment/mine.yaml", f"{GLOBAL}defaults: [override /hydra/launcher: joblib]", "-m"),
        ("recipe/mlp_digits_backprop.yaml", "seed: 7", "@package _global_"),
        ("recipe/mlp_digits_backprop.yml", f"{GLOBAL}seed: 7", r"end in \.yaml"),
        ("recipes/mlp_digits_backprop.yaml", f"{GLOBAL}seed: 7", "folder to recipe"),
        ("recipe/any/mlp.yaml", f"{GLOBAL}seed: 7", "MODEL_TRAINER"),
    ],
)
def test_settings_in_a_users_file_are_never_ignored(name, text, message):
    write("experiment/mine.yaml", f"{GLOBAL}precision: float32")
    write(name, text)
    with pytest.raises(DlzooError, match=message):
        compose(["model=mlp", "experiment=mine"], "own")


def test_a_global_file_with_its_settings_at_the_top_is_named():
    write("dataset/mine.yaml", f"{GLOBAL}_target_: dlzoo.data.digits")
    with pytest.raises(DlzooError, match="indent them under 'dataset:'"):
        compose(["dataset=mine"], "own")


def test_a_search_space_that_names_a_setting_twice_is_refused(command):
    write("space.yaml", "trainer.lr: [0.1, 0.2]\ntrainer.lr: [0.3, 0.4]")
    with pytest.raises(SystemExit, match="duplicate key"):
        command("search", *MLP, "space=own/space.yaml", "trials=1")


@pytest.mark.parametrize(
    ("words", "folder"),
    [
        ("output_dir=runs/${seed}", "runs/0"),
        ("output_dir=实验/${model.name}-${seed} seed=3", "实验/dbn-3"),
        ("hydra.run.dir=runs/${tag} +tag=a", "runs/a"),
        ("hydra.run.dir=one hydra.sweep.dir=many", "one"),
        ("output_dir=${oc.env:PLACE}/b", "there/b"),
        ("output_dir=${dataset.target} dataset=table dataset.path=a.csv dataset.target=y", "y"),
        (r"output_dir=\${seed}", "${seed}"),
    ],
)
def test_paths_are_interpolated(monkeypatch, words, folder):
    monkeypatch.setenv("PLACE", str(Path("there").absolute()))
    assert compose(words.split()).output_dir == str(Path(folder).absolute())


def test_a_files_hydra_section_gives_the_folder_unless_the_command_does():
    write("experiment/mine.yaml", GLOBAL + "hydra: {run: {dir: 'r${seed}'}, sweep: {dir: s}}")
    one, many = Composer(Catalog("own")), Composer(Catalog("own"), sweep=True)
    assert Path(one.compose(["experiment=mine"]).output_dir).name == "r0"
    assert Path(many.compose(["experiment=mine"]).output_dir).name == "s"
    assert Path(one.compose(["experiment=mine", "output_dir=x"]).output_dir).name == "x"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train output_dir=${sead}", "Can't fill in.*output_dir.*sead"),
        ("train +sead=1", "Did you mean seed"),
        ("train hydra.sweep.dir=s", "hydra.run.dir=FOLDER"),
        ("train -m hydra/sweeper=optuna", "dlzoo search"),
        ("train -m seed=0,1 output_dir=runs/${seed}", "one output_dir"),
        ("search trainer.lr=0.1,0.2 model=mlp output_dir=${trainer.lr}", "one output_dir"),
        ("train --config-name gone", "no gone.yaml"),
        ("predict run=r input=a.csv output=${seed}.csv", "Can't fill in"),
    ],
)
def test_mistakes_are_named_and_make_no_folder(command, tmp_path, words, message):
    with pytest.raises(SystemExit, match=message):
        command(*words.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "words", ["train -m seed=0,1 hydra.sweep.dir=", "search seed=0 model.dropout=0,0.1 output_dir="]
)
def test_a_sweeps_folder_is_interpolated_once(command, words):
    trials = ["trials=1"] if words.startswith("search") else []
    command(*(words + "${tag}/${model.name}-${now:%f}").split(), *MLP, "+tag=all", *trials)
    [folder] = Path("all").glob("mlp-[0-9]*")
    assert dlzoo.load(folder / "0").config.seed == 0


def test_cfg_prints_each_job_with_a_new_key_filled_in(command):
    words = "model=mlp", "model.hidden=[${width},${width}]"
    for flags in (["--cfg"], ["--cfg", "job", "--resolve"], ["--cfg=job"]):
        alone = yaml.safe_load(command("train", *flags, *words, "+width=4"))
        assert alone["model"]["hidden"] == [4, 4] and "width" not in alone
    printed = command("train", "-m", "--cfg", "job", "--resolve", *words, "+width=4,6", "workers=2")
    assert [job["model"]["hidden"] for job in yaml.safe_load_all(printed)] == [[4, 4], [6, 6]]


def test_a_users_primary_file_builds_on_the_built_in_one():
    write("study.yaml", "defaults: [config, override model: mlp, _self_]\nn: 5\nseed: ${n}")
    for catalog in (Catalog(None, "own", "study"), Catalog("own", None, "study.yaml")):
        config = Composer(catalog).compose(["dataset=mnist"])
        assert (config.seed, config.recipes) == (5, ["recipe/mlp_mnist_backprop"])


def test_a_run_repeats_from_its_config_bit_for_bit(command):
    x = np.random.default_rng(0).normal(size=(80, 2))
    pd.DataFrame({"a": x[:, 0], "1e3": x[:, 1], "${y}": x[:, 0] > 0}).to_csv("t.csv", index=False)
    data = "dataset=table", "dataset.path=t.csv", r"dataset.target=\${y}", "dataset.keep=[1e3]"
    with using_threads(2):
        first = dlzoo.fit(*data, model="mlp", seed=3, trainer={"epochs": 2}, output_dir=Path("a"))
    command("train", "--config-path", "a", "--config-name", "config", "output_dir=b")
    again = dlzoo.load("b")
    assert_same_weights(first.model, again.model)
    assert {**again.config, "output_dir": 0} == {
        **first.config,
        "output_dir": 0,
    } and first.config.seed == 3
    assert RunFolder("b").read_workforce() == (2, 1)

    Path("t.csv").write_text(Path("t.csv").read_text().replace("True", "False", 1))
    other = dlzoo.fit("trainer.epochs=1", config_path="a")
    assert len(other.history) == 1 and other.path.parent.name == "outputs"
    assert "data has changed" in (other.path / "train.log").read_text()


def test_a_run_of_the_first_format_repeats():
    again = dlzoo.fit(config_path=FIXTURES / "dbn", output_dir="again")
    stored = dlzoo.load(FIXTURES / "dbn").model.state_dict()
    torch.testing.assert_close(again.model.state_dict(), stored, rtol=0, atol=1e-4)


@pytest.mark.parametrize("files", [["config.yaml", "dlzoo.json"], ["config.yaml"]])
@pytest.mark.parametrize("start", ["train", "train -m seed=0,1", "search model.dropout=0,0.1"])
def test_a_strangers_config_needs_trust_for_foreign_code(command, files, start):
    Path("own").mkdir()
    for name in files:
        shutil.copy(FIXTURES / "dbn" / name, "own")
    write("config.yaml", Path("own/config.yaml").read_text().replace("dlzoo.models", "theirs"))
    with pytest.raises(SystemExit, match=r"theirs\.DBN.*--trust"):
        command(*start.split(), "--config-path", "own")
    with pytest.raises(SystemExit, match="Can't import the model theirs"):
        command("train", "--config-path", "own", "--trust", "output_dir=new")


def test_threads_compose_side_by_side_and_leave_a_callers_hydra_alone():
    with hydra.initialize_config_dir(str(BUILT_IN / "dataset"), version_base="1.2"):
        with ThreadPoolExecutor(6) as pool:
            configs = pool.map(lambda seed: compose([f"seed={seed}", "model=mlp"]), range(12))
            assert [config.seed for config in configs] == list(range(12))
        assert "val_size" in hydra.compose("mnist") and str(hydra.version.getbase()) == "1.2"


def test_info_shows_the_files_behind_a_command_without_torch():
    assert "recipe/mlp_mnist_backprop" in output_of("train", "--info", "model=mlp", "dataset=mnist")


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("dlzoo tr", ["train"]),
        ("dlzoo train -m output_dir=é model=ml", ["model=mlp"]),
        ("dlzoo train --trust model=mlp trainer.ep", ["trainer.epochs="]),
    ],
)
def test_the_shell_is_offered_commands_files_and_settings(line, offers):
    assert output_of("-sc", "query=bash", COMP_LINE=line).split() == offers
