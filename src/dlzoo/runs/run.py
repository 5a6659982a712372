"""A finished run, ready to use."""

import copy
import json
import logging
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from omegaconf import DictConfig, OmegaConf
from torch import Tensor

from dlzoo.config.schema import Config
from dlzoo.config.targets import refuse_foreign_code
from dlzoo.data.builtin.binary import drawn
from dlzoo.data.specs.spec import as_numbers
from dlzoo.data.splits import Data
from dlzoo.data.user.labelled import labelled, no_targets
from dlzoo.errors import DlzooError
from dlzoo.evaluation.inference import over_rows
from dlzoo.evaluation.likelihood import Annealing
from dlzoo.runs import migrations
from dlzoo.runs.building import build_model
from dlzoo.runs.folder import RunFolder, reading, write_json
from dlzoo.runs.loading import build_data
from dlzoo.runs.percentiles import read_usual_scores
from dlzoo.runs.tracked import read_tracked
from dlzoo.runs.weights import read_weights
from dlzoo.runtime.device import choose_device, in_float32
from dlzoo.tasks import Task, task_for
from dlzoo.tasks.generative import PretrainedStack
from dlzoo.tasks.task import Figures

log = logging.getLogger(__name__)


class Run:
    """The methods take raw examples, one to a row, and return NumPy arrays."""

    def __init__(
        self, folder: RunFolder, config: Config, task: Task, metrics: dict[str, float]
    ) -> None:
        self._folder, self._config = folder, config
        self.task: Any = task
        self.path, self.spec, self.model = folder.path, task.spec, task.model.eval()
        self.metrics = metrics

    @classmethod
    @in_float32()
    def load(cls, path: str | Path, device: str, trust: bool) -> "Run":
        folder = RunFolder.existing(path)
        folder.require_finished()
        config, spec = folder.read_config(), folder.read_spec()
        if not trust:
            refuse_foreign_code(config)
        model, weights = build_model(config, spec), read_weights(folder.weights)
        with reading(folder.weights):
            model.load_state_dict(migrations.weights_for(model, weights))
        task = task_for(model.to(choose_device(device)), spec)
        read_tracked(folder.path, task)
        return cls(folder, config, task, folder.read_metrics())

    def __repr__(self) -> str:
        return f"Run({self._config.model.name} on {self._config.dataset.name}, {self.path})"

    @cached_property
    def config(self) -> DictConfig:
        # The stored values are final: "${" in one of them is text, not an interpolation.
        values = json.loads(json.dumps(self._config.as_dict()).replace("${", r"\\${"))
        return OmegaConf.create(dict(values), flags={"readonly": True})

    @cached_property
    def history(self) -> list[dict[str, Any]]:
        """One row for each epoch of each stage."""
        return self._folder.read_history()

    @cached_property
    def abilities(self) -> list[str]:
        """The methods that this run's model has."""
        own = self.task.abilities
        return [*own, "sample"] if self._folder.pretrained.exists() else own

    def predict(self, x: Any) -> np.ndarray:
        """Labels as the data spells them, or values; for a sequence, what comes after it."""
        self.require("predict")

        def answers(stored: Tensor) -> np.ndarray:
            outputs = self._over_rows(lambda rows: self.model(self.spec.prepare(rows)), stored)
            return self.spec.answers(torch.from_numpy(outputs), stored)

        return _in_order(answers, self.spec.pieces(x))

    def predict_frame(self, x: Any) -> Any:
        """What `dlzoo predict` writes for a series, as a DataFrame: with dates and intervals."""
        import pandas as pd

        if not hasattr(self.spec, "block"):
            raise DlzooError("predict_frame is for runs on a series. Use predict.")
        carried, examples = self.spec.block(x)
        return pd.DataFrame(carried | self.task.columns(self, examples))

    def predict_proba(self, x: Any) -> np.ndarray:
        """(examples, classes) probabilities, in the order of `spec.classes`."""
        return self._apply("predict_proba", lambda x: self.spec.probabilities(self.model(x)), x)

    def encode(self, x: ArrayLike) -> np.ndarray:
        """(examples, units) states of the code layer, or of the last hidden layer."""
        return self._apply("encode", lambda x: self.task.encode(x), x)

    def reconstruct(self, x: ArrayLike) -> np.ndarray:
        """The examples after encoding and decoding, in the shape that they came in."""
        outputs = self._apply("reconstruct", lambda x: self.task.reconstruct(x), x)
        restored = self.spec.as_returned(torch.from_numpy(outputs))
        if hasattr(x, "columns") or np.size(x) != restored.size:  # a table, or files
            return restored
        return self.spec.in_shape_of(x, restored)

    def fill(self, x: Any) -> Any:
        """The examples, with a guess in each gap and all else as it was.

        A gap is a NaN, a table's missing cell, or an alignment's unknown letter. A DataFrame, or
        the file of a table, gives a DataFrame.
        """
        self.require("fill")
        return self.spec.filled(x, self.fill_prepared)

    def fill_prepared(self, x: Tensor) -> Tensor:
        return torch.from_numpy(self._over_rows(self.task.fill, x))

    def anomaly(self, x: Any) -> np.ndarray:
        """Higher for examples unlike the training data: squared error, or an RBM's free energy."""
        self.require("anomaly")
        return self._over_rows(self.task.anomaly_of_stored, self.spec.for_anomalies().store(x))

    @cached_property
    def usual_scores(self) -> np.ndarray | None:
        """The anomaly scores of the validation examples in rising order, if the run kept them."""
        return read_usual_scores(self.path)

    def percentile(self, scores: ArrayLike) -> np.ndarray:
        """For each anomaly score, the per cent of validation examples that score no higher."""
        self.require("anomaly")
        if (usual := self.usual_scores) is None:
            raise DlzooError(
                "This run has kept no scores of validation examples. Train it again, with "
                "dataset.val_size above 0."
            )
        return 100 * usual.searchsorted(as_numbers(scores), "right") / len(usual)

    def decode(self, z: ArrayLike) -> np.ndarray:
        """The examples that codes stand for. Grey images have no channel axis."""
        self.require("decode")
        codes, size = np.atleast_2d(as_numbers(z)), self.model.code_size
        if codes.shape[1:] != (size,):
            raise DlzooError(f"Codes should have shape (examples, {size}), not {codes.shape}.")
        x = self._over_rows(self.task.decode, torch.from_numpy(codes.astype(np.float32)))
        return self.spec.as_returned(torch.from_numpy(x))

    @in_float32()
    def sample(self, n: int | None = None, *, seed: int = 0, **how: Any) -> Any:
        """New examples from an RBM or a belief net, or a sequence from a recurrent network.

        Args:
            n: 64 examples, or 500 tokens or frames.
            how: steps, frames, label and given; or prompt, temperature and top_k.
        """
        self.require("sample")
        return self._sampler.sample(seed, n=n, **how)

    @in_float32()
    def evaluate(
        self,
        data_dir: str | None = None,
        path: str | None = None,
        *,
        test_path: str | None = None,
        data: Any = None,
        input: Any = None,
        chains: int = Annealing.chains,
        steps: int = Annealing.steps,
        seed: int = 0,
        **how: str,
    ) -> dict[str, Any]:
        """Score the stored model on its data set again, and write evaluation.json.

        Args:
            data_dir, path, test_path: where the data folder, or the user's own files, are now.
            data: the data itself, for a run that was given it in Python.
            input: other examples to score instead, with their targets: a file, a folder of images,
                a DataFrame or (x, y). Nothing is written then.
            how: the encoding, sheet or decimal mark of that file, if it is not the run's own.
            chains, steps, seed: of annealing, for the likelihood of an RBM or a belief net.
        """
        annealing = Annealing(chains, steps, seed)
        places = {"data_dir": data_dir, "dataset.path": path, "dataset.test_path": test_path}
        if input is not None:
            if path or test_path or data is not None:
                raise DlzooError("Give either an input to score or the run's own data, not both.")
            return self._scores_of(input, annealing, how)
        if how:
            raise DlzooError(f"evaluate takes {', '.join(how)} only together with an input.")
        config = self._config.moved(places)
        splits = build_data(config, self.spec, data).to(self._device)
        metrics = self.task.final_metrics(splits) | self.task.likelihoods(splits, annealing)
        of_samples, figures = self.task.judge(splits, annealing)
        metrics |= of_samples
        try:
            write_json(self._folder.evaluation, metrics)
            self._draw(figures)
        except OSError as error:  # the run may be somebody else's, or on a read-only disk
            log.warning(f"The results are not saved in {self.path}: {error.strerror}")
        return metrics

    def _draw(self, figures: Figures) -> None:
        from dlzoo.reporting.pictures import drawing_any_text, write_figure

        with drawing_any_text():
            for name, figure in figures:
                if (
                    self._folder.figures.is_symlink()
                ):  # in somebody else's run, it may lead anywhere
                    raise OSError(0, "its folder of figures is a link")
                self._folder.figures.mkdir(exist_ok=True)
                write_figure(figure, self._folder.figures / name, self._config.figure_format)

    def _scores_of(self, source: Any, annealing: Annealing, how: dict[str, str]) -> dict[str, Any]:
        unsupervised = "anomaly" in self.abilities
        spec = self.spec.for_anomalies() if unsupervised else self.spec
        target = self._config.dataset.arguments.get("target")
        test = labelled(source, spec, target, **how)
        if test.y is None and not unsupervised:
            raise no_targets("the input", spec, target)
        test = drawn(test, spec, "test") if spec.binarisation == "sampled" else test
        test = test.to(self._device)
        alone = Data(spec, test, test[:0], test)  # annealing needs examples only as a start
        scores = self.task.final_scores(test, "test") | self.task.likelihoods(alone, annealing)
        return scores if spec.stepwise else scores | {"examples": len(test)}

    @cached_property
    def _sampler(self) -> Any:
        """A DBN draws from its weights as they were before fine-tuning."""
        if "sample" in self.task.abilities:
            return self.task
        pretrained = copy.deepcopy(self.model)
        with reading(self._folder.pretrained):
            pretrained.load_state_dict(read_weights(self._folder.pretrained))
        return PretrainedStack(pretrained.as_generative(), self.spec)

    @property
    def _device(self) -> torch.device:
        return next(self.model.parameters()).device

    def require(self, ability: str) -> None:
        if ability not in self.abilities:
            raise DlzooError(
                f"A run of model={self._config.model.name} on dataset={self._config.dataset.name} "
                f"can't {ability}. It can: {', '.join(self.abilities)}."
            )

    def _apply(
        self, ability: str, function: Callable[[Tensor], Tensor], x: ArrayLike
    ) -> np.ndarray:
        self.require(ability)
        answers = partial(self._over_rows, lambda rows: function(self.spec.prepare(rows)))
        return _in_order(answers, self.spec.pieces(x))

    def _over_rows(self, function: Callable[[Tensor], Tensor], x: Tensor) -> np.ndarray:
        if self.model.training:
            self.model.eval()
        device = self._device
        with in_float32():
            return over_rows(lambda rows: function(rows.to(device)).cpu(), x).numpy()


def _in_order(
    function: Callable[[Tensor], np.ndarray], pieces: Iterable[tuple[np.ndarray, Tensor]]
) -> np.ndarray:
    """The answers to all pieces, in the order that the caller gave their rows."""
    places, answers = zip(*((rows, function(stored)) for rows, stored in pieces), strict=True)
    if len(answers) == 1:
        return answers[0]
    return np.concatenate(answers)[np.concatenate(places).argsort()]
