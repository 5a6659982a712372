"""Small labelled grey images: scikit-learn's digits, MNIST and its twin Fashion-MNIST."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np
import torch

from dlzoo.data.download import Source, fetch
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split, hold_out

# ruff: noqa: E501
# Each file's sha256 after decompression.

MNIST = {
    "train-images-idx3-ubyte.gz": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "train-labels-idx1-ubyte.gz": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    "t10k-images-idx3-ubyte.gz": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "t10k-labels-idx1-ubyte.gz": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
}
FASHION_MNIST = {
    "train-images-idx3-ubyte.gz": "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
    "train-labels-idx1-ubyte.gz": "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
    "t10k-images-idx3-ubyte.gz": "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
    "t10k-labels-idx1-ubyte.gz": "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
}
DIGITS = list(range(10))
GARMENTS = [
    *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
    *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
]


def digits(val_size: float) -> Data:
    """1,797 digits of 8x8 pixels valued 0 to 16. A fixed, stratified fifth is the test split."""
    from sklearn.datasets import load_digits
    from sklearn.model_selection import train_test_split

    x, y = load_digits(return_X_y=True)
    examples = Split(torch.tensor(x, dtype=torch.uint8).view(-1, 1, 8, 8), torch.tensor(y).long())
    train, test = train_test_split(np.arange(len(y)), test_size=0.2, stratify=y, random_state=0)
    spec = Spec((1, 8, 8), "binary", white=16, classes=DIGITS)
    return Data(
        spec, *hold_out(examples[torch.tensor(train)], val_size), examples[torch.tensor(test)]
    )


def mnist(data_dir: Path, mirrors: list[str], val_size: float) -> Data:
    return _idx_data(data_dir / "mnist", mirrors, MNIST, DIGITS, val_size)


def fashion_mnist(data_dir: Path, mirrors: list[str], val_size: float) -> Data:
    return _idx_data(data_dir / "fashion_mnist", mirrors, FASHION_MNIST, GARMENTS, val_size)


def _idx_data(
    folder: Path, mirrors: list[str], checksums: dict[str, str], classes: list[Any], val_size: float
) -> Data:
    sources = [
        Source(name, [f"{url.rstrip('/')}/{name}" for url in mirrors], gzip.decompress, sha256)
        for name, sha256 in checksums.items()
    ]
    contents = fetch(folder, sources)
    train, test = _idx_split(*contents[:2]), _idx_split(*contents[2:])
    spec = Spec((1, 28, 28), "binary", white=255, classes=classes)
    return Data(spec, *hold_out(train, val_size), test)


def _idx_split(images: bytes, labels: bytes) -> Split:
    x = torch.tensor(np.frombuffer(images, np.uint8, offset=16)).view(-1, 1, 28, 28)
    return Split(x, torch.tensor(np.frombuffer(labels, np.uint8, offset=8)).long())
