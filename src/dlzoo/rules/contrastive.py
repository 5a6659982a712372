"""Contrastive divergence (Hinton 2002) and its persistent form (Tieleman 2008). No autograd."""

import copy
from functools import lru_cache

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
            v_model, h_model = self.sampler.chains["visible"], self.sampler.chains["hidden_mean"]
            if v_model.shape != v.shape:  # a shorter batch meets as many persistent chains
                v_model, h_model = v_model[: len(v)], h_model[: len(v)]
            return set_gradient(self.rbm, v, h, v_model, h_model)

    def state_dict(self) -> dict[str, Tensor]:
        return self.sampler.chains if self.persistent else {}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.sampler.chains = {
            k: v.to(self.rbm.weight.device, self.dtype) for k, v in state.items()
        }


def set_gradient(rbm: RBM, v: Tensor, h: Tensor, v_model: Tensor, h_model: Tensor) -> Tensor:
    """Set `.grad` to that of mean F(v) - mean F(v_model), where each h is E[h | its v].

    All four have the same number of rows.

    Returns:
        The squared gap between the units' mean activities under the data and under the model. The
        likelihood is out of reach, and this also vanishes at its maximum.
    """
    # Stacked with opposite signs, both phases take one product.
    visible, hidden = torch.cat([v_model, v]), torch.cat([h_model, h])
    share = _shares(v.shape[0], v.dtype, v.device)
    hidden *= share
    size = rbm.visible.size(visible)

    dtype = rbm.weight.dtype
    rbm.weight.grad = affine(visible.t(), hidden).to(dtype)
    rbm.visible_bias.grad = a = visible.mul_(share).sum(dim=0).to(dtype)
    rbm.hidden_bias.grad = b = (hidden if size is None else hidden * size).sum(dim=0).to(dtype)
    return a.dot(a) + b.dot(b)


@lru_cache(maxsize=8)
def _shares(count: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """(2·count, 1) weights that give the first half's mean less the second half's."""
    return torch.tensor([[1 / count]] * count + [[-1 / count]] * count, dtype=dtype, device=device)
