import numpy as np
import pytest
import torch
from helpers import trained
from scipy.ndimage import gaussian_filter

from dlzoo.config.compose import compose
from dlzoo.data import digits
from dlzoo.data.augment import distort, pixel_centres, smooth_noise
from dlzoo.kernels.draws import uniform_like
from dlzoo.runtime.random import seeded
from dlzoo.tasks import task_for


def augment(**settings):
    return compose([f"augment.{key}={value}" for key, value in settings.items()]).augment


def displacements(**settings):
    """Images whose two channels hold each pixel's own x and y tell where they were read."""
    places = pixel_centres(41, 61, torch.device("cpu"))[:2].view(1, 2, 41, 61)
    return distort(places.repeat(300, 1, 1, 1), augment(**settings)) - places


def test_no_distortion_is_the_identity():
    images = torch.rand(5, 3, 7, 10)
    torch.testing.assert_close(distort(images, augment()), images)


def test_a_shift_moves_each_whole_image_by_its_own_amount_up_to_the_limit():
    moves = displacements(shift=2)[:, :, 5:-5, 5:-5].flatten(2)
    assert moves.std(dim=2).max() < 1e-4
    assert 1.9 < moves.max() < 2.001 and -2.001 < moves.min() < -1.9


@pytest.mark.parametrize(
    ("settings", "most"),  # how far the point at x = 0, y = 10 can move, in x and in y
    [
        ({"rotate": 30}, [5, 10 - 10 * np.cos(np.pi / 6)]),
        ({"scale": 0.2}, [0, 2]),
        ({"squeeze": 0.2}, [0, 2.5]),
        ({"shear": 0.3}, [3, 0]),
    ],
)
def test_affine_distortions_have_their_stated_units(settings, most):
    moves = displacements(**settings)[:, :, 30, 30]
    assert moves.abs().amax(dim=0).tolist() == pytest.approx(most, abs=0.08)


def test_half_the_images_are_mirrored():
    image = torch.rand(1, 1, 5, 6)
    results = distort(image.repeat(2000, 1, 1, 1), augment(mirror=True))
    same, mirrored = ((results - x).flatten(1).norm(dim=1) < 1e-5 for x in (image, image.flip(3)))
    assert (same ^ mirrored).all()
    assert mirrored.sum() == pytest.approx(1000, abs=80)  # 3.6 standard errors


def test_the_elastic_field_is_uniform_noise_under_scipys_gaussian_filter():
    like = torch.empty(2, 2, 20, 28)
    with seeded(0):
        field = smooth_noise(like, 4)
    with seeded(0):
        noise = uniform_like(like) * 2 - 1
    expected = gaussian_filter(noise, 4, mode="constant", truncate=8, axes=(2, 3))
    np.testing.assert_allclose(field, expected, atol=1e-6)


def test_only_training_batches_are_distorted():
    plain = "model=mlp model.hidden=16 trainer.epochs=2"
    training, clean = trained(f"{plain} augment.shift=2 augment.elastic=5"), digits(0.15)
    assert training.history[-1]["loss"] > trained(plain).history[-1]["loss"]
    for split in ("train", "val", "test"):
        assert torch.equal(getattr(training.data, split).x, getattr(clean, split).x)
    assert (
        task_for(training.model, clean.spec).score(clean.val, "val").items()
        <= training.history[-1].items()
    )
