"""KEY=VALUE words as people type them, on their way to Hydra's grammar."""

import csv
import itertools
import math
import os
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, get_args

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dlzoo.config.paths import absolute
from dlzoo.config.stages import Decay
from dlzoo.errors import DlzooError, unknown

# Paths bypass the grammar, which refuses accents, Chinese, `~`, `=`, brackets and more.
PATH_KEYS = (
    "output_dir",
    "data_dir",
    "init_from",
    "resume",
    "run",
    "input",
    "output",
    "dataset.path",
    "dataset.test_path",
    "dataset.unlabelled",
)
# So do columns' names, and lists of them.
NAME_KEYS = (
    "dataset.target",
    "dataset.date",
    "dataset.date_format",
    "dataset.sheet",
    "dataset.group",
)
NAMES_KEYS = (
    "dataset.inputs",
    "dataset.ignore",
    "dataset.keep",
    "dataset.categorical",
    "dataset.missing",
)
HYDRAS_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir")  # other names for output_dir
VERBATIM_KEYS = PATH_KEYS + HYDRAS_FOLDERS + NAME_KEYS + NAMES_KEYS
# Each may name any code by `_target_`, with any arguments beneath it.
OPEN_ENDED = (
    "optimizer",
    "schedule",
    "rule",
    "sampler",
    "callbacks",
    "visible_units",
    "hidden_units",
)
MOST_JOBS = 10_000


def split(word: str) -> tuple[str, str]:
    key, equals, value = word.partition("=")
    if not equals and not word.startswith("~"):
        raise DlzooError(f"'{word}' is not a setting. Write KEY=VALUE, such as model=dbn.")
    return key.lstrip("+"), value


def _lists_names(key: str, value: str) -> bool:
    return key in NAMES_KEYS or (key == "dataset.target" and value[:1] + value[-1:] == "[]")


def verbatim_value(key: str, value: str) -> str | list[str] | None:
    if _lists_names(key, value):
        [names] = csv.reader([value.removeprefix("[").removesuffix("]")], skipinitialspace=True)
        return [_unquoted(name.strip()) for name in names]
    if not value:
        raise DlzooError(f"{key}= is empty. Give a {'path' if key in PATH_KEYS else 'name'}.")
    return None if value == "null" else _unquoted(value)


def resolved_path(text: str) -> str:
    """A path that has no config beside it. `${oc.env:NAME}` and `${now:...}` still work."""
    if "${" in text:
        setup_globals()
        try:
            text = str(OmegaConf.create({"path": text}).path)
        except OmegaConfBaseException as error:
            raise unresolved(error) from None
    return str(absolute(text))


def unresolved(error: OmegaConfBaseException) -> DlzooError:
    reason = str(error).partition("\n")[0]
    return DlzooError(
        f"Can't fill in the ${{...}} in {error.full_key}: {reason}. "
        r"Name a setting that exists, or write \${ for those two characters themselves."
    )


def quoted(value: str | list[str] | None) -> str:
    """In Hydra's grammar, which takes any text within quotes."""
    if isinstance(value, list):
        return f"[{','.join(map(quoted, value))}]"
    return "null" if value is None else QuotedString(value, Quote.single).with_quotes()


def _unquoted(value: str) -> str:
    """People quote for Hydra by habit."""
    return value[1:-1] if len(value) > 2 and value[0] == value[-1] and value[0] in "'\"" else value


