"""A row's answer depends on that row and the run alone, and can be matched to its row."""

import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from PIL import Image

import dlzoo
from dlzoo.data.readers import table_files
from dlzoo.runs import run as run_module

SEEDS = range(3)
BRIEFLY = ("trainer.epochs=2", "model.hidden=[8]")


def generated(seed, rows=80):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": [f"{n:04}" for n in range(rows)],
            "size": rng.normal(size=rows).round(3) * 10.0 ** rng.integers(5),
            "time": 1_700_000_000 + rng.integers(600, size=rows),
            "count": np.where(rng.random(rows) < 0.2, np.nan, rng.integers(999, size=rows)),
            "town": rng.choice(["北京", "Köln", "01", None], rows),
            "shift": rng.choice(["day", "night"], rows),
        }
    )
    return frame.assign(y=np.where(frame.time % 1000 > 300, "+ve", "-ve"))


def fitted(folder, frame, *settings):
    frame.to_csv(folder / "x.csv", index=False, encoding="gb18030")
    where = f"dataset.path={folder}/x.csv", f"output_dir={folder}/run", "dataset.encoding=gb18030"
    return dlzoo.fit("dataset=table", *where, *settings)


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier")
    return fitted(folder, generated(9), "model=mlp", "dataset.target=y", *BRIEFLY)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tables_row_has_one_answer_alone_in_any_order_and_format(
    classifier, seed, command, monkeypatch
):
    rng, frame = np.random.default_rng(seed), generated(seed, 30)
    frame.loc[rng.integers(29, size=3), "town"] = "Oslo"
    frame.loc[rng.integers(29, size=2)] = None
    expected = np.concatenate([classifier.predict_proba(frame[n : n + 1]) for n in range(30)])
    order = [*rng.permutation(29), 29]
    frame, expected = frame.iloc[order, rng.permutation(7)], expected[order]
    for given in (frame, frame[classifier.spec.columns].to_numpy()):
        np.testing.assert_allclose(classifier.predict_proba(given), expected, atol=1e-5)
    monkeypatch.setattr(table_files, "_block_rows", lambda columns: int(1 + 3 * seed))
    frame.to_csv("x.csv", index=False, encoding="gb18030")  # which the run remembers
    frame.to_csv("x.tsv", sep="\t", index=False, encoding="utf-16")
    frame.to_excel("x.xlsx", index=False), frame.to_parquet("x.parquet")
    for name in ("x.csv", "x.tsv", "x.xlsx", "x.parquet"):
        command("predict", f"run={classifier.path}", f"input={name}", f"output={name}.csv")
        out = pd.read_csv(f"{name}.csv", dtype={"id": str})
        np.testing.assert_allclose(out.iloc[:, 2:], expected, atol=1e-5, err_msg=name)
        assert out.id.fillna("").tolist() == frame.id.fillna("").tolist()
        assert set(out.prediction) <= {"+ve", "-ve"}


def test_onnx_keeps_the_seconds_of_a_unix_time(classifier, command):
    command("export", f"run={classifier.path}", "output=a.onnx")
    frame, spec = generated(1).fillna({"town": ""}), classifier.spec
    numbered = frame.assign(**{c: frame[c].map(k.index) for c, k in spec.categories.items()})
    x = numbered[spec.columns].to_numpy(np.float64)
    [theirs] = onnxruntime.InferenceSession("a.onnx").run(None, {"x": x})
    np.testing.assert_allclose(theirs, classifier.predict_proba(frame), atol=1e-5)


def test_a_run_that_cannot_be_written_to_still_gives_its_scores(classifier, monkeypatch, caplog):
    def refuse(path, values):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(run_module, "write_json", refuse)
    assert classifier.evaluate()["test/error"] == classifier.metrics["test/error"]
    assert "not saved" in caplog.text


@pytest.mark.parametrize(
    "settings",
    [
        "model=rbm model.hidden=8 trainer.epochs=10",
        "model=autoencoder model.hidden=[8,2] trainer.pretrain.epochs=5 trainer.finetune.epochs=20",
    ],
)
def test_what_training_never_saw_is_more_anomalous(tmp_path, settings):
    frame = generated(0, 200)
    run = fitted(tmp_path, frame, *settings.split())
    for changes in ({"town": frame.id, "shift": "dusk"}, {"size": np.nan, "time": np.nan}):
        assert (run.anomaly(frame.assign(**changes)) > run.anomaly(frame)).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_an_image_has_one_answer_alone_and_in_any_company(dbn_run, seed):
    rng = np.random.default_rng(seed)
    images = rng.integers(rng.choice([1, 2, 5, 17, 18], (20, 1, 1)), size=(20, 8, 8))
    alone = np.concatenate([dbn_run.predict_proba(image) for image in images])
    order = rng.permutation(20)
    pictures = [Image.fromarray(image) for image in images[order].astype("u1")]
    for given in (images[order], images[order].astype(float).reshape(20, -1), pictures):
        np.testing.assert_allclose(dbn_run.predict_proba(given), alone[order], atol=1e-5)


def test_short_texts_are_not_padded_to_a_long_one():
    run = dlzoo.load(Path(__file__).parents[1] / "fixtures/format_1/lstm")
    texts, steps = ["to", "to be or " * 100, "be", "or not to"], []
    alone = np.concatenate([run.predict_proba(text) for text in texts])
    run.model.register_forward_pre_hook(lambda model, inputs: steps.append(inputs[0].numel()))
    np.testing.assert_allclose(run.predict_proba(texts), alone, atol=1e-5)
    assert sum(steps) < 2 * sum(map(len, texts))


@pytest.mark.parametrize("dataset", ["arrays", "table"])
def test_flat_rows_are_squares_for_a_model_of_images(dataset):
    x, y = np.random.default_rng(0).integers(17, size=(60, 64)), np.arange(60) % 2
    np.savez("arrays.npz", x=x, y=y)
    pd.DataFrame(x).add_prefix("pixel").assign(y=y).to_csv("table.csv", index=False)
    words = f"dataset={dataset}", f"dataset.path={next(Path().glob(f'{dataset}.*'))}"
    run = dlzoo.fit("model=lenet5", *words, "dataset.target=y", "trainer.epochs=1")
    assert run.spec.shape == (1, 8, 8)
    np.testing.assert_array_equal(run.predict_proba(x), run.predict_proba(x.reshape(-1, 8, 8)))
    assert dlzoo.load(run.path).evaluate()["test/nll"] == pytest.approx(run.metrics["test/nll"])


@pytest.mark.parametrize("name", ["mlp", "autoencoder", "gru", "lstm"])
def test_an_older_run_on_a_users_file_is_scored_as_it_was_then(name):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/format_1", ".", dirs_exist_ok=True)
    run = dlzoo.load(name)
    scores = run.evaluate()
    shared = [key for key in run.metrics if key.startswith("test/") and key in scores]
    assert shared and [scores[k] for k in shared] == pytest.approx([run.metrics[k] for k in shared])
