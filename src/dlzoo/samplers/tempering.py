"""Parallel tempering of an RBM (Desjardins et al. 2010; Cho, Raiko & Ilin 2010)."""

import torch
from torch import Tensor

from dlzoo.models.rbm import RBM
from dlzoo.samplers.gibbs import gibbs_step
from dlzoo.samplers.sampler import Sampler


class Tempering(Sampler):
    """Each chain has a copy at each β from 1 down to 0, which scales all of the RBM's parameters.

    A step is one Gibbs step of all copies as one batch. Then neighbours offer to swap states,
    first the even pairs and then the odd ones.
    """

    def __init__(self, rbm: RBM, temperatures: int) -> None:
        super().__init__()
        rbm.require_energy("Tempering")
        self.rbm = rbm
        self.betas = torch.linspace(1, 0, temperatures, device=rbm.weight.device)

    @property
    def visible(self) -> Tensor:
        return self.chains["visible"][0]

    def init(self, v: Tensor, hidden_drive: Tensor | None = None) -> None:
        copies = v.repeat(len(self.betas), 1, 1)  # (temperatures, chains, visible)
        self.chains = {"visible": copies}

    def step(self) -> None:
        rbm, copies = self.rbm, self.chains["visible"]
        v = copies.flatten(0, 1)
        beta = self.betas.to(v.dtype).repeat_interleave(copies.shape[1])[:, None]
        size = rbm.visible.size(v)
        h, drive, v = gibbs_step(rbm, beta * rbm.hidden_drive(v), size, tempered=beta.mul)
        # The part of -E that β scales.
        from_hidden_biases = (h if size is None else h * size).float() @ rbm.hidden_bias.float()
        harmony = (v.float() * drive).sum(dim=1) + from_hidden_biases
        self.chains["visible"] = self._swapped(v.view_as(copies), harmony.view(copies.shape[:2]))

    def rates(self) -> dict[str, float]:
        """Of each pair of neighbours, from the coldest on."""
        return {f"swap_rate/{pair}": rate for pair, rate in enumerate(self._take_shares(), 1)}

    def _swapped(self, copies: Tensor, harmony: Tensor) -> Tensor:
        """A swap is accepted with probability min(1, exp((β - β')(E - E')))."""
        count, chains = harmony.shape
        source = torch.arange(count, device=copies.device)[:, None].repeat(1, chains)
        accepted = torch.empty_like(source[1:], dtype=torch.bool)
        log_u, gaps = torch.rand_like(harmony[1:]).log_(), -self.betas.diff()[:, None]
        for first in (0, 1):
            pairs = slice(first, None, 2)
            cold, hot = source[:-1][pairs], source[1:][pairs]
            gain = harmony.gather(0, hot) - harmony.gather(0, cold)
            accepted[pairs] = swap = log_u[pairs] < gaps[pairs] * gain
            cold[:], hot[:] = hot.where(swap, cold), cold.where(swap, hot)
        self._count(accepted)
        return copies[source, torch.arange(chains, device=copies.device)]
