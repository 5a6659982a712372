"""The whole default DBN job on MNIST, against the same recipe in plain PyTorch.

python experiments/benchmarks/dbn_job.py [--seeds 0 1 2]

Each side is a process of its own, timed from start to exit. dlzoo's also validates every epoch,
saves checkpoints, logs and draws; the plain one only trains and tests.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import plain
import torch
from timing import announce, command, load, print_header, print_row
from torch import nn

from dlzoo.config.compose import compose
from dlzoo.config.stages import GreedySettings

JOB = ["model=dbn", "dataset=mnist", "device=cpu"]


def plain_job(seed, folder):
    torch.manual_seed(seed)
    config = compose(JOB)
    data = load("dataset=mnist", f"dataset.val_size={config.dataset.val_size}")
    trainer = GreedySettings(**config.trainer.arguments)
    sizes, settings = config.model.arguments, trainer.finetune
    x = data.train.x.flatten(1) / 255
    rbms = plain.pretrain(x, sizes["hidden"], trainer.pretrain[0].epochs, sizes["init_std"])
    output = nn.Linear(sizes["hidden"][-1], 10)
    model = nn.Sequential(nn.Dropout(sizes["input_dropout"]), plain.encoder(rbms), output)
    adamw = plain.adamw_like(model, settings, settings.epochs * -(-len(x) // settings.batch_size))
    loss = nn.CrossEntropyLoss(label_smoothing=settings.label_smoothing)
    for _ in range(settings.epochs):
        batches = plain.in_memory(x, data.train.y, settings.batch_size)
        plain.epoch(model, plain.adversarial(model, batches, settings.adversarial), loss, *adamw)
    error = plain.error(model, data.test.x.flatten(1) / 255, data.test.y)
    (folder / "metrics.json").write_text(json.dumps({"test/error": error}))


def measure(name, seed, arguments, folder):
    seconds, peak = command(".", sys.executable, *arguments)
    error = json.loads((folder / "metrics.json").read_text())["test/error"]
    print_row(name, seed, f"{seconds:.1f}", f"{peak / 2**30:.2f}", f"{error:.2%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep dlzoo's runs")
    parser.add_argument("--plain", type=Path, help="run only the plain job, into this folder")
    arguments = parser.parse_args()
    if arguments.plain:
        return plain_job(arguments.seeds[0], arguments.plain)
    announce()
    print_header("Contender", "Seed", "Seconds", "Peak GB", "Test error")
    with tempfile.TemporaryDirectory() as scratch:
        for seed in arguments.seeds:
            folder = Path(arguments.keep or scratch, f"seed{seed}")
            ours = ["-m", "dlzoo.train", *JOB, f"seed={seed}", f"output_dir={folder}"]
            measure("dlzoo", seed, ours, folder)
            if seed == arguments.seeds[0]:  # once, as it takes minutes
                theirs = [__file__, f"--plain={scratch}", f"--seeds={seed}"]
                measure("plain PyTorch", seed, theirs, Path(scratch))


if __name__ == "__main__":
    main()
