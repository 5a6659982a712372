import pytest
import torch
from helpers import randomised

from dlzoo.models import DBN, Autoencoder, stacked_autoencoder
from dlzoo.models.dropout import Dropout
from dlzoo.models.stack import Stack


def test_a_dbn_is_a_logistic_network_on_its_rbms_parameters():
    dbn, x = randomised(DBN(6, 3, [5, 4])), torch.rand(7, 6).double()
    h = x
    for rbm in dbn.layers:
        h = torch.sigmoid(h @ rbm.weight + rbm.hidden_bias)
    torch.testing.assert_close(dbn(x), dbn.output(h))


@pytest.mark.parametrize("visible", ["binary", "gaussian"])
def test_the_unrolled_net_is_the_mean_field_pass_up_and_down(visible):
    model, x = randomised(Autoencoder(6, [5, 4, 2], visible)), torch.rand(7, 6).double()
    model.unroll()
    first, second, top = model.layers
    h = torch.sigmoid(x @ first.weight + first.hidden_bias)
    h = torch.sigmoid(h @ second.weight + second.hidden_bias)
    code = h @ top.weight + top.hidden_bias
    h = torch.sigmoid(code @ top.weight.T + top.visible_bias)
    h = torch.sigmoid(h @ second.weight.T + second.visible_bias)
    drive = h @ first.weight.T + first.visible_bias
    torch.testing.assert_close(model.encode(x), code)
    torch.testing.assert_close(
        model.reconstruct(x), drive.sigmoid() if visible == "binary" else drive
    )


def test_unrolled_word_counts_keep_each_documents_length():
    model, counts = randomised(Autoencoder(6, [5, 2], "softmax")), torch.randint(9, (7, 6)).double()
    model.unroll()
    torch.testing.assert_close(model.reconstruct(counts), Stack(list(model)).reconstruct(counts))
    torch.testing.assert_close(model.reconstruct(counts).sum(1), counts.sum(1))


def test_the_decoder_is_untied():
    model, code = Autoencoder(6, [5, 2]), torch.randn(3, 2)
    before = model.decode(code)
    model.layers[0].weight.detach().add_(1)
    assert torch.equal(model.decode(code), before)


def test_an_untied_layer_unrolls_its_own_decoder():
    model = randomised(stacked_autoencoder(6, None, [5, 2], tied=False))
    model.unroll()
    assert torch.equal(model.decoder[-1], model.layers[0].untied_weight)


def test_corruption_has_its_stated_size():
    ones = torch.ones(2000, 50)
    masked = stacked_autoencoder(50, 2, [4], masking=0.25).layers[0].corrupt(ones)
    noisy = stacked_autoencoder(50, 2, [4], masking=0, noise=0.3).layers[0].corrupt(ones)
    assert masked.unique().tolist() == [0, 1]
    assert masked.mean() == pytest.approx(0.75, abs=0.005)  # 3.6 standard errors
    assert noisy.std() == pytest.approx(0.3, abs=0.003)


def test_only_the_layer_being_pretrained_is_corrupted():
    model, x = stacked_autoencoder(6, 3, [5, 4], masking=0.5).train(), torch.rand(9, 6)
    assert not torch.equal(model.layers[0](x), model.layers[0](x))
    assert torch.equal(model(x), model(x))


def test_dropout_keeps_the_mean_and_is_off_in_evaluation():
    dropout, ones = Dropout(0.2), torch.ones(100_000)
    assert dropout(ones).unique().tolist() == [0, 1.25]
    assert dropout(ones).mean() == pytest.approx(1, abs=0.006)  # 3.8 standard errors
    assert torch.equal(dropout.eval()(ones), ones)
