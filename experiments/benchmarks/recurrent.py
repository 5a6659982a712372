"""Recurrent layers against stock PyTorch in float32.

python experiments/benchmarks/recurrent.py step [--rounds 5]     a training step
python experiments/benchmarks/recurrent.py sample [--rounds 5]   characters drawn a second
python experiments/benchmarks/recurrent.py memory                peak memory, by text and window

A step is forward, backward, clipping and AdamW, for one layer under a ten-class output. The stock
side runs in a process of its own, since dlzoo also changes how glibc keeps freed memory.
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import plain
import torch
import torch.nn.functional as F
from timing import announce, command, dlzoo_epochs, print_header, print_row, race, timed
from torch import nn

from dlzoo.data.specs.sequences import FrameSpec
from dlzoo.data.splits import Data, Split
from dlzoo.models import Recurrent
from dlzoo.models.generation import continuation
from dlzoo.runtime.allocation import keeping_freed_memory
from dlzoo.training.optimization import Optimization

SIZES = [  # time, batch, inputs, hidden, steps timed
    (100, 64, 64, 256, 20),
    (50, 16, 16, 48, 150),
    (100, 64, 256, 768, 4),
]
CELLS = {
    "LSTM": "model=lstm",
    "GRU": "model=gru",
    "GRU, reset before": "model=gru model.reset=before",
    "Peephole LSTM": "model=peephole_lstm",
}


def stock_steps(cell, time, batch, inputs, hidden, steps):
    kind = {"LSTM": nn.LSTM, "Peephole LSTM": plain.Peephole}.get(cell, nn.GRU)
    layer, output = kind(inputs, hidden, batch_first=True), nn.Linear(hidden, 10)
    optimizer = torch.optim.AdamW(parameters := [*layer.parameters(), *output.parameters()])
    xs, y = torch.randn(steps, batch, time, inputs), torch.randint(10, (batch,))

    def train():
        for x in xs:
            optimizer.zero_grad()
            F.cross_entropy(output(layer(x)[0][:, -1]), y).backward()
            nn.utils.clip_grad_norm_(parameters, 1)
            optimizer.step()

    return timed(train) / steps


def dlzoo_steps(precision, cell, time, batch, inputs, hidden, steps):
    """The rule and the optimizer as the loop calls them, without its scoring between epochs."""
    split = Split(torch.randn(batch, time, inputs), torch.randint(10, (batch,)))
    data = Data(
        FrameSpec((time, inputs), "gaussian", classes=[*range(10)]), split, split[:0], split
    )
    settings = f"{CELLS[cell]} recipe=null model.hidden={hidden} precision={precision}"
    _, training = dlzoo_epochs(
        data, *settings.split(), f"trainer.batch_size={batch}", "trainer.epochs=1"
    )
    optimization = Optimization(stage := training.stages[0])
    training.model.train()
    xs = torch.randn(steps, batch, time, inputs)
    with keeping_freed_memory():
        optimization.update(xs[0].to(stage.dtype), split.y, 0)  # takes the memory
        seconds = timed(lambda: [optimization.update(x.to(stage.dtype), split.y, 0) for x in xs])
    return seconds / steps


def step(rounds, elsewhere, sizes):
    print_header("T, batch, size", "Layer", "dlzoo auto", "dlzoo float32", "stock", "stock ÷ auto")
    for size in SIZES[:sizes]:
        for cell in CELLS:
            contenders = {p: partial(dlzoo_steps, p, cell, *size) for p in ("auto", "float32")}
            seconds = race(
                contenders | {"stock": partial(elsewhere, stock_steps, cell, *size)}, rounds
            )
            times = (f"{1000 * spent:.1f} ms" for spent in seconds.values())
            ratio = f"{seconds['stock'] / seconds['auto']:.1f}x"
            print_row("{}, {}, {}→{}".format(*size), cell, *times, ratio)


@torch.no_grad()
def stock_sample(cell, hidden, count):
    embedding, output = nn.Embedding(65, 64), nn.Linear(hidden, 65)
    layer = {"lstm": nn.LSTM, "gru": nn.GRU}[cell](64, hidden)

    def draw(token, state=None):
        for _ in range(count):
            h, state = layer(embedding(token), state)
            token = torch.multinomial(output(h[0]).softmax(dim=1), 1)

    return timed(lambda: draw(torch.zeros(1, 1, dtype=torch.long)))


def sample(rounds, elsewhere, count=500):
    print_header("Layer", "dlzoo", "stock", "dlzoo ÷ stock")
    for cell, hidden in (("lstm", 128), ("lstm", 512), ("gru", 128), ("gru", 512)):
        ours = partial(continuation, Recurrent((1,), 65, cell, [hidden]), torch.tensor([0]), count)
        stock = partial(elsewhere, stock_sample, cell, hidden, count)
        seconds = race({"dlzoo": partial(timed, ours), "stock": stock}, rounds)
        rates = (f"{count / spent:,.0f}" for spent in seconds.values())
        print_row(f"{cell} {hidden}", *rates, f"{seconds['stock'] / seconds['dlzoo']:.1f}x")


def memory():
    """One epoch of the command, on random words. The net is small, to keep the long text quick."""
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlué", k=rng.randint(2, 8))) for _ in range(3000)]
    megabyte = " ".join(rng.choices(words, k=200_000)).encode()[:1_000_000].rpartition(b" ")[0]
    print_header("Text", "Hidden", "Batch", "Window", "Peak memory")
    for megabytes, hidden, batch, window in (
        (1, 256, 64, 64),
        (1, 256, 64, 256),
        (1, 256, 64, 1024),
        (100, 16, 256, 64),
    ):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "x.txt").write_bytes((megabyte + b"\n") * megabytes)
            settings = (
                f"model=lstm model.hidden={hidden} dataset=text dataset.path=x.txt "
                f"trainer.epochs=1 dataset.window={window} "
                f"trainer.batch_size={batch} model.embedding=16"
            )
            _, peak = command(folder, sys.executable, "-m", "dlzoo.train", *settings.split())
        print_row(f"{megabytes} MB", hidden, batch, window, f"{peak / 1e9:.2f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["step", "sample", "memory"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sizes", type=int, default=len(SIZES), help="only the first few")
    arguments = parser.parse_args()
    announce()
    if arguments.measure == "memory":
        return memory()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        measure = partial(step, sizes=arguments.sizes) if arguments.measure == "step" else sample
        measure(arguments.rounds, lambda *call: process.submit(*call).result())


if __name__ == "__main__":
    main()
