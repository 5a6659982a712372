"""Keeping one class from swallowing a similar one, when most examples have no label."""

import torch
import torch.nn.functional as F
from torch import Tensor

SHIFT = 0.05  # how far each batch moves a running mean
FITTED = 0.8  # the labels' mean probability, from which on the predictions are taken seriously
LONGEST_WAIT = 600  # updates, for labels that are too noisy for that
KEPT, WEIGHT = 0.9, 3.0  # how much of its share a class should keep, and the weight of that cost
FEWEST_COUNTED = 20  # examples of a class, to judge its present share by


class ClassShares:
    """π is each class's share of the predictions once the labels are learnt, however unequal."""

    def __init__(self, classes: int, device: torch.device) -> None:
        self.state = {name: torch.zeros((), device=device) for name in ("fit", "waited")}
        self.state |= {name: torch.zeros(classes, device=device) for name in ("early", "recent")}

    @property
    def settled(self) -> Tensor:
        """1 once π is known, and 0 until then."""
        return ((self.state["fit"] > FITTED) | (self.state["waited"] >= LONGEST_WAIT)).float()

    def watch(self, of_labelled: Tensor, y: Tensor, of_others: Tensor) -> None:
        """Follow a batch's predicted probabilities, until π is settled."""
        state, shift = self.state, SHIFT * (1 - self.settled)
        predicted = of_others.argmax(dim=1, keepdim=True)
        shares = torch.zeros_like(of_others).scatter_(1, predicted, 1).mean(dim=0)
        state["fit"] = state["fit"].lerp(of_labelled.gather(1, y[:, None]).mean(), shift)
        state["early"], state["waited"] = state["early"].lerp(shares, shift), state["waited"] + 1

    def cost(self, p: Tensor) -> Tensor:
        """A reward for predicting each class whose present share ρ has fallen below π."""
        pi, shares = F.normalize(self.state["early"], p=1, dim=0), p.mean(dim=0)
        # A batch may lack a rare class by chance, so its share is a mean over several.
        shift = (pi * len(p) / FEWEST_COUNTED).clamp(max=1)
        rho = self.state["recent"] = self.state["recent"].lerp(shares.detach(), shift)
        return -WEIGHT * ((pi / rho.clamp_min(1e-4) - 1 / KEPT).relu() * shares).sum()
