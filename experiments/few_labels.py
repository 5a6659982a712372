"""Whether unlabelled examples help the default MLP, on data other than MNIST.

python experiments/few_labels.py [--tuning] [--seeds 0 1 2] [--only NAME ...] [SETTING=VALUE]

Both sides have the same labels and test split. One side is given nothing else.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn import datasets
from tables import CLASSES, spelt, tuning_tables, unseen_tables

from dlzoo.config.compose import compose
from dlzoo.reporting.console import log
from dlzoo.runs.building import build_training
from dlzoo.runs.loading import build_data
from dlzoo.training.auto_sizes import adapted
from dlzoo.training.loop import Observer


def jobs(folder, tuning):
    for table in (tuning_tables if tuning else unseen_tables)(folder):
        if table.task == CLASSES:
            yield table.name, [*table.settings, "dataset.labels=60"]
    if not tuning:
        digits = datasets.load_digits()
        np.savez(path := folder / "digits.npz", x=digits.images, y=digits.target)
        yield "arrays", ["dataset=arrays", f"dataset.path={path}", "dataset.labels=60"]
        yield "fashion_mnist", ["dataset=fashion_mnist", "dataset.labels=1000"]


def errors(settings):
    """Per cent of the test split, from the labelled examples alone and then with the others."""
    config = compose(["model=mlp", *settings])
    data = build_data(config)
    for given in (replace(data, pool=None), data):
        training = build_training(adapted(config, given), given, initialise=True)
        training.run(Observer())
        yield 100 * training.task.score(training.data.test, "test")["test/error"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", nargs="+")
    arguments = parser.parse_args()
    log.setLevel("ERROR")
    print("| Data | Labelled alone | With the unlabelled | Change |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, settings in jobs(Path(folder), arguments.tuning):
            if name in (arguments.only or [name]):
                words = [*settings, *arguments.settings]
                runs = (errors([*words, f"seed={n}", f"dataset.seed={n}"]) for n in arguments.seeds)
                alone, with_others = np.array([list(run) for run in runs]).T
                cells = (spelt(x.tolist()) for x in (alone, with_others, with_others - alone))
                print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
