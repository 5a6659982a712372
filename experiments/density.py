"""RBMs as density models, under default settings.

python experiments/density.py spins FILE        QuCumber's tfim1d_data.txt, against the exact truth
python experiments/density.py proteins FILE     an alignment, such as PGM's WW_domain_MSA.fasta
python experiments/density.py clusters          each mode's share of the samples
python experiments/density.py tracking          the tracked log p on binarised MNIST, and its cost

Each takes [--seeds 0 1 2] [--keep FOLDER] [SETTING=VALUE]. Where it can, a figure is computed
here from the stored weights or from the samples, without dlzoo's own scores.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from functools import reduce
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import log_softmax

import dlzoo
from dlzoo.data.readers.fasta import read_fasta
from dlzoo.reporting.console import log
from dlzoo.training.monitor import Monitor

SPINS = 10
SHARES = np.array([0.5, 0.3, 0.15, 0.05])


def ground_state() -> np.ndarray:
    """The squared ground state of H = -Σ z z' - Σ x on an open chain."""
    z, x = np.diag([1.0, -1.0]), np.array([[0.0, 1.0], [1.0, 0.0]])

    def term(at: dict[int, np.ndarray]) -> np.ndarray:
        return reduce(np.kron, [at.get(n, np.eye(2)) for n in range(SPINS)])

    couplings = sum(term({n: z, n + 1: z}) for n in range(SPINS - 1))
    return np.linalg.eigh(-couplings - sum(term({n: x}) for n in range(SPINS)))[1][:, 0] ** 2


def spins(words: list[str], folder: Path, file: str) -> dict[str, float]:
    began = time.perf_counter()
    command = [sys.executable, "-m", "dlzoo.train", "dataset=table", f"dataset.path={file}"]
    subprocess.run([*command, *words], check=True, capture_output=True)
    seconds, weights = time.perf_counter() - began, load_file(folder / "model.safetensors")
    v, truth = np.array([*itertools.product([0.0, 1.0], repeat=SPINS)]), ground_state()
    hidden = np.logaddexp(0, v @ weights["weight"] + weights["hidden_bias"]).sum(axis=1)
    log_p = log_softmax(v @ weights["visible_bias"] + hidden)
    return {"KL": truth @ (np.log(truth) - log_p), "seconds of the whole command": seconds}


def pair_correlations(sequences: list[str], letters: str) -> np.ndarray:
    one_hot = np.array([[*each] for each in sequences])[..., None] == np.array([*letters])
    site = np.arange(one_hot[0].size) // len(letters)
    return np.cov(one_hot.reshape(len(sequences), -1).T)[site[:, None] < site]


def proteins(words: list[str], folder: Path, file: str) -> dict[str, float]:
    run = dlzoo.fit("dataset=alignment", f"dataset.path={file}", *words)
    scores = run.evaluate(steps=3000) | {"seconds of training": run.metrics["seconds"]}
    found = {"tracked log Z less AIS's": run.task.tracker.log_z - scores["log_z"]}
    found |= {"reverse less forward": scores["log_z_reverse"] - scores["log_z"]}
    if run.config.dataset.identity == 1:  # else the model is meant to differ from the file
        known = sorted({record.sequence for record in read_fasta(Path(file), "utf-8")})
        samples = run.sample(5000).tolist()
        pairs = [pair_correlations(each, run.spec.letters) for each in (samples, known)]
        found["Pearson with all sequences"] = np.corrcoef(pairs)[0, 1]
        found["samples that are in the file"] = np.isin(samples, known).mean()
    wanted = ("seconds", "per_site", "missed", "pearson", "nearest", "copies", "drift")
    return found | {key: scores[key] for key in scores if any(word in key for word in wanted)}


def clusters(words: list[str], folder: Path, file: None) -> dict[str, float]:
    """Four patterns of 60 bits, with one bit in twenty flipped."""
    rng = np.random.default_rng(1)
    centres = rng.random((len(SHARES), 60)) < 0.5
    rows = centres[rng.choice(len(SHARES), 3000, p=SHARES)] ^ (rng.random((3000, 60)) < 0.05)
    run = dlzoo.fit(*words, data=rows.astype("u1"))

    def misplaced(samples: np.ndarray) -> float:
        nearest = (samples[:, None] != centres).sum(axis=2).argmin(axis=1)
        return abs(np.bincount(nearest, minlength=len(SHARES)) / len(samples) - SHARES).sum() / 2

    entropy = -SHARES @ np.log(SHARES) - 60 * (0.05 * np.log(0.05) + 0.95 * np.log(0.95))
    scores = run.evaluate(data=rows.astype("u1"), chains=50, steps=1000)
    return {
        "test log p less the truth's": scores["test/log_likelihood"] + entropy,
        "misplaced, by default": misplaced(run.sample(1000)),
        "misplaced, from independent draws": misplaced(run.sample(1000, frames=1)[0]),
    }


def tracking(words: list[str], folder: Path, file: None) -> dict[str, float]:
    """Tracking changes no weight, so its cost is measured inside one run, in processor time."""
    from dlzoo.evaluation.tracking import Tracker

    spent = []

    def timed(method):
        def call(*arguments):
            began, result = time.process_time(), method(*arguments)
            spent.append(time.process_time() - began)
            return result

        return call

    Tracker.see, Tracker.follow = timed(Tracker.see), timed(Tracker.follow)
    Monitor.keep, began = timed(Monitor.keep), time.process_time()
    run = dlzoo.fit("dataset=binarized_mnist", *words)
    seconds, scores = time.process_time() - began, run.evaluate()
    return {
        "tracked test log p": run.metrics["test/log_likelihood"],
        "share of more time": sum(spent) / (seconds - sum(spent)),
        "processor seconds": seconds,
    } | {key: scores[key] for key in scores if "log_" in key or "samples/" in key}


def main() -> None:
    works = {work.__name__: work for work in (spins, proteins, clusters, tracking)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=works)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--keep", help="a folder for the runs")
    given = parser.parse_intermixed_args()
    file = next((word for word in given.words if "=" not in word), None)
    log.setLevel("WARNING")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for seed in given.seeds:
            folder = Path(given.keep or scratch, f"{given.work}-{seed}")
            words = ["model=rbm", f"seed={seed}", f"output_dir={folder}"]
            words += [f"dataset.seed={seed}"] * (given.work != "tracking")
            rows.append(
                works[given.work](words + [w for w in given.words if w != file], folder, file)
            )
    for key in rows[0]:
        print(f"{key:40}", *(f"{row[key]:9.4f}" for row in rows))


if __name__ == "__main__":
    main()
