"""RBM updates per second, against scikit-learn, learnergy, rbms and plain PyTorch.

python experiments/benchmarks/rbm_updates.py [--rounds 5]
"""

import argparse
import logging
import math
import os
from functools import partial

os.environ["TQDM_DISABLE"] = "1"  # learnergy's bars

import plain
import torch
from learnergy.models.bernoulli import RBM as LearnergyRBM
from rbms.bernoulli_bernoulli.classes import BBRBM
from rbms.training.pcd import fit_batch_pcd
from sklearn.neural_network import BernoulliRBM
from timing import announce, dlzoo_epochs, load, print_header, print_row, race, timed

from dlzoo.data.spec import Spec
from dlzoo.data.splits import Data, Split

CASES = [  # visible, hidden, batch size, updates
    (784, 500, 100, 400),
    (64, 32, 100, 550),
    (500, 2000, 100, 150),
    (784, 500, 16, 600),
    (784, 500, 1024, 53),
]
ERRORS = {}  # each contender's squared reconstruction error, to show that it learnt


def remember(name, x, weight, visible_bias, hidden_bias):
    weight, a, b = (
        torch.as_tensor(p).detach().float() for p in (weight, visible_bias, hidden_bias)
    )
    again = torch.sigmoid(torch.sigmoid(x[:500] @ weight + b) @ weight.t() + a)
    ERRORS[name] = (again - x[:500]).square().sum(dim=1).mean().item()


def with_dlzoo(precision, x, hidden, batch_size, persistent):
    data = Data(Spec(x.shape[1:], "binary"), Split(x), Split(x[:0]), Split(x[:0]))
    settings = f"epochs=1 batch_size={batch_size} persistent={persistent} lr=0.05".split()
    settings = [f"model.hidden={hidden}", *(f"trainer.{setting}" for setting in settings)]
    seconds, training = dlzoo_epochs(data, "model=rbm", f"precision={precision}", *settings)
    remember(f"dlzoo {precision}", x, *training.model.parameters())
    return seconds


def with_plain(x, hidden, batch_size, persistent):
    rbm = plain.PlainRBM(x.shape[1], hidden)
    seconds = timed(lambda: rbm.fit(x, 1, batch_size, 0.05, persistent))
    remember("plain PyTorch", x, rbm.w, rbm.a, rbm.b)
    return seconds


def with_sklearn(x, hidden, batch_size, persistent):
    """It has only PCD-1, which stands in both rows."""
    rbm = BernoulliRBM(hidden, learning_rate=0.05, batch_size=batch_size, n_iter=1)
    seconds = timed(lambda: rbm.fit(x.numpy()))
    remember("scikit-learn", x, rbm.components_.T, rbm.intercept_visible_, rbm.intercept_hidden_)
    return seconds


def with_learnergy(x, hidden, batch_size, persistent):
    """It has only CD, which stands in both rows."""
    rbm = LearnergyRBM(x.shape[1], hidden, learning_rate=0.05, momentum=0.5, decay=0.0002)
    dataset = torch.utils.data.TensorDataset(x, torch.zeros(len(x)))
    seconds = timed(lambda: rbm.fit(dataset, batch_size, epochs=1))
    remember("learnergy", x, rbm.W, rbm.a, rbm.b)
    return seconds


@torch.no_grad()
def with_rbms(x, hidden, batch_size, persistent):
    """Its update alone, uncentred: its own loop also rewrites an HDF5 file at every step."""
    rbm = BBRBM(
        torch.randn(x.shape[1], hidden) * 0.01, torch.zeros(x.shape[1]), torch.zeros(hidden)
    )
    for parameter in rbm.parameters():
        parameter.grad = torch.zeros_like(parameter)
    optimizer = torch.optim.SGD(rbm.parameters(), lr=0.05, maximize=True)

    def fit():
        chains, weights = rbm.init_chains(batch_size), torch.ones(batch_size)
        for rows in torch.randperm(len(x)).split(batch_size):
            v = x[rows]
            if not persistent:
                chains = rbm.init_chains(batch_size, weights=weights, start_v=v)
            chains, _ = fit_batch_pcd((v, weights), chains, rbm, 1, beta=1.0, centered=False)
            optimizer.step()

    seconds = timed(fit)
    remember("rbms", x, rbm.weight_matrix, rbm.vbias, rbm.hbias)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cases", type=int, default=len(CASES), help="only the first few")
    arguments = parser.parse_args()
    announce()
    logging.disable(logging.INFO)
    ours = {f"dlzoo {p}": partial(with_dlzoo, p) for p in ("auto", "float32")}
    peers = {
        "plain PyTorch": with_plain,
        "scikit-learn": with_sklearn,
        "learnergy": with_learnergy,
        "rbms": with_rbms,
    }
    pixels = load("dataset=mnist").train.x.flatten(1) / 255
    print("Updates per second, and in brackets the squared reconstruction error reached.\n")
    print_header("Size", "Batch", "Rule", *ours, *peers, "auto ÷ best peer", "float32 ÷ best peer")
    for visible, hidden, batch_size, updates in CASES[: arguments.cases]:
        first = math.floor((784 - visible) / 2)  # narrower layers see the middle of each image
        x = pixels[: updates * batch_size, first : first + visible].contiguous()
        for rule, persistent in (("CD-1", False), ("PCD-1", True)):
            job = (x, hidden, batch_size, persistent)
            seconds = race(
                {n: partial(f, *job) for n, f in (ours | peers).items()}, arguments.rounds
            )
            best = min(seconds[name] for name in peers)
            rates = [f"{updates / s:,.0f} ({ERRORS[name]:.1f})" for name, s in seconds.items()]
            ratios = [f"{best / seconds[name]:.1f}x" for name in ours]
            print_row(f"{visible}x{hidden}", batch_size, rule, *rates, *ratios)


if __name__ == "__main__":
    main()
