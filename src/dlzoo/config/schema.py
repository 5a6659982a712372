"""What every setting may be. The values and their reasons are in configs/."""

import codecs
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from dlzoo.config.sameness import essentials
from dlzoo.config.sections import DECLARATIONS, Fraction, Section, Target
from dlzoo.config.stages import Names, Trainer
from dlzoo.errors import DlzooError, unknown

S = TypeVar("S", bound=Section)
UNSET: Any = None  # a default that is never read: only the keys that were set are passed on
PLACES = ("output_dir", "data_dir", "device")  # where a run happens, as against what it is
FILES = ("dataset.path", "dataset.test_path")
MOVABLE = ("device", "data_dir", *FILES)  # what may change when it resumes
FigureFormat = Literal["png", "pdf", "svg"]
Season = Annotated[int, Field(ge=2, le=2000)]
Sizes = Annotated[
    list[PositiveInt], BeforeValidator(lambda sizes: [sizes] if isinstance(sizes, int) else sizes)
]


def encoding_named(name: str) -> str:
    try:
        "".encode(name)  # which also refuses the codecs that are not for text
    except LookupError:
        raise DlzooError(f"There is no encoding '{name}'. Try cp1252, gb18030 or utf-16") from None
    return codecs.lookup(name).name


class BuiltInArguments(Section):
    """Those of dlzoo's own models and data sets, checked here so that torch need not load first."""

    model_config = ConfigDict(extra="allow")
    hidden: Sizes | Literal["auto"] = UNSET
    channels: Sizes = UNSET
    kernels: Sizes = UNSET
    pools: Sizes = UNSET
    activation: str = UNSET
    pooling: str = UNSET
    hidden_units: str | dict[str, Any] | list[str | dict[str, Any]] = UNSET
    dropout: Fraction = UNSET
    input_dropout: Fraction = UNSET
    masking: Fraction = UNSET
    noise: NonNegativeFloat = UNSET
    init_std: PositiveFloat = UNSET
    rubbish: PositiveFloat = UNSET
    tied: bool = UNSET
    batch_norm: bool = UNSET
    unroll: bool | None = None
    mirrors: Annotated[list[str], Field(min_length=1)] = UNSET
    size: PositiveInt = UNSET
    test_size: PositiveInt | Annotated[float, Field(gt=0, lt=1)] = UNSET
    train_on: Literal["fixed", "sampled"] = UNSET
    categories: Annotated[int, Field(ge=2)] = UNSET
    task: Literal["auto", "classification", "regression"] = UNSET
    side: PositiveInt | Literal["auto"] = UNSET
    colour: bool | Literal["auto"] = UNSET
    encoding: Annotated[str, AfterValidator(encoding_named)] = UNSET
    header: NonNegativeInt | Literal["auto"] = UNSET
    length: PositiveInt = UNSET
    window: PositiveInt | Literal["auto"] = UNSET
    horizon: PositiveInt = UNSET
    season: Season | list[Season] | Literal["auto"] | None = None
    forecast: Literal["median", "mean"] = UNSET
    inputs: Names = UNSET
    known: Names = UNSET
    context: PositiveInt | None = None
    tokens: Literal["characters", "words"] = UNSET
    decimal: Literal["point", "comma"] | None = None
    embedding: PositiveInt | None = None
    kernel: PositiveInt = UNSET
    forget_bias: float = UNSET
    reset: Literal["before", "after"] = UNSET
    recurrent_dropout: Fraction = UNSET
    patches: PositiveInt = UNSET
    words: PositiveInt = UNSET
    copies: Literal["together", "apart"] = UNSET
    folds: Annotated[int, Field(ge=2)] | None = None
    fold: NonNegativeInt = UNSET
    labels: PositiveInt | None = None
    unlabelled: str | None = None
    use_unlabelled: bool = UNSET


class Choice(Target):
    """A model or a data set, under the name of its config file."""

    name: str

    @model_validator(mode="before")
    @classmethod
    def check_built_in(cls, values: Any) -> Any:
        if isinstance(values, dict) and str(values.get("_target_")).startswith("dlzoo."):
            return values | BuiltInArguments.model_validate(values).model_dump(exclude_unset=True)
        return values


class Model(Choice):
    trainers: list[str] = ["backprop"]
    needs: list[str] = ["targets"]
    has: list[str] = []
    not_for: list[str] = []


