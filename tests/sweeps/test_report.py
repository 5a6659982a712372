import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from scipy import stats

from dlzoo.config.compose import compose
from dlzoo.sweeps.comparison import Comparison
from dlzoo.sweeps.overlay import learning_curves
from dlzoo.sweeps.results import gather

TABLE = ["model=mlp", "dataset=table", "dataset.path=x.csv"]


def make_run(name, settings, val, test=0.5, digest=None, **spec):
    """As much of a run as a report reads."""
    (folder := Path("runs", name)).mkdir(parents=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(compose(settings).as_dict()))
    (folder / "dlzoo.json").write_text(json.dumps({"format": 1, "spec": {"digest": digest} | spec}))
    if val is not None:
        metrics = {"test/error": test, "val/error": val, "seconds": 1.0, "parameters": 61_000}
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


def test_settings_that_only_follow_from_the_model_come_after_the_chosen_ones(command):
    for model in ("mlp", "dbn"):
        for dropout in (0, 0.2):
            make_run(f"{model}{dropout}", [f"model={model}", f"model.dropout={dropout}"], val=0.1)
    command("report", "runs")
    assert list(table())[:3] == ["model", "model.dropout", "seeds"]
    assert "model.hidden" in table()


def test_a_repeated_seed_is_not_a_second_seed_and_changed_data_is_not_the_same(command):
    for name, digest in (("a", "old"), ("b", "old"), ("c", "new")):
        make_run(name, TABLE, val=0.1, digest=digest)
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
    latex = Path("runs/dlzoo-report.tex").read_text()
    assert r"{[}red{]}\textless{}b\textgreater{}\textbar{}\$x\textasciicircum{}\$ &" in latex
    assert r"10.00\%" in latex and latex.count(r"\begin{tabular}") == 1


def test_a_report_needs_runs_and_a_known_metric_but_not_torch(command):
    with pytest.raises(SystemExit, match="holds no finished run"):
        command("report", "runs")
    make_run("a", ["model=mlp"], val=0.1)
    with pytest.raises(SystemExit, match="Choose from: test/error"):
        command("report", "runs", "metric=val/eror")
    code = "import sys, dlzoo.report as r; r.main(['runs']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_every_difference_between_two_trainers_is_in_sight(command):
    configs = []
    for trainer in ("greedy", "backprop"):
        make_run(trainer, words := ["model=dbn", f"trainer={trainer}"], val=0.1)
        configs.append(compose(words).flat())
    output, (greedy, backprop) = command("report", "runs"), configs
    lines = {words[0]: set(words[1:]) for words in map(str.split, output.splitlines()) if words}
    assert lines["trainer[.finetune].lr"] == {"0.01", "0.002"} and "61,000" in output
    assert "[500,500,2000]" in lines["model.hidden"] and "trainer.pretrain.epochs=30" in output
    differing = {key for key in greedy | backprop if greedy.get(key) != backprop.get(key)}
    assert differing - set(table()) == {"trainer._target_"}


def test_over_seeds_the_interval_and_the_paired_test_are_scipys(command):
    errors = np.random.default_rng(0).random((2, 4)) / 10
    for (row, seed), error in np.ndenumerate(errors):
        words = ["model=mlp", f"model.dropout={row / 2}", f"seed={seed}"]
        make_run(f"{row}{seed}", words, val=1 - row, test=error)
    output, p = command("report", "runs"), stats.ttest_rel(*errors).pvalue
    assert table()["p"].tolist() == pytest.approx([np.nan, p], nan_ok=True) and f"{p:.3f}" in output
    low, high = stats.ttest_1samp(errors[1], 0).confidence_interval()
    assert table().loc[0, ["test/error low", "test/error high"]].tolist() == pytest.approx(
        [low, high]
    )


@pytest.mark.parametrize(("sizes", "overlap"), [([50, 10, 40], 40 / 60), (None, 0.2 / 0.8)])
def test_split_seeds_share_a_row_and_their_overlap_is_corrected_for(command, sizes, overlap):
    errors = np.random.default_rng(0).random((2, 3, 2)) / 10
    for (row, split, seed), error in np.ndenumerate(errors):
        words = [*TABLE, f"model.dropout={row / 2}", f"dataset.seed={split}", f"seed={seed}"]
        spec = {"digest": str(split), "content_digest": "same", "split_sizes": sizes}
        make_run(f"{row}{split}{seed}", words, val=row, test=error, **spec)
    command("report", "runs")
    assert table()[["seeds", "splits"]].to_numpy().tolist() == [[2, 3], [2, 3]]
    by_split, widening = errors.mean(axis=2), np.sqrt(1 + 3 * overlap)
    t = stats.ttest_rel(*by_split).statistic / widening
    assert table()["p"][1] == pytest.approx(2 * stats.t.sf(abs(t), 2))
    _, high = stats.t.interval(0.95, 2, by_split[0].mean(), stats.sem(by_split[0]) * widening)
    assert table()["test/error high"][0] == pytest.approx(high)


def test_rows_on_other_data_are_not_tested_against_each_other(command):
    for digest, seed in itertools.product("ab", (0, 1)):
        make_run(f"{digest}{seed}", [*TABLE, f"seed={seed}"], val=seed, test=seed, digest=digest)
    command("report", "runs")
    assert table()["p"].isna().tolist() == [True, True]


def test_what_only_evaluate_measures_can_be_reported(command):
    make_run("a", ["model=rbm"], val=0.1)
    evaluated = {"test/log_likelihood": -20.5, "method": "exact"}
    Path("runs/a/evaluation.json").write_text(json.dumps(evaluated))
    assert "-20.50" in command("report", "runs", "metric=test/log_likelihood")


def test_a_search_shows_no_test_score(command):
    for seed in (0, 1):
        make_run(str(seed), ["model=mlp", f"seed={seed}"], val=seed / 10)
    Path("runs/sweep.json").write_text(json.dumps({"kind": "search"}))
    shown = command("report", "runs") + Path("runs/dlzoo-report.tex").read_text()
    assert "val/error" in shown and "test/" not in shown


def test_learning_curves_are_overlaid_under_short_names_and_in_the_format_asked_for(command):
    for n, (file, seed) in enumerate(itertools.product(("a.csv", "b.csv"), (0, 1))):
        make_run(
            str(n), [*TABLE[:2], f"dataset.path=some/folder/{file}", f"seed={seed}"], n, digest=file
        )
        history = f"stage,epoch,val/error\npretrain,1,9\ntrain,1,{n}\ntrain,2,0\n"
        Path(f"runs/{n}/history.csv").write_text(history)
    comparison = Comparison(gather(Path("runs"))[0], None, with_test=True)
    [axes] = learning_curves(comparison, ["dataset.path"]).axes
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["a.csv", "b.csv"]
    assert [list(line.get_ydata()) for line in axes.lines[2::3]] == [[0.5, 0], [2.5, 0]]
    with pytest.raises(SystemExit, match="no figure_format"):
        command("report", "runs", "figure_format=jpg")
    command("report", "runs", "figure_format=pdf")
    assert Path("runs/dlzoo-report-curves.pdf").read_bytes().startswith(b"%PDF")
