import copy

import pytest
import torch
from helpers import backprop, randomised

from dlzoo.models import Autoencoder
from dlzoo.rules.centred_backprop import CentredBackprop


@pytest.mark.parametrize("visible", ["binary", "gaussian", "softmax"])
def test_centring_changes_the_variables_but_not_the_function(visible):
    model, x = randomised(Autoencoder(6, [5, 4, 2], visible)), torch.rand(9, 6).double()
    plain, rule = copy.deepcopy(model), backprop(model, CentredBackprop, dtype=torch.float64)
    rule.start_epoch(x, None)
    torch.testing.assert_close(rule(x, None), backprop(plain, dtype=torch.float64)(x, None))

    # By the chain rule, with b = c - μ·W.
    for (centre, weight, bias), (_, w, b) in zip(rule.maps, plain.affine_maps(), strict=True):
        torch.testing.assert_close(weight.grad, w.grad - torch.outer(centre.mean, b.grad))
        torch.testing.assert_close(bias.grad, b.grad)
    torch.testing.assert_close(model.decoder_centres[0].mean, plain.encode(x).mean(dim=0))

    torch.optim.SGD(model.parameters(), lr=0.1).step()
    centred = model(x)
    plain.load_state_dict(model.state_dict() | rule.usual_form())
    torch.testing.assert_close(plain(x), centred)
    rule.end_epoch()
    torch.testing.assert_close(model.state_dict(), plain.state_dict())
    torch.testing.assert_close(model(x), centred)
