"""The whole matrix of models, trainers and data sets, and each family's whole life."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import assert_same_weights
from pairings import cut_short, own_files

import dlzoo
from dlzoo import DlzooError, data
from dlzoo.config.catalog import Catalog
from dlzoo.config.compose import compose
from dlzoo.config.pairings import pairings, pairings_table
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.reporting.board import Board
from dlzoo.runs import building, checkpoints, loading
from dlzoo.runs.folder import RunFolder
from dlzoo.training.auto_sizes import adapted
from dlzoo.training.loop import Observer

CATALOG = Catalog()
PAIRINGS = pairings(CATALOG)
DATASETS = sorted(CATALOG.files("dataset").keys() - {"memory"})


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return own_files(tmp_path_factory.mktemp("own"), size=100)


def stand_in(name, files):
    """A few examples of a downloaded data set's kind, made here."""
    images = Split(torch.randint(256, (60, 1, 28, 28), dtype=torch.uint8), torch.arange(60) % 10)
    if name in ("ptb", "shakespeare"):
        tokens = "words" if name == "ptb" else "characters"
        return loading.build_data(
            compose(["model=rnn", "dataset=text", *files["text"], f"dataset.tokens={tokens}"])
        )
    if name == "digit_strings":
        spec, examples = (
            data.builtin.strings.StringSpec((1, 36, 128), "binary", 255, classes=[*range(10)]),
            data.builtin.strings.scatter(images, 60, torch.Generator()),
        )
    elif name == "jsb":
        spec = data.specs.sequences.FrameSpec((9, 88), "binary", values=88, next_frame=True)
        examples = data.specs.sequences.next_steps(
            [torch.rand(3 + n % 7, 88).round() for n in range(60)]
        )
    elif name == "newsgroups":
        spec = Spec((50,), "softmax", classes=[*range(10)], vocabulary=[*map(str, range(50))])
        examples = Split(torch.randint(3, (60, 50)).float(), images.y)
    elif name == "faces":
        spec, examples = Spec((1, 28, 28), "gaussian", 255, [0.5] * 784, 0.3), Split(images.x)
    elif name == "binarized_mnist":
        spec, examples = Spec((1, 28, 28), "binary", 255), Split((images.x > 127).byte() * 255)
    else:
        spec, examples = Spec((1, 28, 28), "binary", 255, classes=[*range(10)]), images
    return Data(spec, examples, examples, examples)


def few_examples(config, files):
    if {"mirrors", "source"} & set(config.dataset.arguments):
        whole = stand_in(config.dataset.name, files)
    else:
        whole = loading.build_data(config)
    return Data(whole.spec, whole.train[:8], whole.val[:4], whole.test[:4])


@pytest.mark.parametrize("dataset", DATASETS)
def test_every_pairing_trains_or_is_refused_with_its_reason(dataset, files):
    examples = None
    for model, trainer in PAIRINGS:
        words = [f"model={model}", f"trainer={trainer}", f"dataset={dataset}"]
        words += [*files.get(dataset, []), *cut_short(trainer, 1), "device=cpu"]
        if dataset not in PAIRINGS[model, trainer]:
            with pytest.raises(DlzooError, match=rf"needs .+, which .+ lacks.\n  {model} works on"):
                compose(words)
            continue
        fewer = ["dataset.size=20", "dataset.val_size=4", "dataset.test_size=4"]
        config = compose(words + fewer * (dataset in ("curves", "adding")))
        if dataset == "series":  # whose examples depend on whether the model needs targets
            examples = None
        if dataset == "table" and "sequences" in config.model.needs:
            with pytest.raises(DlzooError, match=r"dataset\.group"):
                few_examples(config, files)
            continue
        examples = examples or few_examples(config, files)
        if dataset == "table" and "images" in config.model.needs:
            with pytest.raises(DlzooError, match="not squares of pixels"):
                building.build_training(adapted(config, examples), examples)
            continue
        training = building.build_training(adapted(config, examples), examples, scored=False)
        before = [parameter.clone() for parameter in training.model.parameters()]
        training.run(Observer())
        assert all(math.isfinite(row["loss"]) for row in training.history), words
        assert not all(map(torch.equal, before, training.model.parameters())), words


