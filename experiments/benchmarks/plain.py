"""The baselines: what a competent user writes in plain PyTorch, in float32 with stock modules."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlzoo.config.stages import StageSettings


class PlainRBM:
    def __init__(
        self, visible: int, hidden: int, std: float = 0.01, linear: bool = False, device="cpu"
    ) -> None:
        self.w, self.linear = torch.randn(visible, hidden, device=device) * std, linear
        self.a, self.b = self.w.new_zeros(visible), self.w.new_zeros(hidden)

    def up(self, v: Tensor) -> Tensor:
        drive = torch.addmm(self.b, v, self.w)
        return drive if self.linear else torch.sigmoid(drive)

    def down(self, h: Tensor) -> Tensor:
        return torch.sigmoid(torch.addmm(self.a, h, self.w.t()))

    def fit(
        self,
        x: Tensor,
        epochs: int,
        batch_size: int,
        lr: float,
        persistent: bool = False,
        k: int = 1,
    ) -> None:
        """CD-k or PCD-k, with momentum, weight decay and a linearly falling rate."""
        parameters, chains = (self.w, self.a, self.b), None
        velocities = [torch.zeros_like(p) for p in parameters]
        step, steps = 0, epochs * -(-len(x) // batch_size)
        for epoch in range(epochs):
            for rows in torch.randperm(len(x), device=x.device).split(batch_size):
                v = x[rows]
                h = self.up(v)
                p = chains if persistent and chains is not None else h
                for _ in range(k):
                    v_model = self.down(
                        p + torch.randn_like(p) if self.linear else torch.bernoulli(p)
                    )
                    v_model = torch.bernoulli(v_model) if persistent or k > 1 else v_model
                    chains = h_model = p = self.up(v_model)
                dw = torch.addmm(self.w, v.t(), h, beta=-0.0002, alpha=1 / len(v))
                dw.addmm_(v_model.t(), h_model, alpha=-1 / len(v_model))
                changes = (dw, v.mean(0) - v_model.mean(0), h.mean(0) - h_model.mean(0))
                for parameter, velocity, change in zip(
                    parameters, velocities, changes, strict=True
                ):
                    velocity.mul_(0.9 if epoch else 0.5).add_(change)
                    parameter.add_(velocity, alpha=lr * (1 - step / steps))
                step += 1


def pretrain(
    x: Tensor, hidden: list[int], epochs: int, std: float, linear_top: bool = False
) -> list[PlainRBM]:
    rbms = []
    for depth, sizes in enumerate(pairwise([x.shape[1], *hidden]), start=1):
        rbms.append(rbm := PlainRBM(*sizes, std, linear=linear_top and depth == len(hidden)))
        rbm.fit(x, epochs, 100, lr=0.001 if rbm.linear else 0.1)
        x = rbm.up(x)
    return rbms


def linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(*weight.shape)
    layer.load_state_dict({"weight": weight.t(), "bias": bias})
    return layer


def encoder(rbms: list[PlainRBM]) -> nn.Sequential:
    layers = [(linear(r.w, r.b), nn.Identity() if r.linear else nn.Sigmoid()) for r in rbms]
    return nn.Sequential(*(part for layer in layers for part in layer))


def autoencoder(rbms: list[PlainRBM]) -> nn.Sequential:
    """It ends in logits."""
    decoder = [part for r in reversed(rbms) for part in (linear(r.w.t(), r.a), nn.Sigmoid())]
    return nn.Sequential(*encoder(rbms), *decoder[:-1])


def adamw_like(
    model: nn.Module, settings: StageSettings, steps: int
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    """Stock AdamW, with a recipe's rate, weight decay, warm-up and linear decay."""
    optimizer = torch.optim.AdamW(
        model.parameters(), settings.lr, weight_decay=settings.weight_decay
    )
    warmup = max(1, int(settings.warmup * steps))
    return optimizer, torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warmup, (steps - step) / (steps - warmup))
    )


def in_memory(x: Tensor, y: Tensor, batch_size: int) -> Iterable[tuple[Tensor, Tensor]]:
    return (
        (x[rows], y[rows]) for rows in torch.randperm(len(x), device=x.device).split(batch_size)
    )


