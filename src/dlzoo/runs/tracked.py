"""What a run keeps of its path: an RBM's log Z, and the chains that followed it."""

from pathlib import Path

import safetensors.torch

from dlzoo.runs.folder import reading
from dlzoo.runs.weights import read_weights
from dlzoo.runtime.files import write_bytes
from dlzoo.tasks import Task

FILE = "path.safetensors"


def write_tracked(folder: Path, task: Task) -> None:
    if task.tracker is not None and task.tracker.log_z is not None:
        tensors = {name: x.cpu().contiguous() for name, x in task.tracker.state_dict().items()}
        write_bytes(folder / FILE, safetensors.torch.save(tensors))


def read_tracked(folder: Path, task: Task) -> None:
    """A run without the file starts its samples at independent draws."""
    if task.tracker is not None and (folder / FILE).exists():
        with reading(folder / FILE):
            task.tracker.load_state_dict(read_weights(folder / FILE))
