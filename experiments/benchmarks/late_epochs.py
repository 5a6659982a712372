"""PCD at batch 1,024: the first epoch and the tenth, by which subnormal numbers have appeared.

python experiments/benchmarks/late_epochs.py
"""

import time
from functools import partial

import plain
from timing import announce, load, print_header, print_row, timed

from dlzoo import Callback
from dlzoo.config.compose import compose
from dlzoo.runs.building import build_training
from dlzoo.training.loop import Observer

SETTINGS = "epochs=10 batch_size=1024 persistent=true lr=0.05 momentum=0.9"


class Clock(Callback):
    def stage_started(self, stage):
        self.since = time.perf_counter()

    def epoch_ended(self, stage, row):
        before, self.since = self.since, time.perf_counter()
        return {"seconds": self.since - before}


def main():
    announce()
    data = load("dataset=mnist")
    words = ["model=rbm", "model.hidden=500", *(f"trainer.{word}" for word in SETTINGS.split())]
    training = build_training(compose([*words, "device=cpu"]), data, [Clock()])
    training.run(Observer())
    ours = [row["seconds"] for row in training.history]
    rbm, x = plain.PlainRBM(784, 500), data.train.x.flatten(1) / 255
    theirs = timed(partial(rbm.fit, x, 10, 1024, 0.05, persistent=True)) / 10
    print_header("First epoch, s", "Tenth", "Plain PyTorch's mean", "Against the tenth")
    print_row(*(f"{t:.2f}" for t in (ours[0], ours[-1], theirs, theirs / ours[-1])))


if __name__ == "__main__":
    main()
