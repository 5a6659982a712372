"""Virtual adversarial training with an entropy term (Miyato, Maeda, Koyama & Ishii 2018)."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlzoo.rules.adversarial import Adversarial

RAMP = 600  # updates over which the cost comes in, since the first predictions mean nothing
SETTLING = 100  # updates in which the classes' shares are estimated
SHIFT = 0.05  # how far each batch moves those estimates


class Consistency(Adversarial):
    """Small changes should not alter a prediction, whether or not the example has a label.

        loss = the task's loss + λ·(KL(p(y | x) ‖ p(y | x + r)) + γ·H(p(y | x + r)) + KL(π ‖ ρ))

    r is the step of length ε that most weakens the predicted class. The paper finds it by power
    iteration, which for a sure prediction gives this direction or its opposite. λ is `consistency`
    and γ is `entropy`.

    The last term is not the paper's. Without it, one class often swallows a similar one. ρ is the
    classes' recent shares of the predictions, and π is what those were early on, however unequal.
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
        cost = change + self.settings.entropy * entropy + self.drift(after.exp().mean(dim=0))
        supervised = self.task.loss_of(of_labelled, y, self.settings.label_smoothing)
        return supervised + self.settings.consistency * self.state["ramp"] * cost

    def drift(self, shares: Tensor) -> Tensor:
        """It has the gradient of KL(π ‖ ρ), where ρ averages batches: one may lack a rare class."""
        state = self.state
        state["recent"] = state.get("recent", shares).lerp(shares, SHIFT).detach()
        state["early"] = state.get("early", state["recent"]).lerp(
            state["recent"], state["settling"]
        )
        return ((1 - state["early"] / state["recent"].clamp_min(1e-6)) * shares).sum()

    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        self.state["step"] = self.settings.consistency_step * neighbour_distance(x)

    def start_span(self, steps: range, x: Tensor, y: Tensor | None) -> None:
        now = min(steps.start / RAMP, 1.0), float(steps.start < SETTLING)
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
