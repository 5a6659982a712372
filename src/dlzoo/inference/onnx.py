"""A feed-forward run as an ONNX graph, with its preprocessing."""

import copy
import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dlzoo.data.specs.columns import TableSpec
from dlzoo.data.specs.mixed import MixedSpec
from dlzoo.data.specs.pictures import PictureSpec
from dlzoo.data.specs.spec import Spec
from dlzoo.errors import DlzooError
from dlzoo.runs.run import Run
from dlzoo.runtime.files import write_bytes
from dlzoo.runtime.random import seeded
from dlzoo.tasks import task_for

SPECS = (Spec, TableSpec, MixedSpec, PictureSpec)


class _Whole(nn.Module):
    """From images of 0 to 1, or values in their own units, to what the run's methods give."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.model, self.spec = copy.deepcopy(run.model).cpu(), run.spec
        self.task = task_for(self.model, run.spec)
        self.output = str(self.task.exported)

    def forward(self, x: Tensor) -> Tensor:
        return self.task.export(self.spec.prepare(self.spec.from_values(x)))


def export(run: Run, path: Path) -> None:
    """The file is written only once onnxruntime has given the same answers as the run."""
    if hasattr(run.model, "steps_read") or not run.task.exported or type(run.spec) not in SPECS:
        raise DlzooError("Only feed-forward networks on images, arrays or tables export to ONNX.")
    if not all(map(find_spec, ("onnx", "onnxscript", "onnxruntime"))):
        raise DlzooError('Exporting needs more libraries. Install them: pip install "dlzoo[onnx]"')
    import onnxruntime

    whole, raw = _Whole(run).eval(), _examples(run.spec)
    examples = raw.to(torch.float64 if run.spec.needs_float64 else torch.float32)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            whole,
            (examples[:3],),
            input_names=["x"],
            output_names=[whole.output],
            dynamic_shapes=({0: "batch"},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for key in ("classes", "columns", "categories", "value_names"):
        if value := getattr(run.spec, key, None):
            program.model.metadata_props[key] = json.dumps(value, ensure_ascii=False)
    _drop_source_paths(graph := program.model_proto)
    content = graph.SerializeToString()
    [theirs] = onnxruntime.InferenceSession(content).run(None, {"x": examples.numpy()})
    ours = _expected(run, whole.output, raw).reshape(theirs.shape)
    if not np.allclose(theirs, ours, rtol=1e-3, atol=1e-3 * abs(ours).max()):
        raise DlzooError("onnxruntime gives other answers than this run does, so no export.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(path, content)


def _drop_source_paths(graph: Any) -> None:
    """Torch notes a stack trace at each node, which would tell of the user's folders."""
    for node in graph.graph.node:
        del node.metadata_props[:]


@seeded("export")
def _examples(spec: Spec) -> Tensor:
    """A table's rows in float64, with each category as its number; or images from 0 to 1."""
    return spec.own_values(torch.rand(8, *spec.shape))


def _expected(run: Run, output: str, raw: Tensor) -> np.ndarray:
    """What the run's own methods give for these examples."""
    x = run.spec.spelt(raw)
    if output == "scores":  # which no method gives
        with torch.no_grad():
            return copy.deepcopy(run.model).cpu()(run.spec.prepare(run.spec.store(x))).numpy()
    return {"code": run.encode, "probabilities": run.predict_proba, "values": run.predict}[output](
        x
    )