def as_typed(value: object) -> str:
    """A setting's value as the command line spells it."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(as_typed, value))}]"
    return (
        "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    )


def as_words(settings: dict[str, Any], prefix: str = "") -> list[str]:
    """Python's keywords as the command line's words. A dict holds the settings of a section."""
    words = []
    for key, value in settings.items():
        if isinstance(value, dict):
            words += as_words(value, f"{prefix}{key}.")
        else:
            words.append(f"{prefix}{key}={as_typed(value)}")
    return words


def read_options(
    words: Sequence[str], required: Collection[str], optional: Collection[str]
) -> dict[str, str]:
    """The settings of a command that has no config files."""
    options = {}
    for key, text in map(split, words):
        if key not in (*required, *optional):
            raise unknown("setting", key, (*required, *optional))
        if key not in PATH_KEYS:
            options[key] = text
        elif (path := verbatim_value(key, text)) is not None:
            options[key] = resolved_path(str(path))
    if missing := [key for key in required if key not in options]:
        raise DlzooError(f"Add {' and '.join(f'{key}=PATH' for key in missing)}.")
    return options


def take_numbers(options: dict[str, str], kinds: dict[str, type]) -> dict[str, Any]:
    """Those of the options that are numbers, each as its kind."""
    numbers = {}
    for key in kinds.keys() & options.keys():
        try:
            numbers[key] = kinds[key](options[key])
        except ValueError:
            wanted = "a whole number" if kinds[key] is int else "a number"
            raise DlzooError(f"{key} should be {wanted}, not '{options[key]}'.") from None
    return numbers


@lru_cache(maxsize=2 * MOST_JOBS)  # a grid repeats its words, and the parser is slow
def parse(word: str) -> Override:
    try:
        return OverridesParser.create().parse_override(word)
    except HydraException:
        raise DlzooError(
            f"Can't read '{word}'. Write a list as [1,2], and put other text in quotes: KEY='text'."
        ) from None


def for_hydra(word: str) -> str:
    """Spell out the short forms of optimizers and schedules, whose arguments are open-ended."""
    key, value = split(word)
    if key in VERBATIM_KEYS:
        adding = "++" if word.startswith("+") else ""
        return f"{adding}{key}={quoted(verbatim_value(key, value))}"
    if parse(word).is_sweep_override():
        raise DlzooError(
            f"{word} gives several values. Write a list as [1,2], or add -m to run each in turn."
        )
    *parents, name = key.split(".")
    if key.startswith("~"):
        return word
    if name == "optimizer" or (name == "schedule" and not set(_items(value)) <= {*get_args(Decay)}):
        if value.startswith("{"):
            return word
        module = "torch.optim" if name == "optimizer" else "torch.optim.lr_scheduler"
        names = ",".join(item if "." in item else f"{module}.{item}" for item in _items(value))
        return f"++{key}._target_={f'[{names}]' if value.startswith('[') else names}"
    if name == "rule" and value.replace(".", "").replace("_", "").isalnum() and "." in value:
        return f"++{key}._target_={value}"
    takes_target = set(parents) & set(OPEN_ENDED) or (
        name in OPEN_ENDED and value[:1] in ("{", "[")
    )
    return f"++{key}={value}" if takes_target else word


def _items(value: str) -> list[str]:
    return [item.strip() for item in value.removeprefix("[").removesuffix("]").split(",")]


def is_sweep(word: str) -> bool:
    key, value = split(word)
    if key in NAME_KEYS:
        return "," in value and value == _unquoted(value) and not _lists_names(key, value)
    if key in (
        "dataset.path",
        "dataset.test_path",
        "init_from",
    ):  # a comma may also be part of one name
        exist = [os.path.exists(absolute(path)) for path in (value, *value.split(","))]  # noqa: PTH110
        return not exist[0] and all(exist[1:])
    return key not in VERBATIM_KEYS and parse(word).is_sweep_override()


def choices(word: str) -> list[str]:
    """One word for each of this one's values."""
    if not is_sweep(word):
        return [word]
    key, value = split(word)
    if key in VERBATIM_KEYS:
        return [f"{key}={name}" for name in value.split(",")]
    if not (override := parse(word)).is_discrete_sweep():
        raise DlzooError(f"{word} has no end of values. List them, or use dlzoo search.")
    if value.startswith("glob("):
        raise DlzooError(f"{word} is not supported. List the values, as in model=mlp,dbn.")
    values = list(itertools.islice(override.sweep_string_iterator(), MOST_JOBS + 1))
    if not 0 < len(values) <= MOST_JOBS:
        raise DlzooError(f"{word} should give from 1 to {MOST_JOBS:,} values.")
    return [f"{override.get_key_element()}={v}" for v in values]


def grid(words: Sequence[str]) -> list[list[str]]:
    """One list of overrides for each combination of a sweep's values."""
    axes = [choices(word) for word in words]
    if (jobs := math.prod(map(len, axes))) > MOST_JOBS:
        raise DlzooError(
            f"That is {jobs:,} jobs, and a grid takes {MOST_JOBS:,}. Use dlzoo search."
        )
    return [list(job) for job in itertools.product(*axes)]
