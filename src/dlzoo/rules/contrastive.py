"""Contrastive divergence (Hinton 2002) and its persistent form (Tieleman 2008). No autograd."""

from functools import lru_cache

import torch
from torch import Tensor

from dlzoo.config.schema import ContrastiveSettings
from dlzoo.errors import DlzooError
from dlzoo.models.rbm import RBM
from dlzoo.models.units import Gaussian
from dlzoo.rules.centring import Centring
from dlzoo.rules.rule import Rule
from dlzoo.runtime.distributed import batch_mean
from dlzoo.runtime.products import affine
from dlzoo.runtime.working import WorkingCopy
from dlzoo.samplers.gibbs import Gibbs
from dlzoo.samplers.metropolis import Metropolis, Proposal, RandomWalk, Redraw
from dlzoo.samplers.sampler import Sampler
from dlzoo.samplers.scouts import heavier_mode
from dlzoo.samplers.tempering import Tempering

SCOUT_EVERY = 40  # updates


class ContrastiveDivergence(Rule):
    """ΔW ∝ ⟨v h⟩_data - ⟨v h⟩_model, the model's side estimated by `gibbs_steps` of a sampler.

    The chains start at the batch, or if they persist, wherever the last batch left them.
    """

    def __init__(self, rbm: RBM, settings: ContrastiveSettings, dtype: torch.dtype) -> None:
        self.rbm, self.settings, self.working = rbm, settings, WorkingCopy(rbm, dtype)
        self.persistent = settings.chains_persist
        self.sampler = _sampler(self.working.model, settings)
        self.stray: Tensor | None = None  # where a scout has sent the first chain
        self.centring = Centring(rbm) if settings.centred else None

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        with torch.no_grad():
            settings, v = self.settings, self.visible_states(x, y)
            rbm = self.working.refreshed()
            drive = rbm.hidden_drive(v)
            h = rbm.hidden.mean(drive)
            v_model, h_model = self._negative_phase(rbm, v, drive)
            if settings.sparsity is not None:  # Hinton 2010, section 11
                h = h + settings.sparsity_cost * (settings.sparsity - batch_mean(h))
            loss = set_gradient(self.rbm, v, h, v_model, h_model)
            self.add_to_gradient(v)
            if self.centring is not None:
                self.centring.centre_gradient(v, h)
            return loss

    @torch.no_grad()
    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        """Untrained visible biases start at the data's means (Hinton 2010, section 8).

        From 0, the hidden units would take on their work, and on sparse data all stay on for good.
        """
        a = self.rbm.visible_bias
        if (self.settings.base_rates or self.settings.centred) and not a.any():
            a.copy_(self.rbm.visible.drive_for(self.visible_states(x, y).mean(dim=0)))

    def visible_states(self, x: Tensor, y: Tensor | None) -> Tensor:
        return x.flatten(1)

    @torch.no_grad()
    def start_span(self, steps: range, x: Tensor, y: Tensor | None) -> None:
        """Now and then, scouts look for a mode that the chains miss. One chain then goes there."""
        scouts, sampler = self.settings.scouts, self.sampler
        due = any(step and step % SCOUT_EVERY == 0 for step in steps)
        if not (scouts and due and self.rbm.has_likelihood):
            return
        rbm = self.working.refreshed()
        if not self.persistent:
            self.stray = heavier_mode(rbm, self.visible_states(x, y), scouts)
        elif sampler.chains and (found := heavier_mode(rbm, sampler.visible, scouts)) is not None:
            sampler.move(int(torch.randint(len(sampler.visible), ())), found[0])

    def add_to_gradient(self, v: Tensor) -> None:
        """Where a subclass adds the gradient of a further cost."""

    def end_step(self) -> None:
        if self.centring is not None:
            self.centring.shift_biases()

    def rates(self) -> dict[str, float]:
        return self.sampler.rates()

    def state_dict(self) -> dict[str, Tensor]:
        chains = self.sampler.chains
        if not self.persistent:
            chains = {name: chains[name] for name in chains.keys() & {"accepted", "tries"}}
        if self.stray is not None:
            chains = chains | {"stray": self.stray}
        return chains | (self.centring.offsets if self.centring else {})

    @torch.no_grad()
    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        state = {name: tensor.to(self.rbm.weight.device) for name, tensor in state.items()}
        if self.centring is not None:
            self.centring.offsets = {n: state.pop(n) for n in state.keys() & Centring.NAMES}
        for name in state.keys() & {
            "visible",
            "hidden_drive",
            "stray",
        }:  # another device's may differ
            state[name] = state[name].to(self.working.model.weight.dtype)
        self.stray = state.pop("stray", None)
        self.sampler.chains = state
        if "hidden_mean" in state:  # a checkpoint that holds the mean in place of the drive
            self.working.refreshed()
            self.sampler.init(state["visible"])

    def _negative_phase(self, rbm: RBM, v: Tensor, drive: Tensor) -> tuple[Tensor, Tensor]:
        sampler, steps = self.sampler, self.settings.gibbs_steps
        if not (self.persistent and "visible" in sampler.chains):
            if self.stray is not None:
                v, drive = (
                    torch.cat([self.stray, v[1:]]),
                    torch.cat([rbm.hidden_drive(self.stray), drive[1:]]),
                )
            sampler.init(v, drive)
        with rbm.unchanging(len(v), steps):
            for _ in range(steps):
                sampler.step()
        if self.stray is not None:
            self.stray = sampler.visible[:1]
        v_model, known = sampler.visible, sampler.chains.get("hidden_drive")
        h_model = rbm.encode(v_model) if known is None else rbm.hidden.mean(known)
        if v_model.shape != v.shape:  # a shorter batch meets as many persistent chains
            return v_model[: len(v)], h_model[: len(v)]
        return v_model, h_model


def _sampler(rbm: RBM, settings: ContrastiveSettings) -> Sampler:
    if settings.sampler == "gibbs":
        return Gibbs(rbm, sample_visible=settings.persistent or settings.gibbs_steps > 1)
    if settings.sampler == "tempering":
        return Tempering(rbm, settings.temperatures)
    rbm.require_energy("Metropolis-Hastings")
    propose: Proposal
    if settings.proposal == "asymmetric":
        propose = Redraw(rbm.visible, rbm.visible_bias)
    else:
        propose = RandomWalk() if isinstance(rbm.visible, Gaussian) else Redraw(rbm.visible)
    if (group := rbm.visible.group) is None:
        raise DlzooError(
            "Metropolis-Hastings changes a few variables at a time, which word counts and label "
            "units don't allow. Use sampler=gibbs or sampler=tempering."
        )
    return Metropolis(rbm.free_energy, propose, settings.block and settings.block * group)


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
    half = torch.full((count, 1), 1 / count, dtype=dtype, device=device)
    return torch.cat([half, -half])
