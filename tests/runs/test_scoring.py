"""Scores of other files, of several targets and of anomalies, against scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import percentileofscore
from sklearn.metrics import mean_absolute_error, roc_auc_score

import dlzoo
from dlzoo import DlzooError
from dlzoo.runs import percentiles
from dlzoo.runs.folder import RunFolder
from dlzoo.runs.loading import build_data


def rows(seed, count=120):
    rng = np.random.default_rng(seed)
    odd = np.arange(count) % 5 == 0
    a, b = rng.normal(size=(2, count)) * (1 + 2 * odd)
    frame = pd.DataFrame({"a": a, "b": b, "c": rng.choice(["x", "y"], count), "sum": a + b})
    return frame.assign(price=1000 - 50 * a, kind=np.where(odd, "fraud", "honest")).round(3)


def fitted(folder, frame, *settings):
    frame.to_csv(folder / "x.csv", index=False)
    where = "dataset=table", f"dataset.path={folder}/x.csv", f"output_dir={folder}/run"
    return dlzoo.fit(*where, "model.hidden=8", "trainer.epochs=2", *settings)


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("own"), rows(0), "model=mlp", "dataset.target=kind")


def test_any_labelled_input_is_scored_and_the_runs_own_scores_stay(classifier, command, caplog):
    new = rows(1)
    new.assign(kind=new.kind.str.upper())[new.columns[::-1]].to_csv("new.csv", index=False)
    new.to_parquet("new.parquet")
    error = (classifier.predict(new) != new.kind).mean()
    for source in ("new.csv", "new.parquet", new, (new.drop(columns="kind"), new.kind)):
        assert classifier.evaluate(input=source)["test/error"] == pytest.approx(error)
    caplog.set_level("INFO", "dlzoo")
    command("evaluate", f"run={classifier.path}", "input=new.csv")
    assert f"{error:.2%}" in caplog.text
    assert not (classifier.path / "evaluation.json").exists()


def test_rows_without_a_label_are_counted_and_a_strange_label_is_refused(classifier, caplog):
    new = rows(1)
    assert classifier.evaluate(input=new.assign(kind=new.kind[:100]))["examples"] == 100
    assert "100 of 120" in caplog.text
    with pytest.raises(DlzooError, match="input has unsure"):
        classifier.evaluate(input=new.replace("fraud", "unsure"))
    with pytest.raises(DlzooError, match="needs the column kind"):
        classifier.evaluate(input=new.drop(columns="kind"))


def test_a_run_on_a_built_in_set_scores_arrays(dbn_run):
    x, y = np.random.default_rng(0).integers(17, size=(30, 64)), np.arange(30) % 10
    assert dbn_run.evaluate(input=(x, y))["test/error"] == (dbn_run.predict(x) != y).mean()


def test_of_a_divided_file_only_the_test_part_is_scored(dbn_run):
    x, y = np.zeros((30, 64)), np.arange(30) % 10
    np.savez("x.npz", x_train=x[:20], y_train=y[:20], x_test=x[20:], y_test=y[20:])
    assert dbn_run.evaluate(input="x.npz")["examples"] == 10


def test_the_end_of_a_series_or_a_text_scores_as_the_test_split_did(tmp_path):
    days = rows(0).assign(day=pd.date_range("2024-01-01", periods=120))[["day", "price"]]
    days.to_csv("days.csv", index=False)
    (tmp_path / "all.txt").write_text(text := "the cat sat on a mat\n" * 50)
    (tmp_path / "end.txt").write_text(text[-100:])
    for dataset, path, end in (("series", "days.csv", days[-28:]), ("text", "all.txt", "end.txt")):
        sizes = "dataset.window=4", f"dataset.test_size={100 if dataset == 'text' else 24}"
        where = f"dataset={dataset}", f"dataset.path={path}", f"output_dir={dataset}"
        run = dlzoo.fit("model=rnn", "model.hidden=4", "trainer.epochs=1", *sizes, *where)
        key = f"test/{run.task.ranking.primary}"
        assert run.evaluate(input=end)[key] == pytest.approx(run.metrics[key], 1e-5)


def test_several_targets_keep_their_names_and_units(tmp_path, command, caplog):
    frame, new = rows(0), rows(1)
    frame.loc[:9, "price"] = np.nan
    run = fitted(tmp_path, frame, "model=mlp", "dataset.target=[price, sum]")
    assert sum(run.spec.split_sizes) == 110
    assert "10 lack price" in caplog.text
    new.to_csv("new.csv", index=False)
    command("predict", f"run={run.path}", "input=new.csv", "output=out.csv")
    out = pd.read_csv("out.csv")
    assert list(out) == ["prediction_price", "prediction_sum"]
    assert out.mean().tolist() == pytest.approx([1000, 0], abs=50)
    mae = mean_absolute_error(new[["price", "sum"]], out)
    assert run.evaluate(input="new.csv")["test/mae"] == pytest.approx(mae, 1e-5)
    assert run.evaluate()["test/mae"] == pytest.approx(run.metrics["test/mae"])


def test_anomalies_get_a_percentile_and_an_auc(tmp_path, command):
    (new := rows(1).replace({"c": {"y": "unseen"}})).to_csv("new.csv", index=False)
    settings = "model=rbm", "dataset.target=kind", "dataset.test_path=new.csv"
    run = fitted(tmp_path, rows(0), *settings)
    command("predict", f"run={run.path}", "input=new.csv", "output=out.csv")
    out = pd.read_csv("out.csv")
    assert run.metrics["test/auc"] == pytest.approx(roc_auc_score(new.kind == "fraud", out.anomaly))
    val = build_data(RunFolder(run.path).read_config()).val
    usual = run.task.anomaly(run.spec.prepare(val.x)).detach()
    np.testing.assert_allclose(out.percentile, percentileofscore(usual, out.anomaly, "weak"))
    mostly_fraud = new[(new.kind == "fraud") | (new.index < 5)]
    assert run.evaluate(input=mostly_fraud)["test/auc"] == pytest.approx(
        roc_auc_score(mostly_fraud.kind == "fraud", run.anomaly(mostly_fraud))
    )
    (run.path / percentiles.FILE).unlink()  # as in an older run
    command("predict", f"run={run.path}", "input=new.csv", "output=older.csv")
    assert pd.read_csv("older.csv").equals(out[["anomaly"]])
