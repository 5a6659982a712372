"""An RBM's distribution over the values that some examples lack, given those that they have."""

import copy
from typing import NamedTuple

import torch
from torch import Tensor

from dlzoo.models.rbm import RBM
from dlzoo.runtime.random import generator
from dlzoo.samplers.gibbs import Gibbs

MEAN_FIELD_STEPS, GIBBS_STEPS = 4, 4
VALUES_AT_ONCE = 500_000


class Effort(NamedTuple):
    chains: int  # for each example; an even number
    steps: int


QUICK, CAREFUL = Effort(2, 3), Effort(16, 20)


class Gaps:
    """The tensors that its methods take have the same number of chains for each example, in turn.

    Args:
        x: (examples, visible) prepared values, with NaN for the missing.
        usual: (visible,) means of the data, from which the first guess is made.
    """

    def __init__(self, rbm: RBM, x: Tensor, usual: Tensor) -> None:
        self.rbm, self.missing = rbm, x.isnan().to(x.dtype)
        self.project, self.log_det = rbm.covariance.freedom(self.missing)
        states = rbm.covariance.states(x.nan_to_num())
        self.fixed = states - self.free(states)
        self.usual = rbm.covariance.states(usual.to(x)[None]).expand_as(x)

    def free(self, v: Tensor) -> Tensor:
        """The part of these states, or drives, that the known values leave open."""
        return self.project(v.unflatten(0, (len(self.missing), -1))).flatten(0, 1)

    def hold(self, v: Tensor) -> Tensor:
        """The nearest states that have the known values. A free draw becomes a conditional one."""
        return self.free(v) + self.fixed.repeat_interleave(len(v) // len(self.fixed), dim=0)

    def mean_field(self) -> Tensor:
        """(examples, visible) mean states of one mode."""
        v = self.hold(self.usual)
        for _ in range(MEAN_FIELD_STEPS):
            v = self.hold(self.rbm.decode(self.rbm.encode(v)))
        return v

    def drawn(self) -> Tensor:
        """(examples, visible) states at the end of a short Gibbs chain."""
        chains = Gibbs(self.rbm)
        chains.init(self.mean_field())
        for _ in range(GIBBS_STEPS):
            chains.step(self.hold)
        return chains.visible

    def annealed(self, effort: Effort) -> tuple[Tensor, Tensor]:
        """Each example's log p(known values) + log Z, and its mean states given those.

        By annealed importance sampling from mean field's independent units. All examples use the
        same random numbers, so that no answer depends on the other examples or on a seed.
        """
        rbm, (chains, steps), guess = self.rbm, effort, self.mean_field()
        hidden_base, visible_base = rbm.hidden_drive(guess), rbm.visible_drive(rbm.encode(guess))
        log_z = rbm.hidden.log_partition(hidden_base) + self._log_partition(visible_base)
        hidden_base, visible_base, log_weights = (
            x.repeat_interleave(chains, dim=0) for x in (hidden_base, visible_base, log_z)
        )
        numbers = generator("gaps")

        def uniform_like(drive: Tensor) -> Tensor:
            half = torch.rand(chains // 2, drive.shape[1], generator=numbers).clamp_min(1e-7)
            return torch.cat([half, 1 - half]).to(drive).repeat(len(guess), 1)

        drive, means = visible_base, torch.zeros_like(visible_base)
        for step in range(2 * steps):  # the second half stays at β = 1, and gathers the means
            earlier, beta = min(step / steps, 1), min((step + 1) / steps, 1)
            v = self.hold(rbm.visible.quantile(drive, uniform_like(drive)))
            own = rbm.hidden_drive(v)
            after = hidden_base.lerp(own, beta)
            if step < steps:
                log_weights += rbm.hidden.log_partition(after)
                log_weights -= rbm.hidden.log_partition(hidden_base.lerp(own, earlier))
                log_weights += torch.linalg.vecdot(v, rbm.visible_bias - visible_base) / steps
            h = rbm.hidden.quantile(after, uniform_like(after))
            drive = visible_base.lerp(rbm.visible_drive(h), beta)
            if step >= steps:
                means += rbm.visible.mean(drive) / steps
        log_weights = log_weights.view(-1, chains)
        mean = (log_weights.softmax(dim=1)[..., None] * means.unflatten(0, (-1, chains))).sum(dim=1)
        log_mass = log_weights.logsumexp(dim=1) - log_z.new_tensor(chains).log()
        return log_mass + self.log_det, self.hold(mean)

    def _log_partition(self, drive: Tensor) -> Tensor:
        """log Σ exp(v·drive - own_energy(v)), over the states that have the known values."""
        units, variables = self.rbm.visible, self.rbm.visible.variables(drive.shape[1])
        # Under no drive each known variable still adds a constant, which is taken out again.
        even = {
            (kind, width): kind.log_partition(drive.new_zeros(1, width)).item() / width
            for kind, width in set(variables)
        }
        shares = drive.new_tensor([even[each] for each in variables for _ in range(each[1])])
        of_missing = units.log_partition(self.free(drive)) - (1 - self.missing) @ shares
        return of_missing + torch.linalg.vecdot(self.fixed, drive) - units.own_energy(self.fixed)


def summed_out(rbm: RBM, x: Tensor, usual: Tensor, effort: Effort) -> tuple[Tensor, Tensor]:
    """For each example, log p(known values) + log Z, and the mean of its values given those.

    In float64, where rounding that differs with the size of a batch changes no draw.
    """
    precise = copy.deepcopy(rbm).double()
    blocks = x.double().split(max(VALUES_AT_ONCE // (effort.chains * sum(rbm.weight.shape)), 1))
    masses, means = zip(*(Gaps(precise, b, usual).annealed(effort) for b in blocks), strict=True)
    return torch.cat(masses).to(x.dtype), precise.covariance.values(torch.cat(means)).to(x.dtype)
