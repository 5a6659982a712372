"""The MLP and the CNN on MNIST, against the usual script, Lightning and plain PyTorch.

python experiments/benchmarks/classifiers.py epoch [--rounds 5]   the same work, faster
python experiments/benchmarks/classifiers.py goal [--rounds 3]    a better recipe, sooner

The usual script is torchvision's MNIST, ToTensor, a DataLoader and stock Adam. `goal` times how
long each side takes to reach 99% on validation data with the CNN; the others stop once they get
there, and their validation is not timed.
"""

import argparse
import logging
import statistics
import tempfile
import time
import warnings
from functools import partial
from itertools import pairwise

import lightning
import plain
import torch
import torch.nn.functional as F
from timing import announce, dlzoo_epochs, load, print_header, print_row, race, timed, unpack_mnist
from torch import nn
from torch.utils.data import DataLoader, Subset
from torchvision.datasets import MNIST
from torchvision.transforms import ToTensor

from dlzoo.config.compose import compose

BATCH, MOST_EPOCHS = 128, 20


def stock_network(name):
    """dlzoo's default network for MNIST, from torch's own modules."""
    sizes, layers, inputs = compose([f"model={name}", "dataset=mnist"]).model.arguments, [], 784
    for pair in pairwise([1, *sizes.get("channels", [])]):
        convolution = nn.Conv2d(*pair, sizes["kernels"][0], padding="same", bias=False)
        layers += [convolution, nn.MaxPool2d(2), nn.BatchNorm2d(pair[1]), nn.ReLU()]
        inputs = inputs // pair[0] * pair[1] // 4
    layers += [nn.Flatten(), nn.Dropout(sizes.get("input_dropout", sizes["dropout"]))]
    for pair in pairwise([inputs, *sizes["hidden"]]):
        layers += [nn.Linear(*pair), nn.ReLU(), nn.Dropout(sizes["dropout"])]
    return nn.Sequential(*layers, nn.Linear(sizes["hidden"][-1], 10))


def torchvision_mnist(count):
    with tempfile.TemporaryDirectory() as root:
        unpack_mnist(root)
        return Subset(MNIST(root, transform=ToTensor()), range(count))


class Lit(lightning.LightningModule):
    def __init__(self, network, enough):
        super().__init__()
        self.network, self.enough = network, enough

    def training_step(self, batch, index):
        return F.cross_entropy(self.network(batch[0]), batch[1])

    def on_train_epoch_end(self):
        self.trainer.should_stop = self.enough(self.network)
        self.network.train()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


def by_hand(batches, network, enough):
    optimizer = torch.optim.Adam(network.parameters())
    for _ in range(MOST_EPOCHS):
        plain.epoch(network, batches(), F.cross_entropy, optimizer)
        if enough(network):
            break


def by_lightning(loader, network, enough):
    quiet = dict.fromkeys(
        ["enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False
    )
    trainer = lightning.Trainer(accelerator="cpu", max_epochs=MOST_EPOCHS, logger=False, **quiet)
    trainer.fit(Lit(network, enough), loader)


def baselines(data):
    """Functions that train a network until `enough(network)` after an epoch."""
    loader = DataLoader(torchvision_mnist(len(data.train)), BATCH, shuffle=True)
    in_memory = partial(plain.in_memory, data.train.x / 255, data.train.y, BATCH)
    return {
        "usual script": partial(by_hand, lambda: loader),
        "Lightning": partial(by_lightning, loader),
        "plain, in memory": partial(by_hand, in_memory),
    }


def one_epoch(data, rounds, networks):
    def ours(name, precision):
        same_work = "trainer.epochs=1", "trainer.optimizer=AdamW", f"trainer.batch_size={BATCH}"
        settings = f"model={name}", "dataset=mnist", f"precision={precision}"
        return dlzoo_epochs(data, *settings, *same_work)[0]

    def theirs(train, name):
        return timed(partial(train, stock_network(name), lambda network: True))

    print_header("Network", "Contender", "Seconds an epoch", "÷ dlzoo auto")
    for name in networks:
        contenders = {f"dlzoo {p}": partial(ours, name, p) for p in ("auto", "float32")}
        contenders |= {n: partial(theirs, train, name) for n, train in baselines(data).items()}
        if name == "cnn":
            contenders["dlzoo auto, LeNet-5"] = partial(ours, "lenet5", "auto")
        seconds = race(contenders, rounds)
        for contender, spent in seconds.items():
            print_row(name, contender, f"{spent:.2f}", f"{spent / seconds['dlzoo auto']:.2f}")


def time_to_goal(data, rounds):
    def ours(seed):
        seconds, training = dlzoo_epochs(data, "experiment=cnn_mnist_quick", f"seed={seed}")
        return seconds, training.history[-1]["val/error"]

    def theirs(train, seed):
        errors, untimed = [], []

        def enough(network):
            began = time.perf_counter()
            errors.append(plain.error(network, data.val.x / 255, data.val.y))
            untimed.append(time.perf_counter() - began)
            return round(errors[-1], 6) <= 0.01

        torch.manual_seed(seed)
        return timed(partial(train, stock_network("cnn"), enough)) - sum(untimed), errors[-1]

    contenders = {"dlzoo": ours} | {n: partial(theirs, t) for n, t in baselines(data).items()}
    ours(0)  # warm-up
    results = [{name: run(seed) for name, run in contenders.items()} for seed in range(rounds)]
    print_header("Contender", "Median seconds", "Each seed: seconds (validation error)")
    for name in contenders:
        each = ", ".join(f"{row[name][0]:.1f} ({row[name][1]:.2%})" for row in results)
        print_row(name, f"{statistics.median(row[name][0] for row in results):.1f}", each)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["epoch", "goal"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--networks", nargs="+", default=["mlp", "cnn"], help="for epoch")
    arguments = parser.parse_args()
    announce()
    logging.disable(logging.INFO)
    warnings.filterwarnings("ignore", module="lightning")
    measure = time_to_goal
    if arguments.measure == "epoch":
        measure = partial(one_epoch, networks=arguments.networks)
    measure(load("dataset=mnist"), arguments.rounds)


if __name__ == "__main__":
    main()
