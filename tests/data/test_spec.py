import numpy as np
import pytest
import torch

from dlzoo import DlzooError
from dlzoo.data.specs.spec import Spec

GREY = Spec((1, 4, 4), "binary", white=255)
PIXELS = np.random.default_rng(0).integers(0, 256, (3, 4, 4), dtype=np.uint8)


@pytest.mark.parametrize(
    "raw",
    [
        *(PIXELS, PIXELS / 255, PIXELS.astype(float), PIXELS.tolist(), torch.tensor(PIXELS)),
        *(PIXELS.reshape(3, 16), PIXELS[:, None], PIXELS[..., None], np.asfortranarray(PIXELS)),
    ],
)
def test_images_mean_the_same_however_they_come(raw):
    np.testing.assert_allclose(GREY.prepare(GREY.store(raw)), PIXELS[:, None] / 255, atol=1e-6)


@pytest.mark.parametrize("white", [1.0, 16, 16.0, np.uint8(16), np.uint8(255)])
def test_digits_take_their_own_scale_too(white):
    spec = Spec((1, 2, 2), "binary", white=16)
    assert spec.prepare(spec.store(np.full((2, 2), white))).flatten().tolist() == pytest.approx(
        [1] * 4
    )


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (np.zeros((3, 5)), r"has shape \(3, 5\)"),
        (np.full((3, 16), 1.2), "image 0 runs from 1.2"),
        (np.full((3, 16), -1), "image 0 runs from -1"),
        (np.array([[0] * 16, [np.nan] * 16]), "Row 1"),
        ([["a"] * 16], "array of numbers"),
    ],
)
def test_other_input_is_refused(raw, message):
    with pytest.raises(DlzooError, match=message):
        GREY.store(raw)


def test_restore_undoes_prepare_and_neither_touches_the_stored_data():
    spec, x = Spec((2,), "gaussian", mean=[3.0, -1.0], scale=4.0), torch.tensor([[7.0, 1.0]])
    assert spec.prepare(x).tolist() == [[1, 0.5]]
    assert spec.restore(spec.prepare(x)).tolist() == x.tolist() == [[7, 1]]
