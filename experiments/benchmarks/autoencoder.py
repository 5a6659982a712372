"""The MNIST autoencoder against plain PyTorch.

python experiments/benchmarks/autoencoder.py epoch [--rounds 5]   the same work, faster
python experiments/benchmarks/autoencoder.py goal                 a better recipe, sooner

`goal` times how long each side takes to reach the 2006 paper's 3.00 on validation data. The plain
side pretrains for ten epochs a layer, fine-tunes with stock Adam, and stops once it gets there.
"""

import argparse
import time

import plain
import torch
import torch.nn.functional as F
from timing import announce, dlzoo_epochs, load, print_header, print_row, race, timed

from dlzoo.config.compose import compose

JOB = ["model=autoencoder", "dataset=mnist"]
HIDDEN, GOAL = [1000, 500, 250, 30], 3.0


def cross_entropy(logits, x):
    return F.binary_cross_entropy_with_logits(logits, x, reduction="sum") / len(x)


def one_epoch(data, x, batch_size, rounds):
    def ours(precision):
        settings = [
            "trainer.pretrain.epochs=0",
            "trainer.finetune.epochs=1",
            f"precision={precision}",
        ]
        return dlzoo_epochs(data, *JOB, *settings)[0]

    def theirs():
        model = plain.autoencoder(plain.pretrain(x[:1], HIDDEN, 0, 0.01, linear_top=True))
        optimizer = torch.optim.Adam(model.parameters())
        batches = plain.in_memory(x, x, batch_size)
        return timed(lambda: plain.epoch(model, batches, cross_entropy, optimizer))

    contenders = {f"dlzoo {p}": lambda p=p: ours(p) for p in ("auto", "float32")}
    seconds = race(contenders | {"plain PyTorch": theirs}, rounds)
    print_header("Fine-tuning epoch", "Seconds", "Against plain")
    for name, spent in seconds.items():
        print_row(name, f"{spent:.2f}", f"{seconds['plain PyTorch'] / spent:.1f}x")


def time_to_goal(data, x, batch_size, patience):
    print_header("Contender", "Seconds", "Fine-tuning epochs", "Validation error")
    ours, training = dlzoo_epochs(data, "experiment=autoencoder_mnist_quick")
    last = training.history[-1]
    print_row("dlzoo", f"{ours:.0f}", last["epoch"], f"{last['val/squared_error']:.3f}")

    val, began, epochs, error = data.val.x.flatten(1) / 255, time.perf_counter(), 0, torch.inf
    model = plain.autoencoder(plain.pretrain(x, HIDDEN, 10, 0.1, linear_top=True))
    optimizer = torch.optim.Adam(model.parameters())
    while error > GOAL and time.perf_counter() - began < patience * ours:
        plain.epoch(model, plain.in_memory(x, x, batch_size), cross_entropy, optimizer)
        with torch.no_grad():
            epochs, error = (
                epochs + 1,
                (model(val).sigmoid() - val).square().sum(dim=1).mean().item(),
            )
    print_row("plain PyTorch", f"{time.perf_counter() - began:.0f}", epochs, f"{error:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["epoch", "goal"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--patience", type=float, default=20, help="give up at this many times ours"
    )
    arguments = parser.parse_args()
    announce()
    torch.manual_seed(0)
    data, batch_size = load("dataset=mnist"), compose(JOB).trainer.finetune["batch_size"]
    x = data.train.x.flatten(1) / 255
    if arguments.measure == "epoch":
        one_epoch(data, x, batch_size, arguments.rounds)
    else:
        time_to_goal(data, x, batch_size, arguments.patience)


if __name__ == "__main__":
    main()
