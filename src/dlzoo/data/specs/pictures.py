"""Images that may also come as files, folders or PIL images."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.specs.spec import Block, Spec

FILES_AT_ONCE = 1000


@dataclass(frozen=True)
class PictureSpec(Spec, kind="pictures"):
    """Those of any size and mode become bytes of `shape`.

    Attributes:
        deep_white: the value that is white in images of more than 8 bits, if training had any.
    """

    deep_white: int | None = None

    def blocks(self, path: Path, **how: Any) -> Iterator[Block]:
        from dlzoo.data.readers.pictures import SUFFIXES, picture_files

        if path.is_file() and path.suffix.lower() not in SUFFIXES:
            yield from super().blocks(path, **how)
            return
        files, folder = ([path], path.parent) if path.is_file() else (picture_files(path), path)
        for start in range(0, len(files), FILES_AT_ONCE):
            some = files[start : start + FILES_AT_ONCE]
            yield {"file": [file.relative_to(folder).as_posix() for file in some]}, some

    def store(self, raw: Any) -> Tensor:
        from PIL import Image

        from dlzoo.data.readers.pictures import read_pictures

        if isinstance(raw, str | PathLike):
            return torch.cat([self.store(block) for _, block in self.blocks(Path(raw))])
        listed: list[Any] = (
            [raw] if isinstance(raw, Image.Image) else raw if isinstance(raw, list) else []
        )
        if listed and isinstance(listed[0], str | PathLike | Image.Image):
            return torch.from_numpy(read_pictures(listed, self.shape, self.deep_white))
        if self.deep_white and getattr(raw, "dtype", None) == np.uint16:
            raw = raw / np.float32(self.deep_white)
        return super().store(raw)
