"""Contrastive divergence (Hinton 2002) and its persistent form (Tieleman 2008). No autograd."""

from functools import partial

import torch
from torch import Tensor

from dlzoo.config.stages import ContrastiveSettings
from dlzoo.kernels.choice import accelerated_by
from dlzoo.kernels.contrastive import both_terms
from dlzoo.models.rbm import RBM
from dlzoo.rules.centred_rbm import Centring
from dlzoo.rules.negative_phase import NegativePhase
from dlzoo.rules.rule import BatchMean, Rule, mean_row


def statistics(rbm: RBM, v: Tensor, h: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """⟨v h⟩, ⟨v⟩ and ⟨h⟩ over a batch: what W, a and b multiply in the energy."""
    words = rbm.visible.size(v)  # each brings its own copy of b
    return v.T @ h / len(v), v.mean(dim=0), (h if words is None else h * words).mean(dim=0)


@accelerated_by(both_terms)
def gradient(
    rbm: RBM, v: Tensor, h: Tensor, v_model: Tensor, h_model: Tensor
) -> tuple[Tensor, ...]:
    """Of -log p(v), for W, a and b. Learning goes the other way: ΔW ∝ ⟨v h⟩_data - ⟨v h⟩_model."""
    terms = zip(statistics(rbm, v, h), statistics(rbm, v_model, h_model), strict=True)
    return tuple(-(data - model) for data, model in terms)


class ContrastiveDivergence(Rule):
    """The data's term comes from the batch, and the model's from `gibbs_steps` of some chains.

    The loss is the squared gap between the units' mean activities in the two. The likelihood is
    out of reach, and this gap also vanishes at its maximum.
    """

    replayable = True

    def __init__(
        self,
        model: RBM,
        settings: ContrastiveSettings,
        dtype: torch.dtype,
        batch_mean: BatchMean = mean_row,
        precision: str = "float32",
    ) -> None:
        self.rbm, self.settings, self.batch_mean = model, settings, batch_mean
        self.negative_phase = NegativePhase(model, settings, dtype, precision)
        centred = not model.visible.counts_words if settings.centred == "auto" else settings.centred
        self.centring = Centring(model, batch_mean) if centred else None

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        with torch.no_grad():
            rbm, settings = self.rbm, self.settings
            v = rbm.covariance.states(x.flatten(1))
            drive = rbm.hidden_drive(v)
            h = rbm.hidden.mean(drive)
            rbm.covariance.set_gradient(x, partial(rbm.visible_drive, h))
            v_model, h_model = self.negative_phase(v, drive)
            if settings.sparsity is not None:  # Hinton 2010, section 11
                h = h + settings.sparsity_cost * (settings.sparsity - self.batch_mean(h, None))
            dW, da, db = (d.to(rbm.weight.dtype) for d in gradient(rbm, v, h, v_model, h_model))
            rbm.weight.grad, rbm.visible_bias.grad, rbm.hidden_bias.grad = dW, da, db
            loss = da.dot(da) + db.dot(db)
            self.add_to_gradient(v)
            if self.centring is not None:
                self.centring.centre_gradient(v, h)
            return loss

    def add_to_gradient(self, v: Tensor) -> None:
        """Where a subclass adds the gradient of a further cost."""

    @torch.no_grad()
    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        """Untrained visible biases start at the data's means (Hinton 2010, section 8).

        From 0, the hidden units would take on their work, and on sparse data all stay on for good.
        """
        a = self.rbm.visible_bias
        if (self.settings.base_rates or self.settings.centred) and a.requires_grad and not a.any():
            a.copy_(self.rbm.visible.drive_for(self._states(x).mean(dim=0)))

    def start_span(self, steps: range, x: Tensor, y: Tensor | None) -> None:
        if self.negative_phase.scouts_are_due(steps):
            self.negative_phase.scout(self._states(x))

    def end_step(self) -> None:
        self.rbm.covariance.end_step()
        if self.centring is not None:
            self.centring.shift_biases()

    @torch.no_grad()
    def _states(self, x: Tensor) -> Tensor:
        return self.rbm.covariance.states(x.flatten(1))

    def rates(self) -> dict[str, float]:
        return self.negative_phase.sampler.rates()

    def state_dict(self) -> dict[str, Tensor]:
        return self.negative_phase.state_dict() | (self.centring.offsets if self.centring else {})

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        if self.centring is not None:
            self.centring.offsets = {name: state[name] for name in state.keys() & Centring.NAMES}
        self.negative_phase.load_state_dict({n: state[n] for n in state.keys() - Centring.NAMES})
