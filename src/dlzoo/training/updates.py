"""A span's updates: one by one, or on a GPU, replayed several at a time."""

from itertools import groupby

import torch
from torch import Tensor

from dlzoo.runtime import graphs
from dlzoo.runtime.replay import Replay, Tensors, announce_eager
from dlzoo.training.batches import Batch
from dlzoo.training.optimization import Optimization

AT_ONCE = 8  # updates in a replay


class Updates:
    """To a replay, the batches, their rates and the rule's state are inputs like any other."""

    def __init__(self, optimization: Optimization, device: torch.device) -> None:
        self.optimization, self.stage = optimization, optimization.stage
        self.parameters = self.stage.parameters
        self.replay = None
        if record := graphs.for_device(device):
            if obstacle := optimization.obstacle_to_replay():
                announce_eager(f"Stage {self.stage.name}", obstacle)
            else:
                self.replay = Replay(f"Stage {self.stage.name}", self._learn, record, self._changed)

    def __call__(self, batches: list[Batch], first: int) -> Tensor:
        """Learn from these batches, the first of which is step `first`, and return their losses."""
        optimization, rule = self.optimization, self.stage.rule
        if self.replay is None or self.replay.given_up:
            return self._one_by_one(batches, first)

        device = batches[0][0].device
        numbers = [optimization.set_rate(first + n) for n in range(len(batches))]
        kind = torch.float64 if device.type == "cpu" else torch.float32  # as the kernels read it
        rates, groups = torch.tensor(numbers, dtype=kind, device=device), _grouped(batches)
        state, settings, losses = _part("state", rule.state_dict()), optimization.momenta, []
        for group, their_rates in zip(groups, rates.split(list(map(len, groups))), strict=True):
            inputs = {"rates": their_rates, "x": torch.stack([x for x, _ in group])}
            if labels := [y for _, y in group if y is not None]:
                inputs["y"] = torch.stack(labels)
            outputs = self.replay(inputs | state, settings)
            losses.append(outputs["losses"].clone())
            state = _part("state", _of("state", outputs))
        rule.load_state_dict(_of("state", outputs))
        for name, gradient in _of("gradient", outputs).items():
            self.parameters[name].grad = gradient
        return torch.cat(losses)

    def close(self) -> None:
        """Free the recordings now, and not at some moment when a later one is in use."""
        self.replay = None

    def _one_by_one(self, batches: list[Batch], first: int) -> Tensor:
        """The last always goes through the optimizer, which leaves a gradient to log."""
        optimization, losses = self.optimization, []
        if optimization.is_plain_descent and len(batches) > 1:
            rates = map(optimization.set_rate, range(first, first + len(batches) - 1))
            losses = self.stage.rule.descend(batches[:-1], rates)
        for step, (x, y) in enumerate(batches[len(losses) :], first + len(losses)):
            losses.append(optimization.update(x, y, step))
        return torch.stack(losses)

    def _learn(self, inputs: Tensors) -> Tensors:
        rule, xs = self.stage.rule, inputs["x"].unbind()
        rule.load_state_dict(_of("state", inputs))
        ys = inputs["y"].unbind() if "y" in inputs else [None] * len(xs)
        losses = list(map(self.optimization.learn, xs, ys, inputs["rates"].unbind()))
        gradients = {name: p.grad for name, p in self.parameters.items() if p.grad is not None}
        outputs = _part("state", rule.state_dict()) | _part("gradient", gradients)
        return outputs | {"losses": torch.stack(losses)}

    def _changed(self) -> list[Tensor]:
        trained = self.stage.model
        return [*trained.parameters(), *trained.buffers(), *self.optimization.tensors()]


def _grouped(batches: list[Batch]) -> list[list[Batch]]:
    """Neighbours of one shape, `AT_ONCE` at a time. Any that are left over go singly."""
    groups = []
    for _, neighbours in groupby(batches, key=lambda batch: batch[0].shape):
        alike = list(neighbours)
        whole = len(alike) - len(alike) % AT_ONCE
        groups += [alike[start : start + AT_ONCE] for start in range(0, whole, AT_ONCE)]
        groups += [[batch] for batch in alike[whole:]]
    return groups


def _part(kind: str, tensors: Tensors) -> Tensors:
    return {f"{kind}/{name}": tensors[name] for name in sorted(tensors)}


def _of(kind: str, tensors: Tensors) -> Tensors:
    parts = ((name.partition("/"), tensor) for name, tensor in tensors.items())
    return {name: tensor for (head, _, name), tensor in parts if head == kind}