class Dataset(Choice):
    has: list[str] = ["images", "sequences", "targets", "classes"]  # known once it is read
    needs: list[str] = []
    binarize: Literal["none", "threshold", "sampled"] = "none"
    val_size: NonNegativeInt | Fraction = UNSET  # some data sets come with their validation split

    @property
    def is_built_in(self) -> bool:
        return self.dotted_name.startswith("dlzoo.")

    @model_validator(mode="after")
    def check_splitting(self) -> "Dataset":
        given = self.arguments
        if not self.is_built_in:
            return self
        folds, fold = given.get("folds"), given.get("fold", 0)
        if fold >= (folds or 1):
            raise ValueError(
                f"dataset.fold counts from 0, so {fold} needs dataset.folds={fold + 1} or more"
            )
        if folds and given.get("test_path"):
            raise ValueError(
                "dataset.folds and dataset.test_path both give the test split. Set one"
            )
        several = isinstance(given.get("target"), list)
        if several and self.dotted_name.rpartition(".")[2] not in ("table", "in_memory", "series"):
            raise ValueError(f"dataset={self.name} takes one name as its dataset.target")
        return self

    @model_validator(mode="after")
    def check_sizes(self) -> "Dataset":
        given = self.arguments
        if "size" in given and isinstance(given.get("test_size"), float):
            raise ValueError(f"dataset={self.name} is generated, so its test_size is a count")
        if given.get("window") == "auto" and "horizon" not in given:
            raise ValueError("dataset.window counts tokens; only a series takes auto")
        return self


class Augment(Section):
    shift: NonNegativeFloat
    rotate: NonNegativeFloat
    scale: Fraction
    squeeze: Fraction
    shear: NonNegativeFloat
    mirror: bool
    elastic: NonNegativeFloat
    elastic_sigma: PositiveFloat
    interpolation: Literal["bilinear", "nearest"]

    @property
    def active(self) -> bool:
        return any(self.model_dump(exclude={"elastic_sigma", "interpolation"}).values())


class Config(Section):
    model: Model
    dataset: Dataset
    trainer: Trainer
    callbacks: dict[str, Target] = {}
    augment: Augment
    seed: NonNegativeInt
    device: str
    precision: Literal["auto", "float32", "bfloat16"]
    output_dir: str | None
    data_dir: str | None
    init_from: str | None
    figure_format: FigureFormat = "png"
    experiment: str | None
    recipes: list[str]

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_unset=True)

    def flat(self) -> dict[str, Any]:
        """The settings that shape the result, under the keys that the command line takes."""
        others = (*PLACES, "figure_format")
        return {k: v for k, v in flattened(self.as_dict()).items() if k not in others}

    def identity(self) -> dict[str, Any]:
        """Those settings, less where a user's file is now: its digest tells what it holds."""
        return {key: value for key, value in essentials(self.flat()).items() if key not in FILES}

    def moved(self, places: Mapping[str, str | None]) -> "Config":
        """The same run, with its device, data_dir or files as they are now."""
        values = self.as_dict()
        values.update({key: value for key, value in places.items() if value})
        if path := values.pop("dataset.path", None):
            if "path" not in values["dataset"]:
                raise DlzooError(f"dataset={self.dataset.name} has no path. Use data_dir=FOLDER.")
            values["dataset"]["path"] = path
        if test_path := values.pop("dataset.test_path", None):
            if not values["dataset"].get("test_path"):
                raise DlzooError("This run has no test file to move. To score one, use input=FILE.")
            values["dataset"]["test_path"] = test_path
        return check(values)


def check(values: dict[str, Any]) -> Config:
    """The typed config, or an error about the first setting that is wrong."""
    return check_section(Config, values)


def check_section(kind: type[S], values: dict[str, Any], name: str | None = None) -> S:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = error.errors()
    if name:
        values = {name: values}
        for problem in problems:
            problem["loc"] = (name, *problem["loc"])
    key = _key(values, problems[0]["loc"])
    if problems[0]["type"] == "extra_forbidden":
        raise unknown("setting", key, set(dotted_keys(values)) - {key})
    if problems[0]["type"] == "value_error":
        raise DlzooError(f"{problems[0]['ctx']['error']}.")
    if problems[0]["type"] == "missing":
        raise DlzooError(f"{key}.{problems[0]['loc'][-1]} is missing: set it.".lstrip("."))
    # A setting that takes several types has one complaint for each.
    wishes = [p["msg"] for p in problems if _key(values, p["loc"]) == key]
    wish = ", or ".join(dict.fromkeys(w.removeprefix("Input should be ") for w in wishes))
    raise DlzooError(f"{key} should be {wish}, not {problems[0]['input']!r}.")


def flattened(values: dict[str, Any], section: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        key = f"{section}.{name}".lstrip(".")
        if isinstance(value, dict):
            flat |= flattened(value, key)
        elif name == "name" and section in ("model", "dataset", "trainer"):
            flat[section] = value
        elif name == "_target_" and section not in ("model", "dataset", "trainer"):
            flat[section] = re.sub(r"^torch\.optim\.(lr_scheduler\.)?", "", str(value))
        elif key != "recipes" and name not in (*DECLARATIONS, "mirrors", "grey_mirrors"):
            flat[key] = value
    return flat


def dotted_keys(values: dict[str, Any], prefix: str = "") -> list[str]:
    keys = []
    for name, value in values.items():
        keys.append(f"{prefix}{name}")
        if isinstance(value, dict):
            keys += dotted_keys(value, f"{prefix}{name}.")
    return keys


def _key(values: Any, location: tuple[int | str, ...]) -> str:
    """The dotted key at a pydantic location, which also lists the union members that it tried."""
    names = []
    for name in location:
        if isinstance(values, dict) and name in values:
            names.append(str(name))
            values = values[name]
    return ".".join(names)
