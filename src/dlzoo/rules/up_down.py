"""The up-down algorithm (Hinton, Osindero & Teh 2006, section 5 and appendix B). No autograd."""

import torch
from torch import Tensor, nn

from dlzoo.config.schema import ContrastiveSettings, UpDownSettings
from dlzoo.models.belief_net import BeliefNet
from dlzoo.rules.contrastive import ContrastiveDivergence
from dlzoo.runtime.products import affine
from dlzoo.runtime.working import WorkingCopy


class LabelledContrastive(ContrastiveDivergence):
    """For a belief net's top RBM, whose visible units are a batch's features and its labels."""

    def __init__(self, net: BeliefNet, settings: ContrastiveSettings, dtype: torch.dtype) -> None:
        super().__init__(net.top, settings, dtype)
        self.net = net

    def visible_states(self, x: Tensor, y: Tensor | None) -> Tensor:
        assert y is not None
        return self.net.with_labels(x, y)


class UpDown(LabelledContrastive):
    """Wake-sleep, in which sleep begins with contrastive divergence at the top.

    Going up, each layer's generative weights learn to predict the state below it. Going down from
    where the top RBM's chain ended, the recognition weights learn to predict the state above.
    """

    def __init__(self, net: BeliefNet, settings: UpDownSettings, dtype: torch.dtype) -> None:
        super().__init__(net, settings, dtype)
        self.working_net = WorkingCopy(net, dtype, without=net.top)
        self.discriminative = settings.discriminative

    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        with torch.no_grad():
            super().start_epoch(self.net.encode(x), y)

    def start_span(self, steps: range, x: Tensor, y: Tensor | None) -> None:
        with torch.no_grad():
            super().start_span(steps, self.net.encode(x.float()).to(x.dtype), y)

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

    def add_to_gradient(self, v: Tensor) -> None:
        """That of -log p(label | features) in the top RBM (Larochelle & Bengio 2008)."""
        if not self.discriminative:
            return
        top, (W, a, b) = self.working.model, (p.grad for p in self.rbm.parameters())
        assert W is not None and a is not None and b is not None
        count = v.shape[1] - self.net.classes
        features, labels = v[:, :count], v[:, count:]
        drives = affine(features, top.weight[:count], top.hidden_bias)[:, None] + top.weight[count:]
        scores = top.hidden.log_partition(drives) + top.visible_bias[count:]  # (batch, classes)
        miss = (scores.softmax(dim=1) - labels) * (self.discriminative / len(v))
        d_drives = drives.sigmoid_().mul_(miss.to(drives.dtype)[..., None])
        d_drive = d_drives.sum(dim=1)
        W[:count] += affine(features.t(), d_drive)
        W[count:] += d_drives.sum(dim=0)
        a[count:] += miss.sum(dim=0)
        b += d_drive.sum(dim=0)


def _set_gradient(
    weight: nn.Parameter, below: Tensor, above: Tensor, bias: nn.Parameter, miss: Tensor
) -> None:
    """The delta rule, for a (below, above) weight. One of the two sides is the `miss`."""
    weight.grad = affine(below.t(), above / len(above)).to(weight.dtype)
    bias.grad = miss.mean(dim=0, dtype=bias.dtype)
