"""Contrastive divergence (Hinton 2002) and its persistent form (Tieleman 2008). No autograd."""

import copy

import torch
from torch import Tensor

from dlzoo.models.rbm import RBM
from dlzoo.rules.rule import Rule
from dlzoo.runtime.products import affine
from dlzoo.samplers.gibbs import Gibbs


class ContrastiveDivergence(Rule):
    """ΔW ∝ ⟨v h⟩_data - ⟨v h⟩_model, the model's side estimated by `gibbs_steps` of sampling.

    The chains start at the batch, or if `persistent`, wherever the last batch left them.
    """

    def __init__(self, rbm: RBM, gibbs_steps: int, persistent: bool, dtype: torch.dtype) -> None:
        self.rbm, self.gibbs_steps, self.persistent, self.dtype = (
            rbm,
            gibbs_steps,
            persistent,
            dtype,
        )
        self.sampler = Gibbs(sample_visible=persistent or gibbs_steps > 1)
        # Products read a copy in their own precision; the updates add up in the original.
        self.working = rbm if dtype is rbm.weight.dtype else copy.deepcopy(rbm).to(dtype)
        self._copy, self._original = tuple(self.working.parameters()), tuple(rbm.parameters())

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        with torch.no_grad():
            if self.working is not self.rbm:
                torch._foreach_copy_(self._copy, self._original)
            v = x.flatten(1)
            h = self.working.encode(v)
            if not (self.persistent and self.sampler.chains):
                self.sampler.init(v, h)
            for _ in range(self.gibbs_steps):
                self.sampler.step(self.working)
            chains = self.sampler.chains
            return set_gradient(self.rbm, v, h, chains["visible"], chains["hidden_mean"])

    def state_dict(self) -> dict[str, Tensor]:
        return self.sampler.chains if self.persistent else {}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.sampler.chains = {
            k: v.to(self.rbm.weight.device, self.dtype) for k, v in state.items()
        }


def set_gradient(rbm: RBM, v: Tensor, h: Tensor, v_model: Tensor, h_model: Tensor) -> Tensor:
    """Set `.grad` to that of mean F(v) - mean F(v_model), where each h is E[h | its v].

    Returns:
        The squared gap between the units' mean activities under the data and under the model. The
        likelihood is out of reach, and this also vanishes at its maximum.
    """
    count, chains = v.shape[0], v_model.shape[0]
    # Stacked with opposite signs, both phases take one product.
    visible, hidden = torch.cat([v_model, v]), torch.cat([h_model, h])
    share = v.new_full((chains + count, 1), 1 / chains)
    share[chains:] = -1 / count
    hidden *= share
    size = rbm.visible.size(visible)

    dtype = rbm.weight.dtype
    rbm.weight.grad = affine(visible.t(), hidden).to(dtype)
    rbm.visible_bias.grad = a = visible.mul_(share).sum(dim=0).to(dtype)
    rbm.hidden_bias.grad = b = (hidden if size is None else hidden * size).sum(dim=0).to(dtype)
    return a.dot(a) + b.dot(b)
