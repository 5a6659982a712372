"""What a data-parallel step spends on computing, and on exchanging its gradient.

torchrun --standalone --nproc-per-node 2 experiments/benchmarks/ranks.py

Milliseconds, with one thread to a rank, as medians of five. The lone process runs while the other
rank waits, on the whole batch.
"""

import statistics
from functools import partial

import torch
from timing import announce, print_header, print_row, timed

from dlzoo.config.compose import compose
from dlzoo.runs.building import prepare
from dlzoo.runtime import distributed
from dlzoo.runtime.allocation import keeping_freed_memory
from dlzoo.training.batches import Batches

CASES = {
    "RBM, CD-1": "model=rbm trainer.batch_size=100",
    "RBM, CD-25": "model=rbm trainer.batch_size=100 trainer.gibbs_steps=25",
    "MLP": "model=mlp model.hidden=[500,300]",
    "autoencoder": "model=autoencoder trainer=backprop trainer.batch_size=250",
    "LeNet-5": "model=lenet5",
    "LSTM, by rows": "model=lstm",
}
STEPS = 20


def milliseconds(work):
    rounds = [timed(lambda: [work() for _ in range(STEPS)]) for _ in range(6)][1:]
    return 1000 * statistics.median(rounds) / STEPS


def stepper(settings):
    training = prepare(compose([*settings.split(), "dataset=mnist", "recipe=null", "device=cpu"]))
    [optimization] = training.remaining
    batches = Batches(optimization.stage, training.data, training.augment, seed=0)
    [(x, y)] = batches.gather(batches.order(0)[:1])
    return partial(optimization.update, x, y, 0), optimization


@keeping_freed_memory()
def measure(name, settings):
    alone, _ = stepper(settings)
    with distributed.joined():
        shared, optimization = stepper(settings)
        leads, together = distributed.rank == 0, milliseconds(shared)
        gradients = [p.grad for p in optimization.parameters if p.grad is not None]
        exchange = milliseconds(partial(distributed.average, gradients, 1))
    share = milliseconds(shared)  # outside `joined`, so without the exchange
    whole = milliseconds(alone) if leads else 0
    torch.distributed.barrier()
    if leads:
        size = f"{sum(gradient.nbytes for gradient in gradients) / 1e6:.2f}"
        spent = (f"{value:.2f}" for value in (whole, share, exchange, together))
        print_row(name, optimization.settings.batch_size, size, *spent, f"{whole / together:.2f}x")


def main():
    with distributed.joined():
        if distributed.rank == 0:
            announce()
            times = "Alone", "A rank's computing", "Exchange", "Whole step"
            print_header("Model", "Batch", "Gradient, MB", *times, "Speed-up")
    for name, settings in CASES.items():
        measure(name, settings)


if __name__ == "__main__":
    main()
