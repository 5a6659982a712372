"""Whole sweeps, from the command's start to its exit.

python experiments/benchmarks/sweeps.py lightning [--epochs 1]   12 MLP trials on MNIST
python experiments/benchmarks/sweeps.py sharing                  4 fine-tuning rates of the DBN
python experiments/benchmarks/sweeps.py workers                  1 and 2 workers, on small models
python experiments/benchmarks/sweeps.py starting                 until the first job, by grid size
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import psutil
from timing import announce, command, print_header, print_row, race, unpack_mnist

RATES, SEEDS = "0.0005,0.001,0.002,0.004", "0,1,2"
TRAIN = [sys.executable, "-m", "dlzoo.train", "device=cpu"]


def seconds_of(*words):
    with tempfile.TemporaryDirectory() as folder:
        return command(folder, *words)[0]


def show(contenders, rounds):
    seconds = race(contenders, rounds, warm_up=False)
    print_header("Contender", "Seconds", "Against the first")
    for name, spent in seconds.items():
        print_row(name, f"{spent:.1f}", f"{next(iter(seconds.values())) / spent:.2f}x")


def lightning(rounds, epochs, **_):
    same = "model=mlp dataset=mnist recipe=null model.hidden=[500,300] trainer.batch_size=128"
    ours = [*TRAIN, "-m", *same.split(), f"trainer.epochs={epochs}"]
    ours += [f"trainer.lr={RATES}", f"seed={SEEDS}"]
    with tempfile.TemporaryDirectory() as root:
        unpack_mnist(root)
        theirs = [sys.executable, Path(__file__).with_name("lightning_sweep.py").absolute(), "-m"]
        theirs += [f"+root={root}", f"+epochs={epochs}", f"+lr={RATES}", f"+seed={SEEDS}"]
        contenders = {"Hydra and Lightning": theirs, "dlzoo": ours}
        contenders["dlzoo, workers=2"] = [*ours, "workers=2"]
        show({name: partial(seconds_of, *words) for name, words in contenders.items()}, rounds)


def sharing(**_):
    words = "-m", "model=dbn", "dataset=mnist", f"trainer.finetune.lr={RATES}", "output_dir=sweep"
    with tempfile.TemporaryDirectory() as folder:
        print(f"All four: {command(folder, *TRAIN, *words)[0]:.0f} s\n")
        print_header("Job", "Stages pretrained", "Seconds")
        for job in sorted(Path(folder, "sweep").glob("[0-9]")):
            seconds = json.loads((job / "metrics.json").read_text())["seconds"]
            print_row(job.name, 3 - (job / "train.log").read_text().count("taken from"), seconds)


def workers(rounds, models, **_):
    words = [*TRAIN, "-m", f"model={models}", "dataset=digits", "seed=0,1,2,3"]
    show({f"workers={n}": partial(seconds_of, *words, f"workers={n}") for n in (1, 2)}, rounds)


def seconds_until_training(words):
    """In CPU time, up to the line that a job prints just before its first step."""
    with tempfile.TemporaryDirectory() as folder:
        job = subprocess.Popen([*TRAIN, "-m", *words], cwd=folder, stdout=subprocess.PIPE)
        next(line for line in job.stdout if line.startswith(b"Writing to"))
        spent = psutil.Process(job.pid).cpu_times()
        job.kill()
        job.communicate()
    return spent.user + spent.system


def starting(rounds, **_):
    models = "model=mlp,dbn,rbm,autoencoder,stacked_autoencoder,perceptron,cnn,rnn,lstm,gru"
    grids = {f"{n:,} seeds": ["model=mlp", f"seed=range({n})"] for n in (3, 300, 3000)}
    grids["10 models, 3 data sets, 10 seeds"] = [
        models,
        "dataset=digits,mnist,fashion_mnist",
        "seed=range(10)",
    ]
    show({name: partial(seconds_until_training, words) for name, words in grids.items()}, rounds)


def main():
    measures = {measure.__name__: measure for measure in (lightning, sharing, workers, starting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--models", default="mlp,rbm,dbn,autoencoder", help="for workers")
    arguments = parser.parse_args()
    announce()
    measures[arguments.measure](**vars(arguments))


if __name__ == "__main__":
    main()
