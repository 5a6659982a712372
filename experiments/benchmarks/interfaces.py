"""Every interface, on shapes that nothing was tuned for, against plain PyTorch or scikit-learn.

python experiments/benchmarks/interfaces.py training     odd widths, batches of 1 to 4,096
python experiments/benchmarks/interfaces.py answers      a run's methods, on 1 to 100,000 rows
python experiments/benchmarks/interfaces.py estimators
python experiments/benchmarks/interfaces.py commands

The data is noise, as 3x21x21 colour images of 100 classes. Each figure is the other side's time
over dlzoo's, so above 1 dlzoo is faster.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import plain
import torch
import torch.nn.functional as F
from sklearn import neural_network
from timing import announce, dlzoo_epochs, print_header, print_row, race, timed
from torch import nn

import dlzoo
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split
from dlzoo.sklearn import BernoulliRBM, DBNClassifier

SHAPE, CLASSES, HIDDEN = (3, 21, 21), 100, [333, 77]
INPUTS = 3 * 21 * 21
EXAMPLES = {1: 2000, 37: 12_000, 4096: 32_768}  # by batch size


def noise(count):
    rng = torch.Generator().manual_seed(0)
    images = torch.randint(256, (count, *SHAPE), dtype=torch.uint8, generator=rng)
    return images, torch.randint(CLASSES, (count,), generator=rng)


def autoencoder():
    return plain.autoencoder(plain.pretrain(torch.zeros(1, INPUTS), HIDDEN, 0, 0.01, True))


def recurrent(kind):
    return partial(plain.LastStep, kind, 63, 77, CLASSES)


NETWORKS = {
    "model=mlp model.hidden=[333,77]": partial(plain.mlp, [INPUTS, *HIDDEN, CLASSES]),
    "model=cnn model.channels=[11,23]": partial(plain.cnn, [3, 11, 23], 21, [30], CLASSES),
    "model=autoencoder trainer=backprop model.hidden=[333,77]": autoencoder,
    "model=rnn model.hidden=77 trainer.clip=null": recurrent(nn.RNN),
    "model=lstm model.hidden=77 trainer.clip=null": recurrent(nn.LSTM),
    "model=gru model.hidden=77 trainer.clip=null": recurrent(nn.GRU),
    "model=peephole_lstm model.hidden=77 trainer.clip=null": recurrent(plain.Peephole),
}


def plain_epoch(settings, x, y, batch):
    if "rbm" in settings:
        return plain.PlainRBM(INPUTS, 333).fit(x.flatten(1), 1, batch, 0.001)
    if "perceptron" in settings:
        return plain.perceptron(x.flatten(1), y, CLASSES)
    if "autoencoder" in settings:
        loss, x, y = F.binary_cross_entropy_with_logits, x.flatten(1), x.flatten(1)
    else:
        loss = F.cross_entropy
    return plain.fit(NETWORKS[settings](), loss, x, y, 1, batch)


def training(rounds, only):
    print_header("Model", *(f"Batch {batch:,}: auto; float32" for batch in EXAMPLES))
    for settings in [*NETWORKS, "model=rbm model.hidden=333 trainer.lr=0.001", "model=perceptron"]:
        if only and settings.split()[0].removeprefix("model=") not in only:
            continue
        cells = []
        for batch, count in list(EXAMPLES.items())[: 1 if "perceptron" in settings else None]:
            heavy = any(name in settings for name in ("cnn", "rnn", "lstm", "gru"))
            x, y = noise(count // 4 if heavy else count * 10 if "perceptron" in settings else count)
            spec = Spec(SHAPE, "binary", 255, classes=list(range(CLASSES)))
            data = Data(spec, Split(x, y), Split(x[:0], y[:0]), Split(x[:0], y[:0]))
            words = [
                *settings.split(),
                "recipe=null",
                "trainer.epochs=1",
                f"trainer.batch_size={batch}",
            ]
            contenders = {
                precision: lambda d=data, w=(*words, f"precision={precision}"): dlzoo_epochs(d, *w)[
                    0
                ]
                for precision in ("auto", "float32")
            }
            theirs = partial(timed, partial(plain_epoch, settings, x / 255, y, batch))
            seconds = race(contenders | {"plain": theirs}, rounds)
            cells.append("; ".join(f"{seconds['plain'] / seconds[p]:.2f}" for p in contenders))
        print_row(settings.split()[0], *cells)


def ratio(ours, theirs, rounds, repeats=1):
    def repeated(work):
        return partial(timed, lambda: [work() for _ in range(repeats)])

    seconds = race({"ours": repeated(ours), "theirs": repeated(theirs)}, rounds)
    return f"{seconds['theirs'] / seconds['ours']:.2f} ({1000 * seconds['ours'] / repeats:,.2f} ms)"


def untrained_run(folder, settings):
    x, y = noise(2000)
    np.savez(path := Path(folder, "noise.npz"), x=x.numpy(), y=y.numpy())
    own = "dataset=arrays", f"dataset.path={path}", "dataset.task=classification", "device=cpu"
    name = settings.split()[0].removeprefix("model=")
    return dlzoo.fit(*settings.split(), *own, "trainer.epochs=0", f"output_dir={folder}/{name}")


@torch.no_grad()
def plain_answers(network, images):
    blocks = torch.from_numpy(images).split(1000)
    return torch.cat([network(block / 255) for block in blocks]).numpy()


def answers(rounds, only):
    sizes = {1: 300, 1000: 3, 100_000: 1}  # rows, and calls to a timing
    images = noise(max(sizes))[0].numpy()
    print_header("Model", "Method", *(f"{rows:,} rows" for rows in sizes))
    with tempfile.TemporaryDirectory() as folder:
        for settings, make in NETWORKS.items():
            run, network = untrained_run(folder, settings), make().eval()
            method = "reconstruct" if "autoencoder" in settings else "predict_proba"
            last = nn.Sigmoid() if "autoencoder" in settings else nn.Softmax(dim=1)
            first = nn.Flatten() if "autoencoder" in settings else nn.Identity()
            theirs = partial(plain_answers, nn.Sequential(first, network, last))
            cells = (
                ratio(partial(getattr(run, method), x), partial(theirs, x), rounds, repeats)
                for x, repeats in ((images[:rows], repeats) for rows, repeats in sizes.items())
            )
            print_row(settings.split()[0], method, *cells)


def estimators(rounds, only):
    sizes = {10: 50, 1000: 3, 30_000: 1}
    images, labels = noise(max(sizes))
    x, y = (images.flatten(1)[:, :517] / 255).numpy(), labels.numpy()
    rbms = [
        kind(333, n_iter=1).fit(x[:100]) for kind in (BernoulliRBM, neural_network.BernoulliRBM)
    ]
    nets = DBNClassifier(HIDDEN, pretrain_epochs=0, epochs=1, batch_size=200, validation_fraction=0)
    nets = nets, neural_network.MLPClassifier(HIDDEN, "logistic", max_iter=1)
    warnings.simplefilter("ignore")
    print_header("Estimator", "Method", *(f"{rows:,} rows" for rows in sizes))
    methods = [(rbms, name) for name in ("transform", "gibbs", "score_samples", "partial_fit")]
    for pair, name in [*methods, (nets, "fit"), (nets, "predict_proba")]:
        cells = []
        for rows, repeats in sizes.items():
            if name == "partial_fit":  # scikit-learn's chains must be as many as its batch's rows
                pair = [type(rbm)(333, batch_size=rows) for rbm in rbms]
            arguments = (x[:rows], y[:rows]) if name == "fit" else (x[:rows],)
            cells.append(
                ratio(*(partial(getattr(e, name), *arguments) for e in pair), rounds, repeats)
            )
        print_row(type(pair[0]).__name__, name, *cells)


def commands(rounds, only):
    with tempfile.TemporaryDirectory() as folder:
        untrained_run(folder, next(iter(NETWORKS)))
        untrained_run(folder, "model=rbm")
        np.save(Path(folder, "one.npy"), noise(1)[0].numpy())
        np.save(Path(folder, "many.npy"), noise(100_000)[0].numpy())

        def python(*words):
            for output in Path(folder).glob("out.*"):
                output.unlink()
            run = partial(subprocess.run, [sys.executable, *words], cwd=folder, capture_output=True)
            return timed(run)

        lines = ["--help", "train --help", "list", "train model.hiden=3", "report ."]
        lines += [f"predict run=mlp input={size}.npy output=out.csv" for size in ("one", "many")]
        lines += ["encode run=rbm input=many.npy output=out.npy", "sample run=rbm output=out.png"]
        lines += ["evaluate run=mlp", "train model=mlp trainer.epochs=1"]
        contenders = {line: partial(python, "-m", "dlzoo", *line.split()) for line in lines}
        seconds = race({"import torch": partial(python, "-c", "import torch")} | contenders, rounds)
    print_header("Command", "Seconds")
    for line, spent in seconds.items():
        print_row(f"`{line}`", f"{spent:.2f}")


def main():
    measures = {measure.__name__: measure for measure in (training, answers, estimators, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--models", nargs="+", help="for training")
    arguments = parser.parse_args()
    announce()
    measures[arguments.measure](arguments.rounds, arguments.models)


if __name__ == "__main__":
    main()
