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
    val_size: float,
    seed: int,
    stored: Spec | None = None,
) -> Data:
    """With the set's own test split. `options` go to its class, as EMNIST's split must."""
    from torchvision import datasets  # which is slow to import

    offered = {name: kind for name, kind in vars(datasets).items() if inspect.isclass(kind)}
    if source not in offered:
        raise unknown("torchvision data set", str(source), offered)
    folder = data_dir / "torchvision"
    train, test = (_part(offered[source], folder, options, part) for part in ("train", "test"))
    pictures, labels = [], []
    for part in (train, test):
        for item in (part[n] for n in range(len(part))):
            if len(item) != 2 or not isinstance(item[1], int | np.integer):
                raise DlzooError(f"{source} has no class for each image. Choose another source.")
            pictures.append(_small(item[0], side))
            labels.append(int(item[1]))
    names = np.array(getattr(train, "classes", ()), object)
    named = names.ndim == 1 and len(set(names)) == len(names) > max(labels) and min(labels) >= 0
    y = names[labels] if named else np.array(labels)
    return from_pictures(pictures, y, Splitting(val_size, 0, seed), side, colour, len(test), stored)


def _small(picture: Any, side: int | str) -> Any:
    """A set of large photos would not fit in memory as it is."""
    most = 2 * side if isinstance(side, int) else 128
    return picture.resize((most, most)) if max(picture.size) > most else picture


def _part(kind: type, folder: Path, options: dict[str, Any], part: str) -> Any:
    takes = {name for base in kind.__mro__[:-1] for name in inspect.signature(base).parameters}
    which: dict[str, Any] = {"train": part == "train"} if "train" in takes else {"split": part}
    if kind.__name__ in OTHER_SPLITS:
        which = {"split": OTHER_SPLITS[kind.__name__][part == "test"]}
    if not which.keys() <= takes:
        raise DlzooError(f"{kind.__name__} has no test split of its own. Choose another source.")
    try:
        try:
            return kind(str(folder), **which, **options)
        except (RuntimeError, OSError):  # which is how torchvision says that files are missing
            if "download" not in takes:
                raise
            log.info(f"Downloading {kind.__name__} to {folder}")
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".lock"):
                return kind(str(folder), **which, **options, download=True)
    except (RuntimeError, OSError, TypeError, ValueError) as error:
        raise DlzooError(
            f"Can't load {kind.__name__}: {error}. Put its files in {folder}, or give what it "
            "needs as +dataset.options.NAME=VALUE."
        ) from None
