"""Users' own data: the estimator against scikit-learn's, large tables, and a one-row prediction.

python experiments/benchmarks/own_data.py estimator [--rounds 3]
python experiments/benchmarks/own_data.py scale      100,000 and 1,000,000 rows of 100 columns
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv
from sklearn import datasets, neural_network
from timing import announce, command, load, print_header, print_row, race, timed

from dlzoo.sklearn import BernoulliRBM


def estimator(rounds):
    mnist = (load("dataset=mnist").train.x.flatten(1) / 255).numpy()
    digits = np.tile(datasets.load_digits().data / 16, (4, 1)).astype(np.float32)
    cases = {
        "MNIST, 500, batch 100": (mnist, 500, 100, 2, 0.1),
        "MNIST, float64 input": (mnist.astype(float), 500, 100, 1, 0.1),
        "10,000 of MNIST, 256, batch 10": (mnist[:10_000], 256, 10, 2, 0.1),
        "digits, 100, batch 10": (digits, 100, 10, 10, 0.06),  # the size of scikit-learn's example
    }
    print("Seconds, and in brackets the pseudo-likelihood reached.\n")
    print_header("Data, components", "dlzoo", "scikit-learn", "Ratio")
    for name, (x, components, batch_size, n_iter, rate) in cases.items():
        settings = {"batch_size": batch_size, "n_iter": n_iter, "learning_rate": rate}
        kinds = BernoulliRBM, neural_network.BernoulliRBM
        rbms = [kind(components, **settings, random_state=0) for kind in kinds]
        seconds = race(
            {n: partial(timed, partial(rbm.fit, x)) for n, rbm in enumerate(rbms)}, rounds
        )
        # One estimator scores both, on the same features of the same examples.
        scores = (BernoulliRBM.score_samples(_like(rbms[0], rbm), x[:5000].round()) for rbm in rbms)
        cells = (f"{seconds[n]:.2f} ({score.mean():.1f})" for n, score in enumerate(scores))
        print_row(name, *cells, f"{seconds[1] / seconds[0]:.1f}x")


def _like(ours, fitted):
    twin = BernoulliRBM(**ours.get_params())
    vars(twin).update(vars(fitted))
    return twin


def write_table(path, rows):
    """Five hidden causes behind 100 columns, with four digits to a value."""
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(5, 100))
    schema = pyarrow.schema([(f"x{n}", pyarrow.float64()) for n in range(100)])
    with pyarrow.csv.CSVWriter(path, schema) as writer:
        for _ in range(0, rows, size := min(rows, 20_000)):
            block = np.tanh(rng.normal(size=(size, 5)) @ mixing) + 0.1 * rng.normal(
                size=(size, 100)
            )
            writer.write(pyarrow.table(list(block.round(4).T), schema=schema))


def scale(rounds):
    print_header("Rows", "Command", "Seconds", "Peak memory")
    with tempfile.TemporaryDirectory() as folder:
        dlzoo = partial(command, folder, sys.executable, "-m", "dlzoo")
        for rows in (100_000, 1_000_000):
            write_table(Path(folder, "x.csv"), rows)
            for words in (
                f"train model=autoencoder dataset=table dataset.path=x.csv output_dir=run{rows}",
                f"encode run=run{rows} input=x.csv output=codes{rows}.csv",
            ):
                seconds, peak = dlzoo(*words.split())
                print_row(f"{rows:,}", words.split()[0], f"{seconds:.0f}", f"{peak / 1e9:.2f} GB")

        def predict():
            Path(folder, "out.csv").unlink(missing_ok=True)
            return dlzoo("predict", "run=run100000", "input=x.csv", "output=out.csv")[0]

        write_table(Path(folder, "x.csv"), 1)
        bare = partial(command, folder, sys.executable, "-c", "import torch")
        seconds = race({"one-row predict": predict, "import torch": lambda: bare()[0]}, rounds)
        print("\n" + "; ".join(f"{name}: {spent:.2f} s" for name, spent in seconds.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["estimator", "scale"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    announce()
    (estimator if arguments.measure == "estimator" else scale)(arguments.rounds)


if __name__ == "__main__":
    main()
