"""Keeping one class from swallowing a similar one, when most examples have no label."""

import torch
import torch.nn.functional as F
from torch import Tensor

SHIFT = 0.05  # how far each batch moves a running mean
FITTED = 0.5  # how well the labels are learnt, from 0 to 1, before the predictions count
LONGEST_WAIT = 600  # updates, for labels that are too noisy for that
DOUBT, RELATIVE_DOUBT = 0.03, 0.4  # how far an estimate may move towards the labels' own shares
KEPT, WEIGHT = 0.9, 3.0  # how much of its share a class should keep, and the weight of that cost
FEWEST_COUNTED = 20  # examples of a class, to judge its present share by


class ClassShares:
    """Estimates each class's share π of the unlabelled examples, however unequal those are."""

    def __init__(self, classes: int, device: torch.device) -> None:
        self.state = {name: torch.zeros((), device=device) for name in ("fit", "waited")}
        for name in ("early", "labelled", "recent"):
            self.state[name] = torch.zeros(classes, device=device)

    @property
    def settled(self) -> Tensor:
        """1 once π is known, and 0 until then."""
        return ((self.state["fit"] > FITTED) | (self.state["waited"] >= LONGEST_WAIT)).float()

    @property
    def estimate(self) -> Tensor:
        """The predictions decide. Within their usual error, the labels' own shares correct them."""
        early, labelled = (
            F.normalize(self.state[n].relu(), p=1, dim=0) for n in ("early", "labelled")
        )
        doubt = (RELATIVE_DOUBT * early).clamp(max=DOUBT)
        return labelled.clamp(early - doubt, early + doubt)

    def watch(self, of_labelled: Tensor, y: Tensor, of_others: Tensor) -> None:
        """Follow a batch's predicted probabilities, until π is settled.

        A half-trained model's prediction is partly knowledge, and partly the same guess for all.
        The labelled examples show how large each part is, so the guess can be taken away.
        """
        state, shift = self.state, SHIFT * (1 - self.settled)
        truth = torch.zeros_like(of_labelled).scatter_(1, y[:, None], 1)
        spread = truth - truth.mean(dim=0)
        fit = (spread * of_labelled).sum() / spread.square().sum().clamp_min(1)
        guess = (of_labelled - fit * truth).mean(dim=0)
        state["early"] = state["early"].lerp(of_others.mean(dim=0) - guess, shift)
        state["labelled"] = state["labelled"].lerp(truth.mean(dim=0), shift)
        state["fit"], state["waited"] = state["fit"].lerp(fit, shift), state["waited"] + 1

    def cost(self, p: Tensor) -> Tensor:
        """A reward for predicting each class whose present share ρ has fallen below π."""
        pi, shares = self.estimate, p.mean(dim=0)
        # A batch may lack a rare class by chance, so its share is a mean over several.
        shift = (pi * len(p) / FEWEST_COUNTED).clamp(max=1)
        rho = self.state["recent"] = self.state["recent"].lerp(shares.detach(), shift)
        return -WEIGHT * ((pi / rho.clamp_min(1e-4) - 1 / KEPT).relu() * shares).sum()
