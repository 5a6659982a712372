"""RBM updates per second, against scikit-learn, learnergy, rbms and plain PyTorch.

python experiments/benchmarks/rbm_updates.py [--rounds 5]
"""

import argparse
import logging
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

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split

CASES = [  # visible, hidden, batch size, updates
    (784, 500, 100, 550),
    (64, 32, 100, 550),
    (500, 2000, 100, 120),
    (784, 500, 16, 500),
    (784, 500, 1024, 30),
]
ONLY = {"scikit-learn": True, "learnergy": False}  # PCD or CD alone, which stands in both rows


def reconstruction_error(x, weight, visible_bias, hidden_bias):
    weight, a, b = (
        torch.as_tensor(p).detach().float() for p in (weight, visible_bias, hidden_bias)
    )
    again = torch.sigmoid(torch.sigmoid(x[:500] @ weight + b) @ weight.t() + a)
    return (again - x[:500]).square().sum(dim=1).mean().item()


def with_dlzoo(precision, x, hidden, batch_size, persistent, k=1):
    data = Data(Spec(x.shape[1:], "binary"), Split(x), Split(x[:0]), Split(x[:0]))
    settings = f"epochs=1 batch_size={batch_size} persistent={persistent} lr=0.05 gibbs_steps={k}"
    settings += " momentum=0.9 tracking=0"  # as on the plain side
    settings = [f"model.hidden={hidden}", *(f"trainer.{setting}" for setting in settings.split())]
    seconds, training = dlzoo_epochs(data, "model=rbm", f"precision={precision}", *settings)
    return seconds, *training.model.parameters()


def with_plain(x, hidden, batch_size, persistent, k=1):
    rbm = plain.PlainRBM(x.shape[1], hidden)
    seconds = timed(lambda: rbm.fit(x, 1, batch_size, 0.05, persistent, k))
    return seconds, rbm.w, rbm.a, rbm.b


def with_sklearn(x, hidden, batch_size, persistent):
    rbm = BernoulliRBM(hidden, learning_rate=0.05, batch_size=batch_size, n_iter=1)
    seconds = timed(lambda: rbm.fit(x.numpy()))
    return seconds, rbm.components_.T, rbm.intercept_visible_, rbm.intercept_hidden_


def with_learnergy(x, hidden, batch_size, persistent, k=1):
    rbm = LearnergyRBM(x.shape[1], hidden, k, learning_rate=0.05, momentum=0.5, decay=0.0002)
    dataset = torch.utils.data.TensorDataset(x, torch.zeros(len(x)))
    seconds = timed(lambda: rbm.fit(dataset, batch_size, epochs=1))
    return seconds, rbm.W, rbm.a, rbm.b


@torch.no_grad()
def with_rbms(x, hidden, batch_size, persistent, k=1):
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
            chains, _ = fit_batch_pcd((v, weights), chains, rbm, k, beta=1.0, centered=False)
            optimizer.step()

    seconds = timed(fit)
    return seconds, rbm.weight_matrix, rbm.vbias, rbm.hbias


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
        first = (784 - visible) // 2  # narrower layers see the middle of each image
        x = pixels[: updates * batch_size, first : first + visible].contiguous()
        entries = {  # by (name, persistent)
            (name, ONLY.get(name, persistent)): partial(fit, x, hidden, batch_size, persistent)
            for persistent in (False, True)
            for name, fit in (ours | peers).items()
        }
        errors = {}

        def entrant(key, entries=entries, errors=errors, x=x):
            seconds, *parameters = entries[key]()
            errors[key] = reconstruction_error(x, *parameters)
            return seconds

        seconds = race({key: partial(entrant, key) for key in entries}, arguments.rounds)
        for rule, persistent in (("CD-1", False), ("PCD-1", True)):
            keys = {name: (name, ONLY.get(name, persistent)) for name in ours | peers}
            best = min(seconds[keys[name]] for name in peers)
            rates = [f"{updates / seconds[key]:,.0f} ({errors[key]:.1f})" for key in keys.values()]
            ratios = [f"{best / seconds[keys[name]]:.1f}x" for name in ours]
            print_row(f"{visible}x{hidden}", batch_size, rule, *rates, *ratios)


if __name__ == "__main__":
    main()
