"""The deep belief net as a generative model of inputs and labels (Hinton, Osindero & Teh 2006)."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from dlzoo.errors import DlzooError
from dlzoo.kernels.products import affine
from dlzoo.models.rbm import RBM
from dlzoo.models.stack import Pretrained, one_by_one, stacked
from dlzoo.models.units import Labelled


class BeliefNet(nn.Module):
    """An RBM over the last hidden layer and the label, above directed layers down to the inputs.

    Each of `layers` is pretrained as an RBM. Afterwards its `weight` and `hidden_bias` only
    recognise, and its `visible_bias` generates, with the matching one of `generative_weights`.

    Args:
        hidden: the directed layers' sizes, and last the top RBM's.
    """

    own_task = "joint"

    def __init__(
        self,
        inputs: int,
        outputs: int,
        hidden: list[int],
        visible_units: str = "binary",
        init_std: float = 0.01,
        input_dropout: float = 0.0,
        dropout: float = 0.0,
        hidden_units: Any = "binary",
    ) -> None:
        super().__init__()
        if len(hidden) < 2:
            raise DlzooError(
                f"trainer=up_down needs two layers or more, but model.hidden={hidden}."
            )
        if input_dropout or dropout:
            raise DlzooError(
                "trainer=up_down samples its units, and has no dropout. Set that to 0."
            )
        if hidden_units != "binary":
            raise DlzooError("trainer=up_down has binary hidden units. Leave out hidden_units.")
        if visible_units == "softmax":
            raise DlzooError("trainer=up_down can't generate word counts. Use trainer=greedy.")
        rbms = stacked(partial(RBM, init_std=init_std), inputs, hidden[:-1], visible_units)
        self.layers, self.classes = nn.ModuleList(rbms), outputs
        self.generative_weights = nn.ParameterList(rbm.weight.detach().clone() for rbm in rbms)
        labelled = Labelled(hidden[-2], outputs)
        self.top = RBM(hidden[-2] + outputs, hidden[-1], labelled, init_std=init_std)
        self.register_load_state_dict_post_hook(_unroll_if_only_rbms_came)

    def __iter__(self) -> Iterator[RBM]:
        return iter(self.layers)  # type: ignore[arg-type]

    def pretrained_layers(self) -> list[Pretrained]:
        """The top RBM sees the labels, so it is scored as a classifier."""
        return [
            *one_by_one(self.layers),
            Pretrained(self.top, self.top_inputs, self, needs_targets=True),
        ]

    @torch.no_grad()
    def unroll(self) -> None:
        """Start the generative weights as copies of the recognition weights."""
        for layer, weight in zip(self, self.generative_weights, strict=True):
            weight.copy_(layer.weight)

    def generative_drive(self, depth: int, above: Tensor) -> Tensor:
        bias = self.layers[depth].get_parameter("visible_bias")
        return affine(above, self.generative_weights[depth].t(), bias)

    def wake(self, x: Tensor) -> list[Tensor]:
        """The inputs, and a state of each layer above them, drawn by the recognition weights."""
        states = [x.flatten(1)]
        for layer in self:
            states.append(layer.hidden.sample(layer.hidden_drive(states[-1])))
        return states

    def sleep(self, features: Tensor) -> list[Tensor]:
        """The same list, drawn from its end by the generative weights. The inputs are means."""
        states = [features]
        for depth, layer in reversed(list(enumerate(self))):
            draw = layer.visible.sample if depth else layer.visible.mean
            states.insert(0, draw(self.generative_drive(depth, states[0])))
        return states

    def with_labels(self, features: Tensor, labels: Tensor) -> Tensor:
        """The top RBM's visible state."""
        one_hot = features.new_zeros(len(labels), self.classes).scatter_(1, labels[:, None], 1)
        return torch.cat([features, one_hot], dim=1)

    def top_inputs(self, x: Tensor, labels: Any) -> Tensor:
        return self.with_labels(self.encode(x), labels)

    def variational_bound(self, x: Tensor) -> Tensor:
        """One draw of a lower bound on log p(x) + log Z:

        E_q[log p(x | h¹) + log p(h¹ | h²) + ... + log Σ_label p*(h, label) - log q(h | x)]
        """
        states = self.wake(x)
        bound = self.label_scores(states[-1]).logsumexp(dim=1)
        for depth, layer in enumerate(self):
            below, above = states[depth : depth + 2]
            bound += layer.visible.log_probability(below, self.generative_drive(depth, above))
            bound -= layer.hidden.log_probability(above, layer.hidden_drive(below))
        return bound

    def label_scores(self, features: Tensor) -> Tensor:
        """(batch, classes): minus the top RBM's free energy, with each label in turn."""
        top, count = self.top, features.shape[1]
        drive = affine(features, top.weight[:count], top.hidden_bias)
        summed_out = [top.hidden.log_partition(drive + row) for row in top.weight[count:]]
        own = (features @ top.visible_bias[:count])[:, None] + top.visible_bias[count:]
        return own + torch.stack(summed_out, dim=1)

    def encode(self, x: Tensor) -> Tensor:
        """The means that the recognition weights give the layer below the top."""
        for layer in self:
            x = layer.encode(x)
        return x

    def forward(self, x: Tensor) -> Tensor:
        return self.label_scores(self.encode(x))


def _unroll_if_only_rbms_came(net: BeliefNet, keys: Any) -> None:
    if "generative_weights.0" in keys.missing_keys:
        net.unroll()
