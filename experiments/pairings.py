"""Train every pairing of model, trainer and data set, and set it beside a constant answer.

python experiments/pairings.py [--datasets digits xor ...] [--models mlp ...] [--epochs N]

Settings are the defaults, unless --epochs cuts every stage short. Only validation data is scored.
The five kinds of a user's own data are made from what scikit-learn and Python come with.
"""

import argparse
import logging
import pydoc_data.topics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn import datasets

from dlzoo import DlzooError
from dlzoo.config.catalog import Catalog
from dlzoo.config.compose import compose
from dlzoo.config.pairings import pairings
from dlzoo.data.specs.forecasting import SeriesSpec
from dlzoo.data.specs.sequences import present
from dlzoo.models.layer import Reconstructor
from dlzoo.runs.building import prepare
from dlzoo.tasks.forecast import Forecast
from dlzoo.tasks.reconstruct import squared_error
from dlzoo.training.loop import Observer


def own_files(folder: Path, size: int = 1797) -> dict[str, list[str]]:
    """For each kind of a user's own data, the settings that name a file of it."""
    digits = datasets.load_digits()
    images, labels = digits.images[:size].astype(np.uint8), digits.target[:size]
    datasets.load_wine(as_frame=True).frame.to_csv(folder / "wine.csv", index=False)
    np.savez(folder / "digits.npz", x=images, y=labels)
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        (folder / f"images/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image * 15).save(folder / f"images/{label}/{number}.png")
    text = "".join(pydoc_data.topics.topics.values())[: 30 * size]
    (folder / "text.txt").write_text(text, encoding="utf-8")
    months, noise = np.arange(240), np.random.default_rng(0).normal(size=240)
    sales = 100 + months / 4 + 20 * np.sin(months * np.pi / 6) + noise
    np.savetxt(folder / "sales.csv", sales, header="sales", comments="")
    letters = np.array([*"ACGT"])[images.reshape(len(images), -1)[:, 8:56:2] // 5]
    records = (f">{number}\n{''.join(row)}\n" for number, row in enumerate(letters))
    (folder / "family.fasta").write_text("".join(records))
    return {
        "alignment": [f"dataset.path={folder}/family.fasta"],
        "table": [f"dataset.path={folder}/wine.csv", "dataset.target=target"],
        "arrays": [f"dataset.path={folder}/digits.npz"],
        "images": [f"dataset.path={folder}/images"],
        "text": [f"dataset.path={folder}/text.txt"],
        "series": [f"dataset.path={folder}/sales.csv"],
    }


def cut_short(trainer: str, epochs: int) -> list[str]:
    stages = ["pretrain.", "finetune."] if trainer in ("greedy", "up_down") else [""]
    return [f"trainer.{stage}epochs={epochs}" for stage in stages]


def constant_score(model, data) -> float:
    """The chief metric of the best answer that ignores its input; for a series, the last value."""
    spec, train, val = data.spec, data.train.sample(5000), data.val
    if isinstance(model, Reconstructor):
        mean = spec.prepare(train.x).flatten(1).mean(dim=0)
        return squared_error(lambda x: mean, spec, val)
    if isinstance(spec, SeriesSpec):
        return Forecast(model, spec).baselines(replace(data, test=val))["baseline/mae"]
    if spec.stepwise:
        seen, wanted = (split.y[present(split.y)] for split in (train, val))
        if seen.is_floating_point():
            rates = seen.mean(dim=0).clamp(1e-4, 1 - 1e-4)
            return -torch.distributions.Bernoulli(rates).log_prob(wanted).sum(dim=1).mean().item()
        counts = seen.long().bincount(minlength=spec.outputs) + 1
        return -(counts / counts.sum()).log()[wanted.long()].mean().item()
    if spec.classes:
        return (val.y != train.y.mode(dim=0).values).view(len(val), -1).any(dim=1).float().mean()
    miss = spec.in_own_units(val.y) - spec.in_own_units(train.y).mean(dim=0)
    return miss.square().sum(dim=1).mean().item()


def try_pairing(words: list[str]) -> str:
    began = time.monotonic()
    try:
        (training := prepare(compose(words))).run(Observer())
    except DlzooError as error:
        return f"{type(error).__name__}: {error}"
    model, data = training.model, training.data
    metric, value = next(iter(training.task.score(data.val, "val").items()))
    constant, seconds = constant_score(model, data), time.monotonic() - began
    return f"{metric} | {value:.4g} | {constant:.4g} | {value / constant:.2f} | {seconds:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", nargs="+", default=Catalog().files("dataset"))
    parser.add_argument("--models", nargs="+", default=Catalog().files("model"))
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--settings", nargs="+", default=[], help="for every run")
    arguments = parser.parse_args()
    logging.getLogger("dlzoo").setLevel("WARNING")
    print("| Data | Model | Trainer | Metric | Trained | Constant | Ratio | Seconds |")
    print("| --- " * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        files = own_files(Path(folder))
        for dataset in arguments.datasets:
            for (model, trainer), suited in pairings(Catalog()).items():
                if (
                    dataset in suited
                    and not (
                        dataset == "table"
                        and "sequences" in compose([f"model={model}"]).model.needs
                    )
                    and dataset not in ("memory", "torchvision")
                    and model in arguments.models
                ):
                    words = [f"model={model}", f"trainer={trainer}", f"dataset={dataset}"]
                    words += files.get(dataset, []) + arguments.settings
                    words += cut_short(trainer, arguments.epochs) if arguments.epochs else []
                    print(f"| {dataset} | {model} | {trainer} | {try_pairing(words)} |", flush=True)


if __name__ == "__main__":
    main()
