import pytest
import torch

from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.data import curves, digits, xor
from dlzoo.data.builtin.generated import _ink
from dlzoo.evaluation.baselines import PCA
from dlzoo.runs.loading import build_data
from dlzoo.tasks.reconstruct import squared_error


def load(folder, *settings):
    return build_data(compose(["model=rbm", f"data_dir={folder}", *settings]))


def rows(split):
    return {bytes(row.numpy()) for row in split.x}


@pytest.mark.parametrize(("val_size", "held"), [(0, 0), (1, 1), (100, 100), (0.1, 144), (1e-9, 1)])
def test_val_size_is_a_count_or_a_fraction_and_never_moves_the_test(val_size, held):
    data = digits(val_size)
    assert (len(data.train), len(data.val), len(data.test)) == (1437 - held, held, 360)
    assert len(rows(data.train) | rows(data.val) | rows(data.test)) == 1797
    assert torch.equal(data.test.x, digits(0).test.x)


def test_holding_out_everything_is_refused():
    with pytest.raises(DlzooError, match="leaves none of the 1,437"):
        digits(1437)


def test_curves_follow_their_own_seed():
    first = curves(50, 20, seed=0, val_size=10)
    torch.manual_seed(99)
    assert torch.equal(curves(50, 20, seed=0, val_size=10).train.x, first.train.x)
    assert not rows(first.train) & rows(curves(50, 20, seed=1, val_size=10).train)
    assert not rows(first.train) & rows(first.test)


def test_a_curve_passes_through_its_middle_point_and_stays_near_its_path():
    image = _ink(torch.tensor([[[4.5, 14.5, 24.5], [20.5, 5.5, 20.5]]]))[0, 0]
    assert image[5, 14] > 230
    assert image[20, 14] == image[5, 4] == 0


def test_xor_is_xor():
    data = xor(40, 8, noise=0.05, seed=0, val_size=0)
    a, b = data.train.x.round().bool().t()
    assert torch.equal(data.train.y.bool(), a != b)


def test_mnist_and_its_pca_error_are_the_papers(real_data):
    data = load(real_data("mnist"), "dataset=mnist", "dataset.val_size=0")
    assert (len(data.train), len(data.test)) == (60_000, 10_000)
    assert data.train.y[:5].tolist() == [5, 0, 4, 1, 9]
    error = squared_error(PCA(data, 30).reconstruct, data.spec, data.test)
    assert error == pytest.approx(13.87, abs=0.005)


def test_fashion_mnist_names_its_classes(real_data):
    data = load(real_data("fashion_mnist"), "dataset=fashion_mnist")
    assert data.spec.name_of(data.train.y[0]) == "Ankle boot"
    assert data.test.y.bincount().tolist() == [1000] * 10


def test_faces_are_split_by_person_and_scaled_on_the_training_split(real_data):
    data = load(real_data("olivetti"), "dataset=faces", "dataset.patches=5", "dataset.val_size=60")
    people = [split.y.unique().tolist() for split in (data.train, data.val, data.test)]
    assert people == [list(range(28)), [28, 29], list(range(30, 40))]
    x = data.spec.prepare(data.train.x)
    assert x.mean(dim=0).abs().max() < 1e-4
    assert x.var(dim=0).mean() == pytest.approx(1, abs=1e-4)


def test_newsgroups_have_no_headers_and_a_vocabulary_from_training_posts(real_data):
    folder = real_data("20newsgroups")
    data = load(folder, "dataset=newsgroups", "dataset.val_size=0")
    assert (len(data.train), len(data.test), data.spec.shape) == (11_314, 7_532, (2000,))
    # Every post's header has "Subject:".
    assert (data.train.x[:, data.spec.vocabulary.index("subject")] > 0).float().mean() < 0.1
    few = load(folder, "dataset=newsgroups", "dataset.val_size=11200")
    assert few.train.x.sum(dim=0).min() > 0
