"""Any of torchvision's sets of labelled images."""

import inspect
import logging
from pathlib import Path
from typing import Any, Literal

import numpy as np
from filelock import FileLock

from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data
from dlzoo.data.user.pictures import from_pictures
from dlzoo.data.user.splitting import Splitting
from dlzoo.errors import DlzooError, unknown

OTHER_SPLITS = {  # the sets whose splits are not named train and test
    "ImageNet": ("train", "val"),
    "Imagenette": ("train", "val"),
    "OxfordIIITPet": ("trainval", "test"),
    "Places365": ("train-standard", "val"),
}
log = logging.getLogger(__name__)


def torchvision(
    data_dir: Path,
    source: str,
    options: dict[str, Any],
    side: int | Literal["auto"],
    colour: bool | Literal["auto"],
    stored: Spec | None = None,
    **splitting: Any,
) -> Data:
    """With the set's own test split, if it has one. `options` go to its class."""
    from torchvision import datasets  # which is slow to import

    offered = {name: kind for name, kind in vars(datasets).items() if inspect.isclass(kind)}
    if source not in offered:
        raise unknown("torchvision data set", str(source), offered)
    folder = data_dir / "torchvision"
    kind = offered[source]
    if options.keys() & _splits(kind)[0].keys():
        raise DlzooError("dlzoo chooses the splits. Leave them out of dataset.options.")
    train, *test = (_loaded(kind, folder, split | options) for split in _splits(kind))
    pictures, labels = [], []
    for part in (train, *test):
        for item in (part[n] for n in range(len(part))):
            if len(item) != 2 or not isinstance(item[1], int | np.integer):
                raise DlzooError(f"{source} has no class for each image. Choose another source.")
            pictures.append(_small(item[0], side))
            labels.append(int(item[1]))
    names = np.array(getattr(train, "classes", ()), object)
    named = names.ndim == 1 and len(set(names)) == len(names) > max(labels) and min(labels) >= 0
    y = names[labels] if named else np.array(labels)
    last = sum(map(len, test))
    return from_pictures(pictures, y, Splitting(**splitting), side, colour, last, stored)


def _small(picture: Any, side: int | str) -> Any:
    """A set of large photos would not fit in memory as it is."""
    most = 2 * side if isinstance(side, int) else 128
    return picture.resize((most, most)) if max(picture.size) > most else picture


def _parameters(kind: type) -> set[str]:
    return {name for base in kind.__mro__[:-1] for name in inspect.signature(base).parameters}


def _splits(kind: type) -> list[dict[str, Any]]:
    """The arguments that choose the training split, and those for any test split."""
    if "train" in _parameters(kind):
        return [{"train": True}, {"train": False}]
    if "split" in _parameters(kind):
        return [{"split": name} for name in OTHER_SPLITS.get(kind.__name__, ("train", "test"))]
    return [{}]


def _loaded(kind: type, folder: Path, arguments: dict[str, Any]) -> Any:
    if "root" in inspect.signature(kind).parameters:
        arguments = arguments | {"root": str(folder)}
    try:
        try:
            return kind(**arguments)
        except (RuntimeError, OSError):  # which is how torchvision says that files are missing
            if "download" not in _parameters(kind):
                raise
            log.info(f"Downloading {kind.__name__} to {folder}")
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".lock"):
                return kind(**arguments, download=True)
    except (RuntimeError, OSError, TypeError, ValueError) as error:
        raise DlzooError(
            f"Can't load {kind.__name__}: {error}. Put its files in {folder}, or give what it "
            "needs as +dataset.options.NAME=VALUE."
        ) from None
