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

import dlzoo
from dlzoo.evaluation.partition import ais
from dlzoo.models import RBM
from dlzoo.models.lenet5 import LeNet5
from dlzoo.samplers.annealing import Base, schedule

EPOCHS, BATCH, ANNEALING_STEPS = 3, 100, 2000


def contests(data):
    """Each row's target, dlzoo's settings, and the same work in plain PyTorch."""
    x, y = data.train.x / 255, data.train.y
    flat, sizes = x.flatten(1), [1000, 500, 250, 30]

    def contrastive(k):
        return lambda: plain.PlainRBM(784, 500, device=x.device).fit(flat, EPOCHS, BATCH, 0.1, k=k)

    def backprop(make, loss=F.cross_entropy, x=x, y=y):
        return lambda: plain.fit(make().to(x.device), loss, x, y, EPOCHS, BATCH)

    def autoencoder():
        return plain.autoencoder(plain.pretrain(flat[:1].cpu(), sizes, 0, 0.01, linear_top=True))

    return {
        "CD-1": (5, "model=rbm", contrastive(1)),
        "CD-25": (5, "model=rbm trainer.gibbs_steps=25", contrastive(25)),
        "MLP": (
            4,
            "model=mlp model.hidden=[500,300]",
            backprop(lambda: plain.mlp([784, 500, 300, 10])),
        ),
        # Stock modules can't express LeNet-5, so the plain loop trains dlzoo's module.
        "LeNet-5": (4, "model=lenet5", backprop(lambda: LeNet5((1, 28, 28), 10))),
        "autoencoder": (
            4,
            "model=autoencoder trainer=backprop",
            backprop(autoencoder, F.binary_cross_entropy_with_logits, flat, flat),
        ),
        "peephole LSTM, by rows": (
            5,
            "model=peephole_lstm model.hidden=256",
            backprop(lambda: plain.LastStep(plain.Peephole, 28, 256, 10)),
        ),
    }


def annealing(device):
    rbm, base = RBM(784, 500).to(device).requires_grad_(False), torch.zeros(784, device=device)
    betas = schedule(ANNEALING_STEPS).tolist()
    return {
        "dlzoo": partial(timed, partial(ais, rbm, Base.even(rbm), 100, ANNEALING_STEPS)),
        "plain": partial(timed, partial(plain.ais, rbm, base, 100, betas)),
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
    for name, (target, settings, theirs) in contests(data).items():
        same = f"dataset=mnist recipe=null trainer.epochs={EPOCHS} trainer.batch_size={BATCH}"
        ours = partial(dlzoo_epochs, data, *f"{settings} {same} device={device}".split())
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
