"""From a user's file to predictions, codes and ONNX."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits, load_iris
from sklearn.linear_model import LogisticRegression, Ridge

import dlzoo
from dlzoo import DlzooError
from dlzoo.data.readers import table_files
from dlzoo.runs.folder import RunFolder
from dlzoo.runs.loading import build_data


@pytest.fixture(scope="module")
def flowers():
    iris = load_iris()
    frame = pd.DataFrame(iris.data, columns=["sepal", "sepal width", "petal", "petal width"])
    tags = [f"{n:04}" for n in range(150)]
    return frame.assign(
        tag=tags, bed=["north", "south"] * 75, kind=np.repeat(["$a$", "b", "=c"], 50)
    )


@pytest.fixture(scope="module")
def fit(tmp_path_factory, flowers):
    def fitted(*settings):
        folder = tmp_path_factory.mktemp("own")
        flowers.to_csv(folder / "x.csv", index=False)
        where = f"dataset.path={folder}/x.csv", f"output_dir={folder}/run"
        return dlzoo.fit("dataset=table", "dataset.keep=[tag]", *where, *settings)

    return fitted


@pytest.fixture(scope="module")
def classifier(fit):
    return fit("model=mlp", "dataset.target=kind", "trainer.epochs=40")


@pytest.fixture(scope="module")
def regressor(fit):
    return fit("model=mlp", "dataset.target=petal", "trainer.epochs=40")


@pytest.fixture(scope="module")
def autoencoder(fit):
    return fit("model=autoencoder", "trainer.pretrain.epochs=20", "trainer.finetune.epochs=60")


def test_sizes_left_to_the_data_are_stored_as_numbers(classifier):
    config = classifier.config
    assert (config.model.hidden, config.trainer.batch_size) == ([128, 128, 128], 16)


def test_the_baselines_are_scikit_learns_on_the_same_split(classifier, regressor):
    def fitted(run, linear):
        data = build_data(RunFolder(run.path).read_config())
        linear.fit(data.spec.prepare(data.train.x).numpy(), data.train.y.numpy())
        return linear, data.spec.prepare(data.test.x).numpy(), data.test.y.numpy()

    linear, x, y = fitted(classifier, LogisticRegression())
    nll = -linear.predict_log_proba(x)[np.arange(len(y)), y].mean()
    assert classifier.metrics["baseline/nll"] == pytest.approx(nll, 1e-4)
    linear, x, y = fitted(regressor, Ridge())
    mae = abs(linear.predict(x).ravel() - y.ravel()).mean() * regressor.spec.value_scales[0]
    assert regressor.metrics["baseline/mae"] == pytest.approx(mae, 1e-4)


def test_predict_streams_any_column_order_with_ids_labels_and_probabilities(
    classifier, flowers, command, monkeypatch
):
    monkeypatch.setattr(table_files, "_block_rows", lambda columns: 40)
    flowers[flowers.columns[::-1]].rename(columns=str.upper).to_csv("new.csv", index=False)
    command("predict", f"run={classifier.path}", "input=new.csv", "output=out.csv")
    out = pd.read_csv("out.csv", dtype={"tag": str})
    assert list(out)[:3] == ["tag", "prediction", "probability_$a$"]
    assert out.tag.tolist() == flowers.tag.tolist()
    assert (out.prediction == flowers.kind.replace("=c", "'=c")).mean() > 0.9
    np.testing.assert_allclose(out.iloc[:, 2:], classifier.predict_proba(flowers), atol=1e-6)


def test_a_late_bad_row_leaves_no_output(classifier, flowers, command, monkeypatch, tmp_path):
    monkeypatch.setattr(table_files, "_block_rows", lambda columns: 40)
    flowers.assign(petal=[1] * 149 + ["long"]).to_csv("new.csv", index=False)
    with pytest.raises(SystemExit, match="line 151: 'long' in column petal"):
        command("predict", f"run={classifier.path}", "input=new.csv", "output=out.csv")
    assert [file.name for file in tmp_path.iterdir()] == ["new.csv"]


def test_a_regressor_answers_in_the_targets_units_for_a_frame_or_an_array(regressor, flowers):
    run = dlzoo.load(regressor.path)
    assert abs(run.predict(flowers) - flowers.petal).mean() < 0.3
    np.testing.assert_array_equal(
        run.predict(flowers[run.spec.columns].to_numpy()), run.predict(flowers)
    )
    with pytest.raises(DlzooError, match="no column 'bed'"):
        run.predict(flowers.drop(columns="bed"))


def test_an_autoencoder_gives_codes_and_finds_the_odd_row(autoencoder, flowers, command):
    flowers.assign(sepal=flowers.sepal.mask(flowers.index == 7, 30)).to_parquet("new.parquet")
    for name in ("encode", "predict"):
        command(name, f"run={autoencoder.path}", "input=new.parquet", f"output={name}.csv")
    assert list(pd.read_csv("encode.csv")) == ["tag", "code_1", "code_2", "code_3"]
    assert pd.read_csv("predict.csv").anomaly.idxmax() == 7
    assert (autoencoder.reconstruct(flowers)[:, 5] == flowers.kind).mean() > 0.8


def test_a_model_that_needs_a_target_says_so(fit):
    with pytest.raises(DlzooError, match=r"needs a target. Set dataset\.target"):
        fit("model=mlp")


@pytest.mark.parametrize(
    ("name", "method"),
    [("classifier", "predict_proba"), ("regressor", "predict"), ("autoencoder", "encode")],
)
def test_onnx_takes_a_tables_own_values(request, command, flowers, name, method):
    run, flowers = request.getfixturevalue(name), flowers.copy()
    command("export", f"run={run.path}", "output=a.onnx")
    assert b".py" not in Path("a.onnx").read_bytes()
    session = onnxruntime.InferenceSession("a.onnx")
    about = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    flowers.loc[3, "sepal"] = np.nan
    numbered = flowers.assign(
        **{c: flowers[c].map(k.index) for c, k in about["categories"].items()}
    )
    [theirs] = session.run(None, {"x": numbered[about["columns"]].to_numpy(np.float32)})
    np.testing.assert_allclose(theirs.squeeze(), getattr(run, method)(flowers), atol=1e-4)


def test_a_folder_of_images_trains_predicts_by_file_and_exports(command):
    digits = load_digits(n_class=2)
    for n, (image, label) in enumerate(zip(digits.images[:80], digits.target, strict=False)):
        Path(folder := f"d/{['zero', 'one'][label]}").mkdir(parents=True, exist_ok=True)
        Image.fromarray((image * 15).astype("u1")).resize((24, 24)).save(f"{folder}/{n}.jpg")
    run = dlzoo.fit("model=lenet5", "dataset=images", "dataset.path=d", "trainer.epochs=10")
    command("predict", f"run={run.path}", "input=d", "output=out.csv")
    out = pd.read_csv("out.csv")
    assert len(out) == 80 and (out.file.str.split("/").str[0] == out.prediction).mean() > 0.9
    command("export", f"run={run.path}", "output=a.onnx")
    x = np.random.default_rng(0).random((5, 1, 24, 24), np.float32)
    [theirs] = onnxruntime.InferenceSession("a.onnx").run(None, {"x": x})
    np.testing.assert_allclose(theirs, run.predict_proba(x), atol=1e-3)
