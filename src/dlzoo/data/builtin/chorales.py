"""Bach's chorales as piano rolls, in the split of Boulanger-Lewandowski et al. 2012."""

import json
from pathlib import Path

import torch
from torch import Tensor

from dlzoo.data.download import Source, fetch
from dlzoo.data.specs.sequences import FrameSpec, next_steps
from dlzoo.data.splits import Data

SHA256 = "2db9329f1881a1d3f49703ec556bf1d6f84b4f6c1d702c156536e93cf31e1c91"
KEYS, LOWEST_PITCH = 88, 21


def jsb(data_dir: Path, mirrors: list[str]) -> Data:
    """One frame for each quarter note. Every frame but a chorale's first is predicted."""
    source = Source("jsb-chorales-quarter.json", mirrors, bytes, SHA256)
    chorales = json.loads(fetch(data_dir / "jsb_chorales", [source])[0])
    train, val, test = (
        next_steps([_piano_roll(chorale) for chorale in chorales[split]])
        for split in ("train", "valid", "test")
    )
    spec = FrameSpec(tuple(train.x.shape[1:]), "binary", values=KEYS, next_frame=True)
    return Data(spec, train, val, test)


def _piano_roll(chords: list[list[int]]) -> Tensor:
    notes = [(step, int(p) - LOWEST_PITCH) for step, chord in enumerate(chords) for p in chord]
    return torch.zeros(len(chords), KEYS).index_put_(tuple(torch.tensor(notes).t()), torch.ones(()))
