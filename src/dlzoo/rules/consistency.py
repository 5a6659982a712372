"""Virtual adversarial training with an entropy term (Miyato, Maeda, Koyama & Ishii 2018)."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlzoo.rules.adversarial import Adversarial

RAMP = 600  # updates over which the cost comes in, since the first predictions mean nothing
SETTLING, SHIFT = 60, 0.05  # the updates that estimate the classes' shares, and each one's weight
KEPT, KEEPING = 0.9, 3.0  # how much of its share a class should keep, and the weight of that cost
FEWEST_COUNTED = 20  # examples of a class, to judge its present share by


class Consistency(Adversarial):
    """Small changes should not alter a prediction, whether or not the example has a label.

        loss = the task's loss + λ·(KL(p(y | x) ‖ p(y | x + r)) + γ·H(p(y | x + r)) + loss of share)

    r is the step of length ε that most weakens the predicted class. The paper finds it by power
    iteration, which for a sure prediction gives this direction or its opposite. λ is `consistency`
    and γ is `entropy`.

    The last term is not the paper's. Without it, one class often swallows a similar one. It holds
    each class near the share of the predictions that it had early on, however unequal those were.
    """

    replayable = takes_unlabelled = True

    def __init__(self, model: nn.Module, task: Any, settings: Any, dtype: torch.dtype) -> None:
        super().__init__(model, task, settings, dtype)
        self.state: dict[str, Tensor] = {}

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        with self.probing(x) as probe:
            self.backpropagate(probe, y, self.doubt)
        moved = self.moved(probe, self.state["step"] * self.state["ramp"])
        return self.backpropagate(moved, y, self.loss)

    def doubt(self, x: Tensor, y: Any) -> Tensor:
        """The log odds against each example's label, or its predicted class if it has none."""
        logits = self.model(x).float()
        self.before = logits[len(y) :].detach().log_softmax(dim=1)
        classes = torch.cat([y, self.before.argmax(dim=1)])[:, None]
        of_others = logits.scatter(1, classes, -torch.inf).logsumexp(dim=1)
        return of_others.sum() - logits.gather(1, classes).sum()

    def loss(self, x: Tensor, y: Any) -> Tensor:
        of_labelled, of_others = self.model(x).float().split([len(y), len(x) - len(y)])
        after = of_others.log_softmax(dim=1)
        change = F.kl_div(after, self.before, reduction="batchmean", log_target=True)
        entropy = -(after.exp() * after).sum(dim=1).mean()
        cost = change + self.settings.entropy * entropy + self.loss_of_share(after.exp())
        supervised = self.task.loss_of(of_labelled, y, self.settings.label_smoothing)
        return supervised + self.settings.consistency * self.state["ramp"] * cost

    def loss_of_share(self, p: Tensor) -> Tensor:
        """A reward for predicting each class whose share ρ has fallen below its early share π."""
        state, shares, unmoved = self.state, p.mean(dim=0), self.before.exp().mean(dim=0)
        pi = state["early"] = state.get("early", unmoved).lerp(unmoved, state["settling"])
        # A batch may lack a rare class by chance, so its share is a mean over several.
        shift = (pi * len(p) / FEWEST_COUNTED).clamp(max=1)
        rho = state["recent"] = state.get("recent", pi).lerp(shares.detach(), shift)
        return -KEEPING * ((pi / rho.clamp_min(1e-4) - 1 / KEPT).relu() * shares).sum()

    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        self.state["step"] = self.settings.consistency_step * neighbour_distance(x)

    def start_span(self, steps: range, x: Tensor, y: Tensor | None) -> None:
        now = min(steps.start / RAMP, 1.0), SHIFT * (steps.start < SETTLING)
        self.state["ramp"], self.state["settling"] = torch.tensor(now, device=x.device)

    def state_dict(self) -> dict[str, Tensor]:
        return dict(self.state)

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.state = dict(state)


def neighbour_distance(x: Tensor) -> Tensor:
    """The median distance from one of these examples to the nearest that differs from it."""
    distinct = x.flatten(1).nan_to_num().unique(dim=0)
    distances = torch.cdist(distinct, distinct).fill_diagonal_(torch.inf)
    return distances.amin(dim=1).median().nan_to_num(posinf=0)
