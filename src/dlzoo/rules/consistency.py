"""Virtual adversarial training with an entropy term (Miyato, Maeda, Koyama & Ishii 2018)."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlzoo.rules.adversarial import Adversarial
from dlzoo.rules.class_shares import ClassShares

RAMP = 600  # updates over which the cost comes in, once the labels are learnt


class Consistency(Adversarial):
    """Small changes should not alter a prediction, whether or not the example has a label.

        loss = the task's loss + λ·(KL(p(y | x) ‖ p(y | x + r)) + γ·H(p(y | x + r)) + loss of share)

    r is the step of length ε that most weakens the predicted class. The paper finds it by power
    iteration, which for a sure prediction gives this direction or its opposite. λ is `consistency`
    and γ is `entropy`.

    The last term is not the paper's; see `ClassShares`.
    """

    replayable = takes_unlabelled = True

    def __init__(self, model: nn.Module, task: Any, settings: Any, dtype: torch.dtype) -> None:
        super().__init__(model, task, settings, dtype)
        device = next(model.parameters()).device
        self.shares = ClassShares(task.spec.outputs, device)
        self.step, self.ramp = torch.zeros(2, device=device)

    def __call__(self, x: Tensor, y: Tensor | None) -> Tensor:
        with self.probing(x) as probe:
            self.backpropagate(probe, y, self.doubt)
        self.ramp = (self.ramp + self.shares.settled / RAMP).clamp(max=1)
        return self.backpropagate(self.moved(probe, self.step * self.ramp), y, self.loss)

    def doubt(self, x: Tensor, y: Any) -> Tensor:
        """The log odds against each example's label, or its predicted class if it has none."""
        logits = self.model(x).float()
        of_labelled, self.before = logits.detach().log_softmax(dim=1).tensor_split([len(y)])
        self.shares.watch(of_labelled.exp(), y, self.before.exp())
        classes = torch.cat([y, self.before.argmax(dim=1)])[:, None]
        of_others = logits.scatter(1, classes, -torch.inf).logsumexp(dim=1)
        return of_others.sum() - logits.gather(1, classes).sum()

    def loss(self, x: Tensor, y: Any) -> Tensor:
        of_labelled, of_others = self.model(x).float().split([len(y), len(x) - len(y)])
        after = of_others.log_softmax(dim=1)
        change = F.kl_div(after, self.before, reduction="batchmean", log_target=True)
        entropy = -(after.exp() * after).sum(dim=1).mean()
        cost = change + self.settings.entropy * entropy + self.shares.cost(after.exp())
        supervised = self.task.loss_of(of_labelled, y, self.settings.label_smoothing)
        return supervised + self.settings.consistency * self.ramp * cost

    def start_epoch(self, x: Tensor, y: Tensor | None) -> None:
        self.step = self.settings.consistency_step * neighbour_distance(x)

    def state_dict(self) -> dict[str, Tensor]:
        return self.shares.state | {"step": self.step, "ramp": self.ramp}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.shares.state = {name: state[name] for name in self.shares.state}
        self.step, self.ramp = state["step"], state["ramp"]


def neighbour_distance(x: Tensor) -> Tensor:
    """The median distance from one of these examples to the nearest that differs from it."""
    distinct = x.flatten(1).nan_to_num().unique(dim=0)
    distances = torch.cdist(distinct, distinct).fill_diagonal_(torch.inf)
    return distances.amin(dim=1).median().nan_to_num(posinf=0)
