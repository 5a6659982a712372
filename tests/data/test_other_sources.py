"""Arrays in other formats, images on other scales, data in memory, and torchvision's sets."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from scipy import io, sparse
from torch.utils.data import TensorDataset

from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.data.specs.spec import Spec
from dlzoo.data.user.memory import in_memory
from dlzoo.runs.loading import build_data
from dlzoo.sklearn import DBNClassifier

RNG = np.random.default_rng(0)
PIXELS = RNG.integers(256, size=(40, 6, 6), dtype=np.uint8)
VECTORS = np.where(RNG.random((40, 5)) < 0.6, RNG.normal(size=(40, 5)), 0)
LABELS = np.arange(40) % 2


def read(dataset, *settings):
    return build_data(compose(["model=rbm", f"dataset={dataset}", *settings]))


def arrays(*settings, **named):
    np.savez("a.npz", **named)
    return read("arrays", "dataset.path=a.npz", *settings)


def save_hdf5(path):
    with h5py.File(path, "w") as file:
        file["x"] = VECTORS


@pytest.mark.parametrize(
    ("path", "save"),
    [
        ("x.mat", lambda path: io.savemat(path, {"X": VECTORS})),
        ("x.mat", lambda path: io.savemat(path, {"X": sparse.csc_matrix(VECTORS)})),
        ("x.h5", save_hdf5),
        ("x.npz", lambda path: sparse.save_npz(path, sparse.csr_matrix(VECTORS))),
        ("x.npz", lambda path: sparse.save_npz(path, sparse.coo_array(VECTORS))),
    ],
)
def test_other_formats_give_the_same_arrays(path, save):
    save(path)
    data, plain = read("arrays", f"dataset.path={path}"), arrays(x=VECTORS)
    assert data.spec == plain.spec and data.test.x[:].equal(plain.test.x)
    np.testing.assert_array_equal(data.spec.store(path), VECTORS)


@pytest.mark.parametrize(
    ("labels", "classes", "used"),
    [([0, 1, 2, -1], [0, 1, 2], 30), ([-1, 1], [-1, 1], 40), ([0, 1, np.nan, 1], [0, 1], 30)],
)
def test_minus_one_is_no_class_unless_the_other_is_one(labels, classes, used):
    data = arrays(x=VECTORS, y=np.resize(labels, 40))
    assert data.spec.classes == classes
    assert len(data.train) + len(data.val) + len(data.test) == used


def test_an_estimator_leaves_unlabelled_rows_out():
    model = DBNClassifier([4], pretrain_epochs=1, epochs=1)
    assert model.fit(VECTORS, np.resize([3, 5, -1], 40)).classes_.tolist() == [3, 5]


def test_arrays_have_marks_for_missing_values_and_labels_in_one_case(caplog):
    x, y = np.where(np.arange(40)[:, None] % 5, VECTORS, -200), np.resize(["No", "Yes", "yes"], 40)
    assert arrays(x=x, y=y).spec.classes == ["No", "Yes"]
    assert "set dataset.missing=[-200]" in caplog.text
    assert arrays("dataset.missing=[-200]", x=x).spec.store(x).isnan().sum() == 40


def test_copies_of_an_image_stay_in_one_split():
    data = arrays(x=np.concatenate([PIXELS, PIXELS]))
    assert not (data.train.x[:, None] == data.test.x).flatten(2).all(dim=2).any()
    few = arrays(x=np.concatenate([PIXELS[:4]] * 3))
    assert [len(few.train), len(few.val), len(few.test)] == [6, 3, 3]


@pytest.mark.parametrize("white", [16, 255])
@pytest.mark.parametrize("kind", [int, np.uint8, bool, float])
def test_images_of_0_and_1_are_black_and_white_in_any_type_and_company(white, kind):
    spec, drawing = Spec((1, 6, 6), "binary", white), PIXELS[:1] > 127
    assert spec.prepare(spec.store(drawing.astype(kind))).numpy().tolist() == [drawing.tolist()]
    batch = np.concatenate([drawing.astype(kind), PIXELS[:3] % 17])
    assert spec.prepare(spec.store(batch))[:1].numpy().tolist() == [drawing.tolist()]


def test_a_run_that_trained_on_nearly_black_images_keeps_them_so():
    dark = PIXELS % 2
    spec = arrays(x=np.concatenate([PIXELS, dark])).spec
    np.testing.assert_array_equal(spec.store(dark)[:, 0], dark)


def test_one_bright_image_does_not_rescale_the_others(caplog):
    spec, digits = Spec((1, 6, 6), "binary", 16), PIXELS.astype(int) % 17
    assert spec.store([*digits, digits[0] + 1])[:-1].equal(spec.store(digits))
    assert "1 of the images have values beyond it" in caplog.text
    with pytest.raises(DlzooError, match=r"from 0 to 16, .* image 40 runs from"):
        spec.store([*digits, PIXELS[0]])


def test_deep_images_take_the_white_of_training():
    Path("d").mkdir()
    twelve_bits = [Image.fromarray((image * (4095 / 255)).round().astype("u2")) for image in PIXELS]
    for n, image in enumerate(twelve_bits):
        image.save(f"d/{n:02}.png")
    spec = read("images", "dataset.path=d").spec
    np.testing.assert_array_equal(spec.store(twelve_bits)[:, 0], PIXELS)
    sixteen_bits = Image.fromarray(PIXELS[0].astype("u2") * 257)
    with pytest.raises(DlzooError, match="takes 4095 for white"):
        spec.store(sixteen_bits)
    plain = Spec((1, 6, 6), "binary", 255)
    np.testing.assert_allclose(plain.store(sixteen_bits)[0, 0], PIXELS[0], atol=1e-3)


@pytest.mark.parametrize(
    "given",
    [
        (PIXELS, LABELS),
        (torch.tensor(PIXELS), LABELS.tolist()),
        list(zip(PIXELS, LABELS, strict=True)),
        TensorDataset(torch.tensor(PIXELS), torch.tensor(LABELS)),
    ],
)
def test_arrays_in_memory_give_what_their_file_gives(given):
    data, saved = in_memory(given).with_counts(), arrays(x=PIXELS, y=LABELS)
    assert data.spec == saved.spec and data.test.x.equal(saved.test.x)
    assert in_memory(PIXELS).with_counts().spec == arrays(x=PIXELS).spec != data.spec


def test_a_frame_in_memory_gives_what_its_file_gives():
    frame = pd.DataFrame(VECTORS.round(2), columns=[*"abcde"]).assign(f=["x", "y"] * 20, y=LABELS)
    frame.to_parquet("x.parquet")
    saved = read("table", "dataset.path=x.parquet", "dataset.target=y", "dataset.ignore=[a]")
    assert in_memory(frame, target="y", ignore=["a"]).with_counts().spec == saved.spec
    assert (
        in_memory((frame.drop(columns="y"), frame.y), ignore=["a"]).with_counts().spec == saved.spec
    )


@pytest.mark.parametrize(
    ("given", "settings", "message"),
    [
        ((VECTORS, LABELS[1:]), {}, "40 examples, but the targets"),
        (VECTORS, {"target": "y"}, "column of one DataFrame"),
        (iter(VECTORS), {}, "Dataset with a length"),
        ([[1], [1, 2]], {}, "differ in shape"),
    ],
)
def test_unfit_data_in_memory_is_refused(given, settings, message):
    with pytest.raises(DlzooError, match=message):
        in_memory(given, **settings)


def test_a_torchvision_set_comes_from_the_data_folder_with_its_own_test_split():
    (raw := Path("data/torchvision/KMNIST/raw")).mkdir(parents=True)
    for part, rows in (("train", slice(30)), ("t10k", slice(30, 40))):
        for name, array in (("images-idx3", PIXELS[rows]), ("labels-idx1", LABELS[rows])):
            header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            (raw / f"{part}-{name}-ubyte").write_bytes(header + array.astype("u1").tobytes())
    data = read("torchvision", "dataset.source=KMNIST", "data_dir=data")
    np.testing.assert_array_equal(data.test.x[:, 0], PIXELS[30:])
    assert [data.spec.name_of(y) for y in data.test.y[:2]] == ["o", "ki"]
    with pytest.raises(DlzooError, match="Did you mean CIFAR10"):
        read("torchvision", "dataset.source=CIFAR1O", "data_dir=data")


def test_a_torchvision_set_without_a_test_split_gets_one():
    options = "+dataset.options.size=50", "+dataset.options.image_size=[3,8,8]"
    data = read("torchvision", "dataset.source=FakeData", "data_dir=data", *options)
    assert (data.spec.shape, len(data.test)) == ((3, 8, 8), 10)
