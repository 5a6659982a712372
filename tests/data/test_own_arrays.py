"""dataset=arrays and dataset=images."""

import gzip
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import assert_same_weights, trained
from PIL import Image

from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.data.readers.pictures import read_pictures
from dlzoo.data.stored_rows import StoredRows
from dlzoo.data.user import arrays as own_arrays
from dlzoo.runs.loading import build_data

PIXELS = np.random.default_rng(0).integers(256, size=(40, 5, 6), dtype=np.uint8)
LABELS = np.arange(40, dtype=np.uint8) % 2


def read(dataset, path, *settings):
    return build_data(
        compose(["model=rbm", f"dataset={dataset}", f"dataset.path={path}", *settings])
    )


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


def test_every_format_gives_the_same_images_and_labels():
    np.savez("a.npz", X=PIXELS, y=LABELS)
    np.savez("named.npz", pictures=PIXELS[..., None] / 255, digit=np.eye(2)[LABELS])
    np.save("x.npy", PIXELS.astype(int)), np.save("y.npy", LABELS[:, None])
    Path("x-ubyte").write_bytes(idx(PIXELS)), Path("y.gz").write_bytes(gzip.compress(idx(LABELS)))
    first = read("arrays", "a.npz")
    assert (first.spec.shape, first.spec.classes) == ((1, 5, 6), [0, 1])
    for path, target in (("named.npz", "digit"), ("x.npy", "y.npy"), ("x-ubyte", "y.gz")):
        data = read("arrays", path, f"dataset.target={target}")
        torch.testing.assert_close(data.spec.prepare(data.test.x), first.test.x / 255)
        assert data.test.y.equal(first.test.y)


def test_a_files_own_test_split_is_kept():
    np.savez(
        "a.npz", x_train=PIXELS[:35], y_train=LABELS[:35], x_test=PIXELS[35:], y_test=LABELS[35:]
    )
    assert read("arrays", "a.npz").test.x[:, 0].numpy().tolist() == PIXELS[35:].tolist()


@pytest.mark.parametrize("x", [PIXELS, np.random.default_rng(0).normal(size=(40, 3))])
def test_a_mapped_array_trains_as_a_copied_one_does(monkeypatch, x):
    np.save("x.npy", x)
    settings = "model=autoencoder dataset=arrays dataset.path=x.npy model.hidden=[4,2] "
    settings += "trainer.pretrain.epochs=2 trainer.finetune.epochs=2"
    copied = trained(settings)
    monkeypatch.setattr(own_arrays, "MOST_COPIED", 0)
    mapped = trained(settings)
    assert isinstance(mapped.data.train.x, StoredRows)
    assert_same_weights(mapped.model, copied.model)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": PIXELS, "b": PIXELS}, "holds a, b. Name the examples x"),
        ({"x": PIXELS, "y": LABELS[1:]}, r"40 examples, but the targets have shape \(39,\)"),
        ({"x": LABELS}, "one to a row"),
        ({"x": np.array([{}] * 20)}, "holds Python objects"),
        ({"x": np.where(np.arange(20)[:, None] == 7, np.inf, 0.5)}, "Row 7 .* infinite"),
    ],
)
def test_unfit_arrays_are_refused_with_the_cause(arrays, message):
    np.savez("a.npz", **arrays)
    with pytest.raises(DlzooError, match=message):
        read("arrays", "a.npz")


def save_images(folder, count, size=(6, 5), colour=100):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for n in range(count):
        Image.new("L" if isinstance(colour, int) else "RGB", size, colour).save(f"{folder}/{n}.PNG")


def test_folders_are_classes_and_mixed_images_get_one_shape():
    save_images("d/猫", 8), save_images("d/dog/puppies", 8, (90, 70), "red")
    save_images("d/.thumbnails", 3), Path("d/notes.txt").touch()
    data = read("images", "d")
    assert (data.spec.shape, data.spec.classes) == ((3, 32, 32), ["dog", "猫"])
    assert data.train.x[..., 0, 0].tolist() == [[[255, 0, 0], [100] * 3][y] for y in data.train.y]


def test_train_and_test_folders_are_splits_and_not_classes():
    for folder, count in (("Training/a", 6), ("Training/b", 6), ("test/A", 2), ("test/b", 1)):
        save_images(f"d/{folder}", count, colour=200 if "test" in folder else 0)
    data = read("images", "d")
    assert (data.spec.shape, data.spec.classes) == ((1, 5, 6), ["a", "b"])
    assert (data.test.y.tolist(), data.test.x.min(), data.train.x.max()) == ([0, 0, 1], 200, 0)


def test_depth_transparency_and_orientation_give_the_picture_that_a_viewer_shows(tmp_path):
    Image.fromarray(PIXELS[0].astype(np.uint16) * 257).save("deep.png")
    Image.fromarray(np.stack([0 * PIXELS[0], 255 - PIXELS[0]], axis=2)).save("ink.png")
    (exif := Image.Exif())[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS[0])).save("turned.png", exif=exif)
    assert (read_pictures(sorted(tmp_path.iterdir()), (1, 5, 6)) == PIXELS[0]).all()


def test_a_damaged_or_stray_image_is_named():
    save_images("d/a", 6), save_images("d/b", 6), Path("d/b/bad.jpg").write_text("no")
    with pytest.raises(DlzooError, match=r"Can't read the image .*bad\.jpg"):
        read("images", "d")
    save_images("d", 1)
    with pytest.raises(DlzooError, match="is in no class's folder"):
        read("images", "d")
