"""The up-down algorithm (Hinton, Osindero & Teh 2006, section 5 and appendix B). No autograd."""

import torch
from torch import Tensor, nn

from dlzoo.config.schema import ContrastiveSettings
from dlzoo.models.belief_net import BeliefNet
from dlzoo.rules.contrastive import ContrastiveDivergence
from dlzoo.runtime.products import affine
from dlzoo.runtime.working import WorkingCopy


class LabelledContrastive(ContrastiveDivergence):
    """For a belief net's top RBM, whose visible units are a batch's features and its labels."""

    def __init__(self, net: BeliefNet, settings: ContrastiveSettings, dtype: torch.dtype) -> None:
        super().__init__(net.top, settings, dtype)
        self.net = net

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        assert y is not None
        return super().__call__(self.net.with_labels(x, y), None)


class UpDown(LabelledContrastive):
    """Wake-sleep, in which sleep begins with contrastive divergence at the top.

    Going up, each layer's generative weights learn to predict the state below it. Going down from
    where the top RBM's chain ended, the recognition weights learn to predict the state above.
    """

    def __init__(self, net: BeliefNet, settings: ContrastiveSettings, dtype: torch.dtype) -> None:
        super().__init__(net, settings, dtype)
        self.working_net = WorkingCopy(net, dtype)

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        with torch.no_grad():
            working = self.working_net.refreshed()
            awake = working.wake(x)
            loss = super().__call__(awake[-1], y)
            asleep = working.sleep(self.sampler.visible[: len(x), : -working.classes])
            for depth, (layer, copy) in enumerate(zip(self.net, working, strict=True)):
                below, above = awake[depth : depth + 2]
                miss = layer.visible.mean(working.generative_drive(depth, above)) - below
                weight = self.net.generative_weights[depth]
                _set_gradient(weight, miss, above, layer.visible_bias, miss)

                below, above = asleep[depth : depth + 2]
                miss = copy.encode(below) - above
                _set_gradient(layer.weight, below, miss, layer.hidden_bias, miss)
            return loss


def _set_gradient(
    weight: nn.Parameter, below: Tensor, above: Tensor, bias: nn.Parameter, miss: Tensor
) -> None:
    """The delta rule, for a (below, above) weight. One of the two sides is the `miss`."""
    weight.grad = affine(below.t(), above / len(above)).to(weight.dtype)
    bias.grad = miss.mean(dim=0, dtype=bias.dtype)
