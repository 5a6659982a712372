"""The settings in which a report's rows differ."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from dlzoo.config.overrides import PATH_KEYS, as_typed
from dlzoo.figures.labels import without_shared_folders
from dlzoo.sweeps.results import CONTENT, Configuration

NAMES = ("model", "dataset", "trainer", "experiment")


def chosen_keys(configurations: list[Configuration]) -> list[str]:
    """Those that differ, less the many that follow from the model, data set or trainer."""
    names: list[str] = []
    for name in NAMES:
        if _varies(configurations, name, names if name == "trainer" else []):
            names.append(name)
    others = [key for key in _all_keys(configurations) if key not in (*NAMES, CONTENT)]
    keys = names + [key for key in others if _varies(configurations, key, NAMES)]
    return [*keys, CONTENT] if _varies(configurations, CONTENT, keys) else keys


def following_keys(configurations: list[Configuration], chosen: list[str]) -> list[str]:
    """All the others that differ."""
    others = (key for key in _all_keys(configurations) if key not in (*chosen, CONTENT))
    named = [f"{name}._target_" for name in ("trainer", *chosen)]  # which a name tells already
    return [key for key in others if key not in named and _varies(configurations, key, [])]


def cells(configurations: list[Configuration], key: str, short_paths: bool = True) -> list[str]:
    """Each one's value of this setting; empty where it has no such setting."""
    values = [as_typed(c.settings[key]) if key in c.settings else "" for c in configurations]
    return without_shared_folders(values) if short_paths and key in PATH_KEYS else values


def side_by_side(
    configurations: list[Configuration], chosen: list[str]
) -> tuple[list[list[str]], list[str]]:
    """The following settings: a table with its heading first, and a sentence for each column.

    There is a column for each combination of `NAMES`. What only one has goes in its sentence.
    """
    kinds = list({tuple(map(c.settings.get, NAMES)): c for c in configurations}.values())
    titles = [" ".join(f"{k}={c.settings[k]}" for k in chosen if k in NAMES) for c in kinds]
    rows: dict[str, list[str]] = {}
    for key in following_keys(configurations, chosen):
        # Fine-tuning is set beside the one stage of another trainer, which it corresponds to.
        name = key.replace("trainer.finetune.", "trainer.")
        row = rows.setdefault(name, [""] * len(kinds))
        row[:] = [old or new for old, new in zip(row, cells(kinds, key), strict=True)]
    table, alone = [], defaultdict(list)
    known = _all_keys(configurations)
    for name, row in rows.items():
        owners = [(title, cell) for title, cell in zip(titles, row, strict=True) if cell]
        finetuning = name.replace("trainer.", "trainer.finetune.", 1)
        if finetuning != name and finetuning in known:
            name = finetuning.replace(".finetune", "[.finetune]") if name in known else finetuning
        if len(owners) == 1:
            alone[owners[0][0]].append(f"{name}={owners[0][1]}")
        elif len(set(row)) > 1:
            table.append([name, *row])
    sentences = [f"Only with {title}: {' '.join(words)}" for title, words in alone.items()]
    return [["also differs", *titles], *table] if table else [], sentences


def _all_keys(configurations: list[Configuration]) -> dict[str, Any]:
    return dict.fromkeys(key for c in configurations for key in c.settings)


def _varies(configurations: list[Configuration], key: str, among_alike_in: Iterable[str]) -> bool:
    values = defaultdict(set)
    for settings in (c.settings for c in configurations):
        group = tuple(as_typed(settings.get(other)) for other in among_alike_in)
        values[group].add(as_typed(settings.get(key)))
    return any(len(found) > 1 for found in values.values())