@pytest.mark.parametrize("model", CATALOG.files("model"))
def test_a_trainer_that_does_not_suit_the_model_is_refused_with_those_that_do(model):
    for trainer in CATALOG.files("trainer"):
        if (model, trainer) not in PAIRINGS:
            with pytest.raises(DlzooError, match=f"can't be trained by trainer={trainer}. Use"):
                compose([f"model={model}", f"trainer={trainer}"])


def test_the_manuals_table_is_the_one_that_the_configs_give():
    page = Path(__file__).parents[1] / "docs/models.md"
    assert pairings_table(CATALOG) in page.read_text(encoding="utf-8"), "dlzoo list --pairings"


@pytest.mark.parametrize(
    ("model", "trainer", "dataset"),
    [
        ("perceptron", "perceptron", "table"),
        ("mlp", "backprop", "table"),
        ("lenet5", "backprop", "images"),
        ("cnn", "backprop", "arrays"),
        ("rnn", "backprop", "arrays"),
        ("lstm", "backprop", "text"),
        ("peephole_lstm", "backprop", "text"),
        ("gru", "backprop", "series"),
        ("cnn_lstm", "backprop", "series"),
        ("attention", "backprop", "digit_strings"),
        ("rbm", "contrastive", "arrays"),
        ("dbn", "greedy", "images"),
        ("dbn", "up_down", "arrays"),
        ("autoencoder", "greedy", "table"),
        ("stacked_autoencoder", "greedy", "arrays"),
    ],
)
def test_each_family_goes_through_every_command(
    model, trainer, dataset, files, command, monkeypatch
):
    words = [f"model={model}", f"trainer={trainer}", f"dataset={dataset}", "device=cpu"]
    words += [*files.get(dataset, []), *cut_short(trainer, 2)]
    words += ["model.hidden=8"] * ("lstm" in model or model == "attention")
    source = words[4].removeprefix("dataset.path=")
    if dataset == "digit_strings":
        strings = stand_in(dataset, files)
        monkeypatch.setattr(data, "digit_strings", lambda **_: strings)
        np.save(source := "strings.npy", strings.test.x[:3])
    elif dataset == "text":
        Path(source := "lines.txt").write_text("the\nof\n")
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    write = RunFolder.write_checkpoint

    def die_after_an_epoch(folder, state):
        write(folder, state)
        if state["history"]:
            raise SystemExit("killed")

    with monkeypatch.context() as patch:
        patch.setattr(Board, "add_figures", lambda *_: None)
        whole = dlzoo.fit(*words)
        patch.setattr(RunFolder, "write_checkpoint", die_after_an_epoch)
        with pytest.raises(SystemExit, match="killed"):
            command("train", *words, "output_dir=run")
    command("train", "resume=run")
    assert_same_weights((run := dlzoo.load("run")).model, whole.model)

    command("evaluate", "run=run", "steps=20", "chains=4")
    scores = run._folder.evaluation.read_text()
    for key, value in whole.metrics.items():
        annealed = "/log_likel" in key and '"log_z_reverse"' in scores  # so estimated anew
        assert key == "seconds" or f'"{key}": {"" if annealed else value}' in scores
    for name in ("predict", "encode"):
        if name == "predict" or name in run.abilities:
            command(name, "run=run", f"input={source}", f"output={name}.npy")
            method = getattr(whole, name if name in run.abilities else "anomaly")
            blocks = [method(rows) for _, rows in run.spec.blocks(Path(source))]
            np.testing.assert_array_equal(np.load(f"{name}.npy"), np.concatenate(blocks))
    if "sample" in run.abilities:
        command("sample", "run=run", "n=3", f"output=new.{'txt' if dataset == 'text' else 'npy'}")
        written = Path("new.txt").read_text() if dataset == "text" else np.load("new.npy")
        np.testing.assert_array_equal(written, whole.sample(3))
