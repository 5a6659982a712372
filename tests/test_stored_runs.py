"""Runs that an earlier dlzoo wrote must open, and answer as they did then."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import dlzoo
from dlzoo.config.catalog import Catalog
from dlzoo.config.compose import compose
from dlzoo.runs.folder import FORMAT, RunFolder

FIXTURES = Path(__file__).with_name("fixtures")
ANSWERS = sorted(FIXTURES.glob("format_*/*.npz"))


@pytest.mark.parametrize("file", ANSWERS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_stored_run_gives_its_stored_answers(file):
    run, stored = dlzoo.load(file.with_suffix("")), dict(np.load(file))
    x = stored.pop("x")
    assert set(stored) == set(run.abilities) - {"decode", "fill", "sample"} and run.history
    for method, expected in stored.items():
        found = getattr(run, method)(x if x.ndim else file.with_name(str(x)))
        if expected.dtype.kind == "f":
            found = found[:, 0].astype(float) if found.dtype == object else found
            np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)
        else:
            np.testing.assert_array_equal(found, expected)


def test_the_current_format_has_a_fixture_of_every_model():
    stored = {file.stem for file in ANSWERS if file.parent.name == f"format_{FORMAT}"}
    assert stored >= set(Catalog().files("model"))


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("format_*")), ids=lambda path: path.name)
def test_a_stored_checkpoint_trains_on_to_the_stored_weights(folder):
    shutil.copytree(folder / "unfinished_dbn", "run")
    resumed, whole = dlzoo.fit("resume=run"), dlzoo.load(folder / "dbn")
    torch.testing.assert_close(
        resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=1e-4
    )
    assert len(resumed.history) == len(whole.history)


@pytest.mark.parametrize("name", ["dbn", "perceptron"])
def test_a_stored_config_is_the_same_as_one_with_todays_neutral_settings(name):
    stored = RunFolder(Path(__file__).parent / "fixtures/format_1" / name).read_config()
    today = compose([f"model={name}"])
    assert today.flat().keys() > stored.flat().keys()
    assert today.identity().keys() == stored.identity().keys()
    assert today.identity().get("trainer.pretrain.momentum") in (None, 0.9)
