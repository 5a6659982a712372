"""Updates per second of the DBM and the convolutional RBM, against plain PyTorch and learnergy.

python experiments/benchmarks/boltzmann.py [--rounds 3]

Batches are 100 MNIST images. learnergy's convolutional RBM has no probabilistic max-pooling, and
learns by SGD, so it does less work than the other two.
"""

import argparse
import logging
import os
from functools import partial

os.environ["TQDM_DISABLE"] = "1"  # learnergy's bars

import torch
import torch.nn.functional as F
from learnergy.models.bernoulli import ConvRBM
from timing import announce, dlzoo_epochs, load, print_header, print_row, race, timed
from torch.nn.grad import conv2d_weight

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split

BATCH, UPDATES, MAPS, SIDE = 100, 100, 32, 5
MEAN_FIELD_STEPS, GIBBS_STEPS = 3, 5


@torch.no_grad()
def plain_dbm(x):
    """Without centring or scouts."""
    W0, W1 = torch.randn(784, 500) * 0.01, torch.randn(500, 1000) * 0.01
    a, b, c = (torch.zeros(size) for size in (784, 500, 1000))
    optimizer, h1 = torch.optim.AdamW([W0, W1, a, b, c]), torch.zeros(BATCH, 500)
    for data in x.flatten(1)[torch.randperm(len(x))].split(BATCH):
        drive, m2 = torch.addmm(b, data, W0), torch.full((BATCH, 1000), 0.5)
        for _ in range(MEAN_FIELD_STEPS):
            m1 = torch.addmm(drive, m2, W1.T).sigmoid()
            m2 = torch.addmm(c, m1, W1).sigmoid()
        for _ in range(GIBBS_STEPS):
            on = h1.bernoulli()
            v, h2 = (torch.addmm(*of).sigmoid().bernoulli() for of in ((a, on, W0.T), (c, on, W1)))
            h1 = torch.addmm(b, v, W0).addmm(h2, W1.T).sigmoid()
        W0.grad, W1.grad = (v.T @ h1 - data.T @ m1) / BATCH, (h1.T @ h2 - m1.T @ m2) / BATCH
        a.grad, b.grad, c.grad = (v - data).mean(0), (h1 - m1).mean(0), (h2 - m2).mean(0)
        optimizer.step()


@torch.no_grad()
def plain_conv(x):
    W, a, b = torch.randn(MAPS, 1, SIDE, SIDE) * 0.05, torch.zeros(1), torch.full((MAPS,), -4.0)
    optimizer = torch.optim.AdamW([W, a, b])

    def up(v):
        odds = F.conv2d(v, W, b).exp()
        return odds / F.interpolate(1 + 4 * F.avg_pool2d(odds, 2), scale_factor=2)

    def drawn(h):
        blocks = F.pixel_unshuffle(h, 2).unflatten(1, (MAPS, 4))
        ends, point = blocks.cumsum(dim=2), torch.rand_like(blocks[:, :, :1])
        return F.pixel_shuffle(((ends - blocks <= point) & (point < ends)).flatten(1, 2).float(), 2)

    for data in x[torch.randperm(len(x))].split(BATCH):
        h = up(data)
        h_model = up(v := F.conv_transpose2d(drawn(h), W, a).sigmoid())
        W.grad = (conv2d_weight(v, W.shape, h_model) - conv2d_weight(data, W.shape, h)) / len(v)
        a.grad, b.grad = (v - data).mean()[None], h_model.mean((0, 2, 3)) - h.mean((0, 2, 3))
        optimizer.step()


def learnergy_conv(x):
    rbm = ConvRBM((28, 28), (SIDE, SIDE), MAPS, learning_rate=0.01, momentum=0.5, decay=0.0002)
    rbm.fit(torch.utils.data.TensorDataset(x, torch.zeros(len(x))), BATCH, epochs=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    announce()
    logging.disable(logging.INFO)
    x = load("dataset=mnist").train.x[: UPDATES * BATCH] / 255
    data = Data(Spec((1, 28, 28), "binary"), Split(x), Split(x[:0]), Split(x[:0]))
    chains = f"trainer.gibbs_steps={GIBBS_STEPS} trainer.mean_field_steps={MEAN_FIELD_STEPS}"
    work = {
        f"model=dbm {chains}": {"plain PyTorch": plain_dbm},
        "model=conv_rbm": {"plain PyTorch": plain_conv, "learnergy": learnergy_conv},
    }
    print_header("Model", "Contender", "Updates each second", "dlzoo's lead")
    for settings, peers in work.items():
        words = [
            *settings.split(),
            "recipe=null",
            "trainer.epochs=1",
            f"trainer.batch_size={BATCH}",
        ]
        ours = {"dlzoo": lambda words=words: dlzoo_epochs(data, *words)[0]}
        theirs = {name: partial(timed, partial(fit, x)) for name, fit in peers.items()}
        seconds = race(ours | theirs, rounds)
        for name, spent in seconds.items():
            print_row(words[0], name, f"{UPDATES / spent:.0f}", f"{spent / seconds['dlzoo']:.1f}x")


if __name__ == "__main__":
    main()
