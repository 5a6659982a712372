"""Train every default RBM, belief net and estimator, and search each for modes that AIS misses.

python experiments/missed_modes.py small --seeds 0 1 2 3 4
python experiments/missed_modes.py large --seeds 0 1
python experiments/missed_modes.py rbm_flu --seeds 0

It prints how many nats the search adds to log Z, and the log p of validation data. Where log Z is
summed exactly, the first figure is what AIS from the data's rates falls short of that.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np
import torch
from pairings import own_files

from dlzoo.config.compose import compose
from dlzoo.evaluation import partition
from dlzoo.evaluation.likelihood import Annealing, log_z
from dlzoo.kernels.draws import bernoulli
from dlzoo.runs.building import prepare
from dlzoo.runs.loading import build_data
from dlzoo.runtime.random import seeded
from dlzoo.samplers.annealing import Base
from dlzoo.sklearn import BernoulliRBM
from dlzoo.training.loop import Observer

UP_DOWN = "model=dbn trainer=up_down"
SMALL = ("digits", "flu", "xor", "wave", "table", "arrays", "images")
LARGE = ("mnist", "fashion_mnist", "curves", "faces", "binarized_mnist")
GROUPS = {
    "small": {f"rbm_{name}": f"model=rbm dataset={name}" for name in SMALL}
    | {f"up_down_{name}": f"{UP_DOWN} dataset={name}" for name in SMALL if name != "wave"}
    | {"pcd_digits": "model=rbm dataset=digits trainer.persistent=true"}
    | {"estimator_digits": "model=rbm dataset=digits"},
    "large": {f"rbm_{name}": f"model=rbm dataset={name}" for name in LARGE}
    | {"up_down_mnist": f"{UP_DOWN} dataset=mnist", "estimator_mnist": "model=rbm dataset=mnist"},
}
JOBS = GROUPS["small"] | GROUPS["large"]


def of_recipe(words, annealing):
    training = prepare(compose(words))
    training.run(Observer())
    found = training.task.likelihoods(training.data, annealing)
    log_p = next(value for key, value in found.items() if key.startswith("val/"))
    if "log_z_missed" in found:
        return found["log_z_missed"], log_p
    rbm = training.task.rbm
    with torch.no_grad():
        h = torch.full((1, rbm.code_size), 0.5)
        base = Base.at_means(rbm, rbm.decode(h), h)
        [chains] = partition.ais(rbm, base, annealing.chains, annealing.steps)
    return found["log_z"] - chains.log_z().value, log_p


@torch.no_grad()
def of_estimator(words, annealing):
    data = build_data(config := compose(words))
    train, val = (data.spec.prepare(split.x).flatten(1) for split in (data.train, data.val))
    rbm = BernoulliRBM(random_state=config.seed).fit(train.numpy())._rbm()
    found = log_z(rbm, bernoulli(train[:10_000]), val := bernoulli(val), annealing)
    return found["log_z_missed"], -rbm.free_energy(val).mean().item() - found["log_z"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=[*GROUPS, *JOBS], metavar="NAME")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--steps", type=int, default=Annealing.steps)
    parser.add_argument("--add", nargs="+", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    logging.getLogger("dlzoo").setLevel("ERROR")
    with tempfile.TemporaryDirectory() as folder:
        files = own_files(Path(folder), size=1000)
        for name in (job for given in arguments.names for job in GROUPS.get(given, [given])):
            words = JOBS[name].split() + files.get(name.rpartition("_")[2], []) + arguments.add
            measure = of_estimator if name.startswith("estimator") else of_recipe
            with seeded(name):
                missed, log_p = np.transpose(
                    [
                        measure([*words, f"seed={seed}"], Annealing(steps=arguments.steps))
                        for seed in arguments.seeds
                    ]
                )
            print(f"{name:22} missed {missed.round(2)}  log p {log_p.round(1)}", flush=True)


if __name__ == "__main__":
    main()
