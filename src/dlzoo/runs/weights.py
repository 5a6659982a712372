"""Weights on the disk, in formats that hold only arrays."""

import logging
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from dlzoo.errors import DlzooError
from dlzoo.runs.folder import RunFolder, reading
from dlzoo.runtime.files import write_bytes

log = logging.getLogger(__name__)


def write_weights(model: nn.Module, path: Path) -> None:
    tensors = {
        name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in model.state_dict().items()
    }
    write_bytes(path, safetensors.torch.save(tensors))


def read_weights(path: Path) -> dict[str, Tensor]:
    with reading(path):
        if path.suffix.lower() != ".npz":
            return safetensors.torch.load(path.read_bytes())
        with np.load(path, allow_pickle=False) as arrays:
            return {name: torch.from_numpy(arrays[name]) for name in arrays}


def stored_classes(source: str, unknown: list[Any] | None) -> list[Any] | None:
    """Those of the run that `init_from` names. A bare file of weights does not tell them."""
    return RunFolder.existing(source).read_spec().classes if Path(source).is_dir() else unknown


def initialise_from(source: str, model: nn.Module, fresh: Collection[str] = ()) -> None:
    """Copy in each stored tensor that the model has one of the same name for, but the `fresh`."""
    stored, own = _weights_in(Path(source)), model.state_dict()
    if "hidden_bias" in stored and "layers.0.hidden_bias" in own:  # one RBM starts a stack
        stored = {f"layers.0.{name}": tensor for name, tensor in stored.items()}
    shared = {name: stored[name] for name in own if name in stored and name not in fresh}
    for name in shared:
        theirs, ours = _siblings(name, stored), _siblings(name, own)
        if not (theirs <= ours or ours <= theirs):
            raise DlzooError(
                f"In init_from={source}, {name} belongs to another kind of layer, which has "
                f"{', '.join(sorted(theirs))}. Use the same model as that run. To fine-tune a "
                "DBN without pretraining it again, add trainer.pretrain.epochs=0."
            )
    if not shared:
        raise DlzooError(
            f"init_from={source} holds {', '.join(stored)}, but the model has {', '.join(own)}. "
            "Use the same model, or name the arrays as the model does."
        )
    for name, tensor in shared.items():
        if tensor.shape != own[name].shape:
            raise DlzooError(
                f"init_from={source} has {name} of shape {tuple(tensor.shape)}, but the model's is "
                f"{tuple(own[name].shape)}. Set model.hidden and dataset to match."
            )
        if not tensor.isfinite().all():
            raise DlzooError(
                f"init_from={source} has NaN or infinity in {name}. Use other weights."
            )
    if left := model.load_state_dict(shared, strict=False).missing_keys:
        log.info("Not taken from init_from, so starting afresh: %s", ", ".join(left))


def _siblings(name: str, names: Collection[str]) -> set[str]:
    """The arrays of the layer that holds this one."""
    layer = name.rpartition(".")[0]
    return {own for other, _, own in (n.rpartition(".") for n in names) if other == layer}


def _weights_in(path: Path) -> dict[str, Tensor]:
    if path.is_file() and path.suffix.lower() in (".npz", ".safetensors"):
        return read_weights(path)
    if not path.is_dir():
        raise DlzooError(f"init_from={path} is not a run folder, an .npz or a .safetensors file.")
    folder = RunFolder.existing(path)
    if folder.weights.exists():
        return read_weights(folder.weights)
    log.info(f"{path} has not finished, so its last checkpoint is used.")
    state = folder.read_checkpoint()
    return state.get("weights", state["model"])
