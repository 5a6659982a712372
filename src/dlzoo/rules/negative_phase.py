"""Where contrastive divergence gets its samples of the model."""

import torch
from torch import Tensor

from dlzoo.config import targets
from dlzoo.config.stages import ContrastiveSettings
from dlzoo.errors import DlzooError
from dlzoo.models.rbm import RBM
from dlzoo.samplers.gibbs import Gibbs, Reconstruction, RoundedGibbs
from dlzoo.samplers.jumps import jumped
from dlzoo.samplers.metropolis import Metropolis, Proposal, RandomWalk, Redraw
from dlzoo.samplers.sampler import Sampler
from dlzoo.samplers.scouts import explore, scattered
from dlzoo.samplers.tempering import Tempering

SCOUT_EVERY = 40  # updates


class NegativePhase:
    """Chains that start at the batch, or if they persist, wherever the last batch left them."""

    def __init__(
        self,
        rbm: RBM,
        settings: ContrastiveSettings,
        dtype: torch.dtype,
        precision: str = "float32",
    ) -> None:
        self.gibbs = RoundedGibbs if precision == "auto" else Gibbs
        self.rbm, self.settings, self.dtype = rbm, settings, dtype
        self.sampler, self.persistent = _sampler(rbm, settings, self.gibbs), settings.chains_persist
        self.jumps = settings.jumps and settings.sampler == "gibbs" and rbm.has_likelihood
        self.stray: Tensor | None = None  # where scouts have sent the first chain, if it restarts
        self.staying: Tensor | None = None  # scouts that go on from where they were

    def __call__(self, v: Tensor, hidden_drive: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """As many visible states as v has, and the hidden units' means given those."""
        rbm, sampler = self.rbm, self.sampler
        if self.stray is not None:
            of_batch = rbm.hidden_drive(v) if hidden_drive is None else hidden_drive
            drives = rbm.hidden_drive(self.stray), of_batch[1:]
            sampler.init(torch.cat([self.stray, v[1:]]), torch.cat(drives))
        elif not (self.persistent and "visible" in sampler.chains):
            sampler.init(v, hidden_drive)
        elif self.jumps:
            sampler.init(jumped(rbm, sampler.visible, v))
        sampler.run(self.settings.gibbs_steps)
        v_model, known = sampler.visible, sampler.chains.get("hidden_drive")
        if self.stray is not None:
            self.stray = v_model[:1]
        h_model = rbm.encode(v_model) if known is None else rbm.hidden.mean(known)
        if v_model.shape != v.shape:  # a shorter batch meets as many persistent chains
            return v_model[: len(v)], h_model[: len(v)]
        return v_model, h_model

    def scouts_are_due(self, steps: range) -> bool:
        wanted = self.settings.scouts > 0 and self.rbm.has_likelihood
        return wanted and any(step and step % SCOUT_EVERY == 0 for step in steps)

    @torch.no_grad()
    def scout(self, v: Tensor) -> None:
        """If scouts find a mode that outweighs all that the chains visit, one chain goes there."""
        if not self.persistent:
            found, heavier = explore(self.rbm, self._scouts(v.dtype), v, self.gibbs)
            self.stray = found[:1] if heavier else None
        elif self.sampler.chains:
            chains = self.sampler.visible
            found, heavier = explore(self.rbm, self._scouts(chains.dtype), chains, self.gibbs)
            if heavier:
                self.sampler.move(int(torch.randint(len(chains), ())), found[0])
            # A few chains leave narrow modes unvisited, so the best scouts make up their number.
            self.staying = found[: len(found) - len(chains)] if len(found) > len(chains) else None

    def _scouts(self, dtype: torch.dtype) -> Tensor:
        staying = [] if self.staying is None else [self.staying]
        fresh = self.settings.scouts - sum(map(len, staying))
        return torch.cat([*staying, scattered(self.rbm, fresh, dtype)])

    def state_dict(self) -> dict[str, Tensor]:
        chains = self.sampler.chains
        if not self.persistent:
            chains = {name: chains[name] for name in chains.keys() & {"accepted", "tries"}}
        scouted = {"stray": self.stray, "staying": self.staying}
        return chains | {name: v for name, v in scouted.items() if v is not None}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        states = state.keys() & {"visible", "hidden_drive", "stray", "staying"}
        self.sampler.chains = state | {name: state[name].to(self.dtype) for name in states}
        self.stray = self.sampler.chains.pop("stray", None)
        self.staying = self.sampler.chains.pop("staying", None)


def _sampler(rbm: RBM, settings: ContrastiveSettings, gibbs: type[Gibbs]) -> Sampler:
    if not isinstance(settings.sampler, str):
        return targets.call(settings.sampler, "sampler", rbm=rbm, model=rbm, settings=settings)
    if settings.sampler == "gibbs":
        is_cd1 = settings.gibbs_steps == 1 and not settings.persistent
        return Reconstruction(rbm) if is_cd1 else gibbs(rbm)
    if settings.sampler == "tempering":
        return Tempering(rbm, settings.temperatures)
    rbm.require_energy("Metropolis-Hastings")
    propose: Proposal
    if settings.proposal == "asymmetric":
        propose = Redraw(rbm.visible, rbm.visible_bias)
    else:
        propose = Redraw(rbm.visible) if rbm.visible.discrete else RandomWalk()
    if (group := rbm.visible.group) is None:
        raise DlzooError(
            "Metropolis-Hastings changes a few variables at a time, which word counts and "
            "mixed unit types don't allow. Use sampler=gibbs or sampler=tempering."
        )
    return Metropolis(rbm.free_energy, propose, settings.block and settings.block * group)
