"""The CUDA path against plain eager PyTorch, with the data already on the GPU.

python experiments/benchmarks/gpu.py [--rounds 5]

`--device cpu --examples 2000` tries the script itself where there is no GPU.
"""

import argparse
import tempfile
from dataclasses import replace
from functools import partial

import plain
import torch
import torch.nn.functional as F
from timing import announce, dlzoo_epochs, load, print_header, print_row, race, timed
from torch import nn

import dlzoo
from dlzoo.evaluation.partition import ais_log_z
from dlzoo.models import RBM
from dlzoo.models.lenet5 import LeNet5
from dlzoo.samplers.annealing import schedule

EPOCHS, BATCH, ANNEALING_STEPS = 3, 100, 2000


def rbm_updates(data, device, k):
    x = data.train.x.flatten(1) / 255
    ours = ["model=rbm", f"trainer.gibbs_steps={k}", "trainer.batch_size=100"]
    return ours, lambda: plain.PlainRBM(784, 500).fit(x, EPOCHS, BATCH, 0.1, k=k)


def by_backprop(settings, make, loss, x, y):
    def theirs():
        optimizer = torch.optim.AdamW((network := make()).parameters())
        for _ in range(EPOCHS):
            plain.epoch(network, plain.in_memory(x, y, BATCH), loss, optimizer)

    return [*settings.split(), "trainer.optimizer=AdamW", f"trainer.batch_size={BATCH}"], theirs


def contests(data, device):
    """Each row's target, dlzoo's settings, and the same work in plain PyTorch."""
    x, y = data.train.x / 255, data.train.y
    stack = partial(plain.pretrain, x[:1].flatten(1), [1000, 500, 250, 30], 0, 0.01, True)
    flat, logits = x.flatten(1), F.binary_cross_entropy_with_logits
    mlp = partial(plain.mlp, [784, 500, 300, 10])
    lenet5 = partial(LeNet5, (1, 28, 28), 10)  # stock modules can't express it
    return {
        "CD-1": (5, *rbm_updates(data, device, 1)),
        "CD-25": (5, *rbm_updates(data, device, 25)),
        "MLP": (4, *by_backprop("model=mlp model.hidden=[500,300]", mlp, F.cross_entropy, x, y)),
        "LeNet-5": (4, *by_backprop("model=lenet5", lenet5, F.cross_entropy, x, y)),
        "autoencoder": (
            4,
            *by_backprop(
                "model=autoencoder trainer=backprop model.hidden=[1000,500,250,30]",
                lambda: plain.autoencoder(stack()),
                logits,
                flat,
                flat,
            ),
        ),
        "peephole LSTM, by rows": (
            5,
            *by_backprop(
                "model=peephole_lstm model.hidden=256",
                lambda: LastStep(plain.Peephole(28, 256), 256),
                F.cross_entropy,
                x,
                y,
            ),
        ),
    }


class LastStep(nn.Module):
    def __init__(self, layer, size):
        super().__init__()
        self.layer, self.output = layer, nn.Linear(size, 10)

    def forward(self, images):
        return self.output(self.layer(images[:, 0].transpose(0, 1))[0][-1])


def on(device, work):
    """Its seconds, with the device as torch's default."""
    with device:
        return timed(work)


def annealing(device):
    rbm, theirs = RBM(784, 500).to(device), on_device(device, lambda: plain.PlainRBM(784, 500))
    base, betas = torch.zeros(784, device=device), schedule(ANNEALING_STEPS).tolist()
    return {
        "dlzoo": partial(timed, partial(ais_log_z, rbm, base, 100, ANNEALING_STEPS)),
        "plain": partial(timed, partial(plain.anneal, theirs, base, 100, betas)),
    }


def whole_job(device, *settings):
    with tempfile.TemporaryDirectory() as folder:
        runs = []
        work = partial(dlzoo.fit, *settings, f"device={device}", f"output_dir={folder}")
        return timed(lambda: runs.append(work())), runs[0].metrics


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--device", type=torch.device, default="cuda:0")
    parser.add_argument("--examples", type=int, default=55_000)
    arguments = parser.parse_args()
    device = arguments.device
    announce(device)
    data = load("dataset=mnist", f"dataset.val_size={60_000 - arguments.examples}")
    data = replace(data, val=data.val[:5000]).to(device)

    def row(name, target, contenders):
        seconds = race(contenders, arguments.rounds)
        ratio = f"{seconds['plain'] / seconds['dlzoo']:.1f}x"
        print_row(name, f"{seconds['dlzoo']:.3f}", f"{seconds['plain']:.3f}", ratio, f"{target}x")

    print_header("Work", "dlzoo, seconds", "plain, seconds", "Ratio", "Target")
    for name, (target, settings, theirs) in contests(data, device).items():
        settings += [f"trainer.epochs={EPOCHS}", f"device={device}", "recipe=null", "dataset=mnist"]
        ours = partial(dlzoo_epochs, data, *settings)
        contenders = {"dlzoo": lambda ours=ours: ours()[0], "plain": partial(timed, theirs)}
        row(f"{name}, {EPOCHS} epochs", target, contenders)
    row(f"AIS, {ANNEALING_STEPS:,} steps", 5, annealing(device))

    fewer = [f"dataset.val_size={60_000 - arguments.examples}"] * (arguments.examples < 55_000)
    seconds, metrics = whole_job(device, "model=dbn", "dataset=mnist", *fewer)
    print_row("default DBN", f"{seconds:.1f}", "", f"error {metrics['test/error']:.2%}", "5 s")
    seconds, metrics = whole_job(device, "experiment=autoencoder_mnist_quick", *fewer)
    error = f"error {metrics['test/squared_error']:.2f}"
    print_row("autoencoder to 3.00", f"{seconds:.1f}", "", error, "5 s")


if __name__ == "__main__":
    main()
