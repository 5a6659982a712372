"""The deep Boltzmann machine (Salakhutdinov & Hinton 2009)."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from dlzoo.errors import DlzooError
from dlzoo.kernels.products import affine, reusing_weights
from dlzoo.models.dbm_classifier import DBMClassifier
from dlzoo.models.dbm_views import Alternating, Pair
from dlzoo.models.layer import Reconstructor
from dlzoo.models.stack import Pretrained, one_by_one
from dlzoo.models.units import Binary, Units, units_named


class DBM(Reconstructor):
    """p(s⁰, s¹, ...) ∝ exp(-E), where E = -Σ_l sˡ·bˡ - Σ_l sˡ·Wˡ·sˡ⁺¹, and s⁰ is visible.

    W and b are `weights` and `biases`. If the data has targets, `classifier` predicts them. It has
    weights of its own, so fine-tuning leaves the Boltzmann machine as it is.
    """

    own_task = "boltzmann"

    def __init__(
        self,
        inputs: int,
        hidden: list[int],
        outputs: int | None = None,
        visible_units: str | Units = "binary",
        mean_field_steps: int = 10,
        init_std: float = 0.01,
        input_dropout: float = 0.0,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        if len(hidden) < 2:
            raise DlzooError(
                f"A DBM has two hidden layers or more, but model.hidden={hidden}. Add one, or use "
                "model=rbm."
            )
        self.visible, self.sizes = units_named(visible_units, inputs), [inputs, *hidden]
        if self.visible.counts_words or not self.visible.normalisable:
            raise DlzooError("A DBM's visible units are binary or Gaussian. Use model=dbn.")
        self.units = [self.visible, *(Binary() for _ in hidden)]
        self.mean_field_steps, self.code_size = mean_field_steps, hidden[-1]
        self.weights = nn.ParameterList(torch.randn(n) * init_std for n in pairwise(self.sizes))
        self.biases = nn.ParameterList(torch.zeros(size) for size in self.sizes)
        self.classifier = None
        if outputs:
            self.classifier = DBMClassifier(self.sizes, outputs, input_dropout, dropout)
            self.unroll()
            self.register_load_state_dict_post_hook(_unroll_if_no_classifier_came)

    @property
    def filters(self) -> Tensor:
        return self.weights[0].t()

    def mean_field(self, v: Tensor, steps: int | None = None) -> list[Tensor]:
        """v, and the means μ of independent hidden units q that come close to p(h | v).

        Each layer in turn takes μˡ = σ(bˡ + μˡ⁻¹·Wˡ⁻¹ + Wˡ·μˡ⁺¹), which can only raise the bound.
        """
        W, b, steps = list(self.weights), list(self.biases), steps or self.mean_field_steps
        mu = [v.flatten(1), *(v.new_full((v.shape[0], size), 0.5) for size in self.sizes[1:])]
        from_visible = affine(mu[0], W[0], b[1])  # which never changes
        with reusing_weights(steps):
            for _ in range(steps):
                for n in range(1, len(mu)):
                    drive = from_visible if n == 1 else affine(mu[n - 1], W[n - 1], b[n])
                    mu[n] = (drive + affine(mu[n + 1], W[n].t()) if n < len(W) else drive).sigmoid()
        return mu

    def energy(self, states: list[Tensor]) -> Tensor:
        """(batch,) energies, for one (batch, units) state of each layer."""
        from_biases = sum(s @ b for s, b in zip(states, self.biases, strict=True))
        from_weights = sum(
            (affine(below, W) * above).sum(dim=1)
            for (below, above), W in zip(pairwise(states), self.weights, strict=True)
        )
        return torch.as_tensor(self.visible.own_energy(states[0]) - from_biases - from_weights)

    def variational_bound(self, v: Tensor, steps: int | None = None) -> Tensor:
        """-E(v, μ) + H(q), which is never more than log p(v) + log Z."""
        mu = self.mean_field(v, steps)
        on = torch.cat(mu[1:], dim=1)
        entropy = (torch.special.entr(on) + torch.special.entr(1 - on)).sum(dim=1)
        return entropy - self.energy(mu)

    def encode(self, x: Tensor) -> Tensor:
        return self.mean_field(x)[-1]

    def visible_drive(self, code: Tensor) -> Tensor:
        """From the top layer, by mean field in the others."""
        W, b = list(self.weights), list(self.biases)
        mu = [*(code.new_zeros(len(code), size) for size in self.sizes[:-1]), code]
        for _ in range(self.mean_field_steps):
            for n in reversed(range(len(W))):
                drive = affine(mu[n + 1], W[n].t(), b[n])
                drive = drive + affine(mu[n - 1], W[n - 1]) if n else drive
                mu[n] = self.units[n].mean(drive)
        return drive

    def reconstruct(self, x: Tensor) -> Tensor:
        return self.pairs()[0].decode(self.mean_field(x)[1])

    @torch.no_grad()
    def classifier_inputs(self, x: Tensor, y: Tensor | None = None) -> Tensor:
        """The inputs, and beside them q(h²)."""
        v, _, second, *_ = self.mean_field(x)
        return torch.cat([v, second], dim=1)

    def forward(self, x: Tensor) -> Tensor:
        if self.classifier is None:
            return super().forward(x)
        return self.classifier(self.classifier_inputs(x))

    def unroll(self) -> None:
        """Start the classifier from the Boltzmann machine."""
        if self.classifier is not None:
            self.classifier.start_from(list(self.weights), list(self.biases))

    def pairs(self) -> list[Pair]:
        """Each two neighbouring layers, as an RBM that shares this model's parameters."""
        W, b = self.weights, self.biases
        return [Pair(W[n], b[n], b[n + 1], self.units[n]) for n in range(len(W))]

    def pretrained_layers(self) -> list[Pretrained]:
        """A layer with two neighbours will get two inputs, so here it gets its one input twice."""
        pairs = self.pairs()
        for lower, upper in pairwise(pairs):
            lower.upward = upper.downward = 2
            upper.visible_bias = nn.Parameter(lower.hidden_bias.detach(), requires_grad=False)
        return one_by_one(pairs)

    def as_rbm(self, first: int = 0) -> Alternating:
        """The same distribution, with every other layer from `first` on as the visible units."""
        return Alternating(list(self.weights), list(self.biases), self.units, first)


def _unroll_if_no_classifier_came(model: DBM, keys: Any) -> None:
    if "classifier.layers.0.weight" in keys.missing_keys:
        model.unroll()
