import subprocess
import sys
from pathlib import Path

import hydra
import pytest

from dlzoo import DlzooError
from dlzoo.config.catalog import BUILT_IN, Catalog
from dlzoo.config.compose import compose, read_resume
from dlzoo.config.overrides import grid
from dlzoo.config.pairings import pairings


def test_model_and_data_pick_the_trainer_and_the_recipe():
    config = compose(["model=dbn", "dataset=mnist"])
    assert config.trainer.name == "greedy"
    assert config.model.arguments["hidden"] == [500, 500, 2000]
    assert config.recipes == ["recipe/dbn_mnist_greedy"]


def test_a_recipe_can_be_turned_off():
    config = compose(["model=dbn", "dataset=mnist", "recipe=null", "experiment=null"])
    assert (config.recipes, config.trainer.finetune["epochs"]) == ([], "auto")


def test_a_tilde_that_names_no_home_is_part_of_the_name():
    assert compose(["output_dir=~draft 1"]).output_dir == str(Path.cwd() / "~draft 1")


def test_a_recipe_does_not_leak_into_another_trainer():
    config = compose(["model=dbn", "dataset=mnist", "trainer=backprop"])
    assert config.recipes == []
    assert config.model.arguments["input_dropout"] == 0


def test_the_command_line_beats_the_experiment_which_beats_the_recipe():
    recipe = compose(["model=autoencoder", "dataset=mnist"])
    experiment = compose(["experiment=hinton2006_mnist"])
    typed = compose(["experiment=hinton2006_mnist", "trainer.pretrain.epochs=1"])
    assert recipe.trainer.pretrain["epochs"] != experiment.trainer.pretrain["epochs"] == 50
    assert typed.trainer.pretrain["epochs"] == 1


@pytest.mark.parametrize("name", Catalog().files("experiment"))
def test_every_experiment_is_valid(name):
    assert compose([f"experiment={name}"]).experiment == name


@pytest.mark.parametrize("name", Catalog().files("recipe"))
def test_every_recipe_is_valid_and_named_for_a_pairing(name):
    [settings] = [
        [f"model={model}", f"dataset={dataset}", f"trainer={trainer}"]
        for (model, trainer), datasets in pairings(Catalog()).items()
        for dataset in datasets
        if name == f"{model}_{dataset}_{trainer}"
    ]
    path = ["dataset.path=x"] if "path" in Catalog().section("dataset", settings[1][8:]) else []
    assert f"recipe/{name}" in compose(settings + path).recipes


@pytest.mark.parametrize("name", Catalog().files("recipe/data"))
def test_every_recipe_for_a_data_set_is_valid(name):
    model, trainer, dataset = next(
        (model, trainer, dataset)
        for (model, trainer), datasets in pairings(Catalog()).items()
        for dataset in datasets
        if name == f"{dataset}_{trainer}"
    )
    settings = [f"model={model}", f"trainer={trainer}", f"dataset={dataset}"]
    path = ["dataset.path=x"] if "path" in Catalog().section("dataset", dataset) else []
    assert f"recipe/data/{name}" in compose(settings + path).recipes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("model=lsmt", "Did you mean lstm"),
        ("recipe=typo", "no recipe 'typo'"),
        ("sead=1", "Did you mean seed"),
        ("model.hiden=5", "Did you mean model.hidden"),
        ("trainer.epochs=5", "Use trainer.pretrain.epochs or trainer.finetune.epochs"),
        ("model=mlp +trainer.epoch=5", "Did you mean trainer.epochs"),
        ("model=mlp trainer.epochs=-1", "trainer.epochs should be greater than or equal to 0"),
        ("model=mlp trainer.batch_size=0", "trainer.batch_size should be greater than 0"),
        ("model=mlp trainer.lr=nan", "trainer.lr should be a finite number"),
        ("model=mlp trainer.lr=fast", "trainer.lr should be a valid number"),
        ("model.hidden=[10,0]", "model.hidden should be greater than 0"),
        ("model.hidden=null", "model.hidden should be a valid list"),
        ("model.dropout=1", "model.dropout should be less than 1"),
        ("model.hidden=10,20", r"Write a list as \[1,2\], or add -m"),
        ("model.hidden=[10", "Can't read"),
        ("dataset.val_size=-3", "dataset.val_size should be"),
        ("precision=half", "precision should be 'auto', 'float32' or 'bfloat16'"),
        ("dbn", "Write KEY=VALUE"),
        ("model=rbm trainer=backprop", "Use trainer=contrastive"),
        ("model=lenet5 dataset=xor", "needs images.*\n.*works on: arrays, digits, fashion"),
        ("model=mlp dataset=xor augment.shift=1", "augment distorts images"),
        ("model=rbm dataset=jsb", "dataset=jsb needs memory.*\n.*\n.*works with: cnn_lstm, gru"),
        ("model=lstm dataset=text", "Add dataset.path=FILE"),
        ("model=lstm dataset.path=a.csv", "dataset=digits has no setting path"),
        ("resume=run seed=1", "leave out seed"),
    ],
)
def test_mistakes_are_named_with_their_mend(settings, message):
    with pytest.raises(DlzooError, match=message):
        read_resume(settings.split()) or compose(settings.split())


@pytest.mark.parametrize(
    "path", ["my runs/a b", "实验/一", "a=b", "é(1)#,[x]", "it's", "a\\b\\", "~/x", "7"]
)
def test_paths_are_taken_as_typed(path):
    assert compose([f"output_dir={path}"]).output_dir == str(Path(path).expanduser().absolute())


def test_a_misspelt_key_in_a_users_recipe_is_caught(tmp_path):
    (tmp_path / "recipe").mkdir()
    (tmp_path / "recipe/mine.yaml").write_text("# @package _global_\ntrainer: {epohcs: 3}")
    with pytest.raises(DlzooError, match=r"Did you mean trainer\.epochs"):
        compose(["model=mlp", "recipe=mine"], tmp_path)


def test_a_users_config_with_a_built_in_name_is_not_ignored(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/mlp.yaml").write_text("hidden: 3")
    with pytest.raises(DlzooError, match="Rename it"):
        compose([], tmp_path)


def test_a_callers_own_hydra_survives():
    with hydra.initialize_config_dir(str(BUILT_IN / "dataset"), version_base="1.3"):
        compose([])
        assert hydra.compose("mnist").val_size == 5000


def test_a_grid_crosses_values_but_not_lists_or_paths():
    assert grid(["seed=0,1", "model.hidden=[1,2]", "output_dir=a,b"]) == [
        ["seed=0", "model.hidden=[1,2]", "output_dir=a,b"],
        ["seed=1", "model.hidden=[1,2]", "output_dir=a,b"],
    ]


def test_a_mistake_is_found_without_importing_torch():
    script = (
        "import dlzoo, sys\n"
        "try: dlzoo.fit('model.hidden=0')\n"
        "except dlzoo.DlzooError: print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
