import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from dlzoo.config.compose import compose


def make_run(name, settings, val, test=0.5, digest=None):
    """As much of a run as a report reads."""
    (folder := Path("runs", name)).mkdir(parents=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(compose(settings).as_dict()))
    (folder / "dlzoo.json").write_text(json.dumps({"format": 1, "spec": {"digest": digest}}))
    if val is not None:
        metrics = {"test/error": test, "val/error": val, "seconds": 1.0}
        (folder / "metrics.json").write_text(json.dumps(metrics))


def table():
    return pd.read_csv("runs/dlzoo-report.csv")


def test_seeds_share_a_row_and_validation_sets_the_order(command):
    errors = np.random.default_rng(0).random((2, 3)) * [[1], [0.1]]
    for (row, seed), error in np.ndenumerate(errors):
        words = ["model=mlp", f"trainer.lr={10**-row}", f"seed={seed}"]
        make_run(f"{row}/{seed}", words, val=error, test=1 - error)
    make_run("again", ["model=mlp", "trainer.lr=0.1"], val=None)
    output = command("report", "runs")
    assert list(table())[:2] == ["trainer.lr", "seeds"] and list(table()["trainer.lr"]) == [0.1, 1]
    np.testing.assert_allclose(table()["val/error mean"], errors.mean(axis=1)[::-1])
    np.testing.assert_allclose(table()["test/error std"], errors.std(axis=1, ddof=1)[::-1])
    cell = f"{errors[1].mean():.2%} ± {errors[1].std(ddof=1):.2%}"
    assert cell in output and cell in Path("runs/dlzoo-report.md").read_text(encoding="utf-8")
    assert "1 unfinished" in output and Image.open("runs/dlzoo-report.png").width > 300


def test_settings_that_only_follow_from_the_model_get_no_column(command):
    for model in ("mlp", "dbn"):
        for dropout in (0, 0.2):
            make_run(f"{model}{dropout}", [f"model={model}", f"model.dropout={dropout}"], val=0.1)
    command("report", "runs")
    assert list(table())[:3] == ["model", "model.dropout", "seeds"]


def test_a_repeated_seed_is_not_a_second_seed_and_changed_data_is_not_the_same(command):
    words = ["model=mlp", "dataset=table", "dataset.path=x.csv"]
    for name, digest in (("a", "old"), ("b", "old"), ("c", "new")):
        make_run(name, words, val=0.1, digest=digest)
    assert "1 repeated" in command("report", "runs")
    assert list(table()["data"]) == ["old", "new"] and list(table()["seeds"]) == [1, 1]


def test_users_text_stays_text_and_a_damaged_run_is_named(command):
    for name, target in (("a", "=1+1"), ("b", "[red]<b>|$x^$"), ("c", "y")):
        make_run(
            name, ["model=mlp", "dataset=table", "dataset.path=x", f"dataset.target={target}"], 0.1
        )
    Path("runs/c/metrics.json").write_text("{")
    output = command("report", "runs")
    assert "[red]<b>|$x^$" in output and "c/metrics.json" in output
    assert table()["dataset.target"][0] == "'=1+1"
    assert r"\[red\]\<b\>\|\$x^\$" in Path("runs/dlzoo-report.md").read_text()


def test_a_report_needs_runs_and_a_known_metric_but_not_torch(command):
    with pytest.raises(SystemExit, match="holds no finished run"):
        command("report", "runs")
    make_run("a", ["model=mlp"], val=0.1)
    with pytest.raises(SystemExit, match="Choose from: test/error"):
        command("report", "runs", "metric=val/eror")
    code = "import sys, dlzoo.report as r; r.main(['runs']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
