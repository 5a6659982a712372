"""An RBM's log Z after every epoch, at a small share of the training's cost."""

from typing import Any

import torch
from torch import Tensor

from dlzoo.evaluation.inference import inferring
from dlzoo.evaluation.partition import exact_log_z
from dlzoo.models.rbm import RBM
from dlzoo.samplers import path
from dlzoo.samplers.path import Weights
from dlzoo.samplers.scouts import log_mass, mode_near

FEWEST_CHAINS, MOST_CHAINS = 100, 500
MULTIPLY_ADDS = 4_000_000  # for which a step's products cost about as much as its calls
FEWEST_RUNGS, FIRST_RUNGS = 2, 6  # the first epoch goes so many times as far as any other
RUNGS_FOR_NAT, MOST_EXTRA_RUNGS = 4, 16
CHEAP_TO_LIST, FEW_STATES = 2**21, 2**10  # states times units; and states, whatever the units
SMOOTHING = 0.3  # how far each epoch moves the average
ALONG_PATH = 0.7  # share of the rungs that follow the average, whose errors add up
EXAMPLES, MEAN_FIELD_STEPS = 100, 5
KEPT_CHAINS, KEPT_VALUES, LAST_RUNGS = 1000, 1_000_000, 30
NUMBERS = ("log_z", "smooth_log_z", "seen")


class Tracker:
    """Log Z is known for independent units, and chains carry it from each epoch to the next.

    The weights jitter far more than they advance, and every error along the way would add up. So
    the chains follow a moving average of the weights. A copy of them makes the last step from there
    to the RBM itself, and its error is not passed on.

    Attributes:
        log_z: of the RBM as it is now, if that is known.
        mean: of the weights `seen` in this epoch.
        smooth: the moving average of those means.
        chains: draws under `smooth`; once training has ended, under the RBM.
    """

    def __init__(self, rbm: RBM) -> None:
        self.rbm, self.is_on = rbm, False
        self.log_z: float | None = None
        self.smooth_log_z, self.seen = 0.0, 0
        self.smooth: Weights = {}
        self.mean: Weights = {}
        self.chains: Tensor | None = None

    def start(self, rates: Tensor, gibbs_steps: float, dtype: torch.dtype, jumps: bool) -> None:
        """`rates` are the data's means. All chains together take `gibbs_steps` in an epoch.

        Chains that jump give each mode its share, so those are kept for sampling.
        """
        rbm = self.rbm
        self.is_on = rbm.has_likelihood and (rbm.visible.discrete or rbm.hidden.discrete)
        self.count = min(max(MULTIPLY_ADDS // rbm.weight.numel(), FEWEST_CHAINS), MOST_CHAINS)
        self.rungs = gibbs_steps / self.count / path.RUNG_COST
        self.rates, self.dtype, self.jumps = rates, dtype, jumps

    @torch.no_grad()
    def see(self) -> None:
        """Count the weights as they are now into this epoch's mean."""
        self.seen += 1
        now = path.weights_of(self.rbm)
        self.mean = path.between(self.mean or now, now, 1 / self.seen)

    @inferring()
    def follow(self, examples: Tensor) -> dict[str, float]:
        """Catch up with the RBM at the end of an epoch, given visible states from its data."""
        most = max(CHEAP_TO_LIST // max(self.rbm.weight.shape), FEW_STATES)
        exact = exact_log_z(self.rbm, most)
        self.log_z = self._estimate(examples) if exact is None else exact
        self.mean, self.seen = {}, 0
        return {"log_z": self.log_z}

    @inferring()
    def keep(self, row: dict[str, Any], examples: Tensor) -> None:
        """Training has ended, with the weights of this row's epoch."""
        rbm, kept = self.rbm, None
        if self.jumps:
            count = min(max(KEPT_VALUES // len(rbm.weight), FEWEST_CHAINS), KEPT_CHAINS)
            v, now = _repeated(self._begun(), count), path.weights_of(rbm)
            kept = path.carried(rbm, v, self.smooth, now, LAST_RUNGS, examples)[0]
        exact = exact_log_z(rbm)
        self.log_z = row.get("log_z") if exact is None else exact
        self.chains, self.smooth = kept, {}

    def draws(self, count: int) -> Tensor | None:
        """Visible states from the chains that came along the whole path, if those were kept."""
        if self.chains is None:
            return None
        return _repeated(self.chains, count).to(self.rbm.weight)

    def state_dict(self) -> dict[str, Tensor]:
        models = {"smooth": self.smooth, "mean": self.mean}
        state = {f"{n}.{name}": x for n, each in models.items() for name, x in each.items()}
        numbers = {name: getattr(self, name) for name in NUMBERS if getattr(self, name) is not None}
        state |= {name: torch.tensor(x, dtype=torch.float64) for name, x in numbers.items()}
        return state | ({} if self.chains is None else {"chains": self.chains})

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        state = {name: x.to(self.rbm.weight.device) for name, x in state.items()}
        vars(self).update({name: state[name].item() for name in state.keys() & NUMBERS})
        self.chains, self.is_on = state.get("chains"), self.is_on or self.log_z is not None
        self.smooth, self.mean = (
            {name: state[key] for name in path.NAMES if (key := f"{which}.{name}") in state}
            for which in ("smooth", "mean")
        )

    def _begun(self) -> Tensor:
        """The chains, which at first are draws from independent units."""
        if self.chains is None:
            self.smooth, self.smooth_log_z = path.independent(self.rbm, self.rates)
            drive = self.smooth["visible_bias"].expand(self.count, -1)
            self.chains = self.rbm.visible.sample(drive).to(self.dtype)
        return self.chains

    def _estimate(self, examples: Tensor) -> float:
        rbm, now = self.rbm, path.weights_of(self.rbm)
        examples = _repeated(examples, EXAMPLES)
        near, times = examples if self.jumps else None, FIRST_RUNGS if self.chains is None else 1

        def carried(v: Tensor, start: Weights, end: Weights, share: float) -> tuple[Tensor, float]:
            """Short epochs leave too few steps, so a long way gets more."""
            wanted = min(RUNGS_FOR_NAT * path.distance(rbm, v, start, end), MOST_EXTRA_RUNGS)
            rungs = max(round(share * self.rungs), int(wanted), FEWEST_RUNGS)
            return path.carried(rbm, v, start, end, times * rungs, near)

        v, before = self._begun(), self.smooth
        self.smooth = path.between(before, self.mean or now, SMOOTHING)
        self.chains, gain = carried(v, before, self.smooth, ALONG_PATH)
        self.smooth_log_z += gain
        _, gain = carried(self.chains, self.smooth, now, 1 - ALONG_PATH)
        # Chains that lag would flatter the very epoch in which one mode has taken over.
        least = log_mass(rbm, mode_near(rbm, examples, MEAN_FIELD_STEPS)).max().item()
        return max(self.smooth_log_z + gain, least)


def _repeated(v: Tensor, count: int) -> Tensor:
    """So many of the rows in a random order, with none more often than is needed."""
    order = torch.randperm(len(v), device=v.device)
    return v[order.repeat(-(-count // len(v)))[:count]]
