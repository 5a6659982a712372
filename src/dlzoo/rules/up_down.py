"""The up-down algorithm (Hinton, Osindero & Teh 2006, section 5 and appendix B). No autograd."""

import torch
from torch import Tensor, nn

from dlzoo.config.stages import UpDownSettings
from dlzoo.kernels.products import affine
from dlzoo.models.belief_net import BeliefNet
from dlzoo.rules.contrastive import ContrastiveDivergence
from dlzoo.rules.rule import BatchMean, mean_row


class UpDown(ContrastiveDivergence):
    """Wake-sleep, in which sleep begins with contrastive divergence at the top.

    Going up, each layer's generative weights learn to predict the state below it. Going down from
    where the top RBM's chain ended, the recognition weights learn to predict the state above.
    """

    replayable = True

    def __init__(
        self,
        model: BeliefNet,
        settings: UpDownSettings,
        dtype: torch.dtype,
        batch_mean: BatchMean = mean_row,
        precision: str = "float32",
    ) -> None:
        super().__init__(model.top, settings, dtype, batch_mean, precision)
        self.net, self.discriminative = model, settings.discriminative

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        assert y is not None
        with torch.no_grad():
            net = self.net
            awake = net.wake(x)
            loss = super().__call__(net.with_labels(awake[-1], y), None)
            asleep = net.sleep(self.negative_phase.sampler.visible[: len(x), : -net.classes])
            for depth, layer in enumerate(net):
                below, above = awake[depth : depth + 2]
                miss = layer.visible.mean(net.generative_drive(depth, above)) - below
                _delta_rule(net.generative_weights[depth], miss, above, layer.visible_bias, miss)

                below, above = asleep[depth : depth + 2]
                miss = layer.encode(below) - above
                _delta_rule(layer.weight, below, miss, layer.hidden_bias, miss)
            return loss

    def add_to_gradient(self, v: Tensor) -> None:
        """That of -log p(label | features) in the top RBM (Larochelle & Bengio 2008)."""
        if not self.discriminative:
            return
        top, (dW, da, db) = self.rbm, (p.grad for p in self.rbm.parameters())
        assert dW is not None and da is not None and db is not None
        count = v.shape[1] - self.net.classes
        features, labels = v[:, :count], v[:, count:]
        label_weights, label_biases = top.weight[count:].to(v), top.visible_bias[count:].to(v)
        drives = affine(features, top.weight[:count], top.hidden_bias)[:, None] + label_weights
        logits = top.hidden.log_partition(drives) + label_biases  # (batch, classes)
        miss = (logits.softmax(dim=1) - labels) * (self.discriminative / len(v))
        d_drives = drives.sigmoid_().mul_(miss.to(drives.dtype)[..., None])
        d_drive = d_drives.sum(dim=1)
        dW[:count] += affine(features.t(), d_drive)
        dW[count:] += d_drives.sum(dim=0)
        da[count:] += miss.sum(dim=0)
        db += d_drive.sum(dim=0)

    @torch.no_grad()
    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        super().start_epoch(self.net.top_inputs(x, y), None)

    @torch.no_grad()
    def start_span(self, steps: range, x: Tensor, y: Tensor | None) -> None:
        if self.negative_phase.scouts_are_due(steps):
            self.negative_phase.scout(self.net.top_inputs(x.float(), y).to(x.dtype))


def _delta_rule(
    weight: nn.Parameter, below: Tensor, above: Tensor, bias: nn.Parameter, miss: Tensor
) -> None:
    """For a (below, above) weight. One of the two sides is the `miss`."""
    weight.grad = affine(below.t(), above / len(above)).to(weight.dtype)
    bias.grad = miss.mean(dim=0, dtype=bias.dtype)
