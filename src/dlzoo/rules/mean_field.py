"""Joint training of a deep Boltzmann machine (Salakhutdinov & Hinton 2009). No autograd."""

import torch
from torch import Tensor

from dlzoo.config.stages import BoltzmannSettings
from dlzoo.models.dbm import DBM
from dlzoo.rules.centred_rbm import Centring
from dlzoo.rules.contrastive import gradient
from dlzoo.rules.negative_phase import NegativePhase
from dlzoo.rules.rule import BatchMean, Rule, mean_row


class MeanField(Rule):
    """ΔWˡ ∝ ⟨μˡ μˡ⁺¹⟩_data - ⟨sˡ sˡ⁺¹⟩_model, with μ from mean field and s from Gibbs chains.

    On the chains' side, the odd layers are samples and the even ones their means given those.
    Samples of the top layer would add so much noise to its weights that it did harm.

    The loss is the squared gap between the units' mean activities in the two.
    """

    replayable = True

    def __init__(
        self,
        model: DBM,
        settings: BoltzmannSettings,
        dtype: torch.dtype,
        batch_mean: BatchMean = mean_row,
        precision: str = "float32",
    ) -> None:
        self.dbm, self.rbm, self.settings = model, model.as_rbm(first=1), settings
        self.batch_mean = batch_mean
        self.negative_phase = NegativePhase(self.rbm, settings, dtype, precision)
        self.centrings = [Centring(pair, batch_mean) for pair in model.pairs() if settings.centred]

    @torch.no_grad()
    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        dbm, rbm, settings = self.dbm, self.rbm, self.settings
        rbm.update()
        mu = dbm.mean_field(x, settings.mean_field_steps)
        model_side = self.negative_phase(rbm.joined(mu)[0])
        if (target := settings.sparsity) is not None:
            mu[1:] = [
                m + settings.sparsity_cost * (target - self.batch_mean(m, None)) for m in mu[1:]
            ]
        dW, da, db = gradient(rbm, *rbm.joined(mu), *model_side)
        gradients = [*rbm.blocks(dW), *rbm.layers(da, db)]
        for parameter, part in zip([*dbm.weights, *dbm.biases], gradients, strict=True):
            parameter.grad = torch.empty_like(parameter).copy_(part)
        for centring, below, above in zip(self.centrings, mu, mu[1:], strict=False):
            centring.centre_gradient(below, above)
        for weight in list(dbm.weights)[1:]:  # a large step would lock two hidden layers together
            weight.grad *= settings.upper_scale
        return torch.cat([da, db]).float().square().sum()

    @torch.no_grad()
    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        a = self.dbm.biases[0]
        if self.settings.base_rates and a.requires_grad and not a.any():
            a.copy_(self.dbm.visible.drive_for(x.flatten(1).mean(dim=0)))

    @torch.no_grad()
    def start_span(self, steps: range, x: Tensor, y: Tensor | None) -> None:
        if self.negative_phase.scouts_are_due(steps):
            self.rbm.update()
            self.negative_phase.scout(self.rbm.joined(self.dbm.mean_field(x))[0])

    def end_step(self) -> None:
        for centring in self.centrings:
            centring.shift_biases()

    def rates(self) -> dict[str, float]:
        return self.negative_phase.sampler.rates()

    def state_dict(self) -> dict[str, Tensor]:
        each = enumerate(centring.offsets for centring in self.centrings)
        offsets = {f"{n}.{name}": mean for n, own in each for name, mean in own.items()}
        return self.negative_phase.state_dict() | offsets

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        for n, centring in enumerate(self.centrings):
            centring.offsets = {k: state[f"{n}.{k}"] for k in Centring.NAMES if f"{n}.{k}" in state}
        self.negative_phase.load_state_dict({k: v for k, v in state.items() if "." not in k})