def adversarial(model, batches, length):
    for x, y in batches:
        loss = F.cross_entropy(model.eval()(x.requires_grad_()), y, reduction="sum")
        [gradient] = torch.autograd.grad(loss, x)
        model.train()
        yield x.detach() + length * F.normalize(gradient), y


def epoch(
    model: nn.Module,
    batches: Iterable[tuple[Tensor, Tensor]],
    loss: Callable[[Tensor, Tensor], Tensor],
    optimizer: torch.optim.Optimizer,
    schedule: torch.optim.lr_scheduler.LRScheduler | None = None,
) -> None:
    model.train()
    for x, y in batches:
        optimizer.zero_grad()
        loss(model(x), y).backward()
        optimizer.step()
        if schedule is not None:
            schedule.step()


@torch.no_grad()
def error(model: nn.Module, x: Tensor, y: Tensor) -> float:
    predicted = torch.cat([model.eval()(block).argmax(dim=1) for block in x.split(500)])
    return (predicted != y).float().mean().item()


def ais(rbm, base, chains, betas):
    w, a, b = (p.detach() for p in rbm.parameters())
    v, log_w = torch.bernoulli(base.sigmoid().expand(chains, -1)), w.new_zeros(chains).double()
    for earlier, beta in pairwise(betas):
        drive = torch.addmm(b, v, w)
        log_w += (F.softplus(beta * drive) - F.softplus(earlier * drive)).sum(dim=1)
        log_w += (beta - earlier) * (v @ (a - base))
        h = torch.bernoulli(torch.sigmoid(beta * drive))
        v = torch.bernoulli(torch.sigmoid((1 - beta) * base + beta * torch.addmm(a, h, w.t())))
    base_log_z = F.softplus(base).sum() + len(b) * math.log(2)
    return (base_log_z + log_w.logsumexp(0) - math.log(chains)).item()


class Peephole(nn.Module):
    def __init__(self, inputs, hidden, batch_first):
        super().__init__()
        self.from_x, self.from_h = nn.Linear(inputs, 4 * hidden), nn.Linear(hidden, 4 * hidden)
        self.p = nn.Parameter(torch.zeros(3, hidden))

    def forward(self, x):
        h = c = x.new_zeros(len(x), self.p.shape[1])
        outputs, (p_i, p_f, p_o) = [], self.p
        for step in x.unbind(1):
            i, f, g, o = (self.from_x(step) + self.from_h(h)).chunk(4, dim=1)
            c = (f + p_f * c).sigmoid() * c + (i + p_i * c).sigmoid() * g.tanh()
            outputs.append(h := (o + p_o * c).sigmoid() * c.tanh())
        return torch.stack(outputs, dim=1), (h, c)


class LastStep(nn.Module):
    """A recurrent layer that reads an image's rows, under a linear layer."""

    def __init__(self, kind, inputs: int, hidden: int, classes: int) -> None:
        super().__init__()
        self.layer, self.output = kind(inputs, hidden, batch_first=True), nn.Linear(hidden, classes)

    def forward(self, images: Tensor) -> Tensor:
        return self.output(self.layer(images.transpose(1, 2).flatten(2))[0][:, -1])


def mlp(sizes: list[int]) -> nn.Sequential:
    layers = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(nn.Flatten(), *layers[:-1])


def cnn(channels: list[int], side: int, hidden: list[int], classes: int) -> nn.Sequential:
    blocks = []
    for pair in pairwise(channels):
        convolution = nn.Conv2d(*pair, 5, padding="same", bias=False)
        blocks += [convolution, nn.MaxPool2d(2, ceil_mode=True), nn.BatchNorm2d(pair[1]), nn.ReLU()]
        side = -(-side // 2)
    return nn.Sequential(*blocks, mlp([channels[-1] * side * side, *hidden, classes]))


def fit(model: nn.Module, loss, x: Tensor, y: Tensor, epochs: int, batch_size: int) -> None:
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(epochs):
        epoch(model, in_memory(x, y, batch_size), loss, optimizer)


def perceptron(x: Tensor, y: Tensor, classes: int) -> None:
    """One pass, an example at a time."""
    w, b = torch.zeros(classes, x.shape[1]), torch.zeros(classes)
    for row in torch.randperm(len(x)).tolist():
        if (said := torch.addmv(b, w, x[row]).argmax().item()) != (right := y[row].item()):
            w[right] += x[row]
            w[said] -= x[row]
            b[right] += 1
            b[said] -= 1
