"""What each column of a table is for, judged by the user's settings and its first rows."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dlzoo.data.readers.dates import looks_like_dates
from dlzoo.data.readers.numbers import MISSING
from dlzoo.data.readers.table import Table
from dlzoo.data.readers.table_files import Reading, read_blocks, read_table
from dlzoo.data.specs.columns import category_text
from dlzoo.errors import DlzooError

ROWS_JUDGED, CELLS_JUDGED = 5000, 300_000
FEW = 10  # distinct values, which may be categories even if most are numbers
ID_NAME = re.compile(r"(?i:(.*[\W_])?id|index|idx|row_?(names)?|no\.?|#|unnamed: 0)|.*[a-z]I[dD]")


@dataclass(frozen=True)
class Roles:
    """The columns of one file.

    Attributes:
        inputs: in the file's order; those that are not `numbers` are categories.
        unused: the columns that no network sees, and why.
    """

    inputs: list[str]
    numbers: list[str]
    carried: list[str]
    unused: dict[str, str]
    target: str | None
    numeric_target: bool
    na_is_a_label: bool
    decimal: str | None

    def targets(self, block: Table) -> tuple[np.ndarray, np.ndarray]:
        """A block's targets, and which of them are there."""
        assert self.target is not None
        if self.numeric_target:
            values = block.numbers([self.target], self.decimal)[:, 0]
            return values, ~np.isnan(values)
        labels = block.text(self.target).to_numpy(str)
        missing = category_text(block, self.target).to_numpy(str) == ""
        return labels, ~missing | (self.na_is_a_label & (labels == "NA"))


def assign_roles(
    path: Path,
    how: Reading,
    target: str | None,
    task: str,
    decimal: str | None,
    ignore: list[str],
    keep: list[str],
    categorical: list[str],
) -> Roles:
    width = len(read_table(path, how, rows=1).names)
    head = read_table(path, how, rows=max(min(ROWS_JUDGED, CELLS_JUDGED // width), 50))
    target = target and head.column_named(target)
    ignored, kept, forced = (
        [head.column_named(n) for n in names] for names in (ignore, keep, categorical)
    )
    inputs, numbers, unused = [], [], dict.fromkeys(ignored, "ignored")
    unused |= dict.fromkeys(kept, "carried through")
    for name in head.names:
        if name == target or name in unused:
            continue
        kind = "categories" if name in forced else _kind(_with_values(path, how, head, name), name)
        if kind in ("numbers", "categories"):
            inputs.append(name)
            numbers += [name] * (kind == "numbers")
        else:
            unused[name] = kind
    if not inputs:
        reasons = "; ".join(f"{name}: {why}" for name, why in unused.items())
        raise DlzooError(f"{path} has no column to learn from. {reasons}".strip())
    carried = [name for name, why in unused.items() if "carried" in why]
    numeric_target = na_is_a_label = False
    if target is not None:
        filled = _with_values(path, how, head, target)
        labels = _filled(filled, target)
        numeric_target = _holds_numbers(labels, task, filled.is_numeric(target))
        na_is_a_label = bool(labels.str.fullmatch("[A-Z]{2}").all())  # North America, or Namibia
    decimal = decimal or head.notation(numbers + [str(target)] * numeric_target)
    return Roles(inputs, numbers, carried, unused, target, numeric_target, na_is_a_label, decimal)


def _holds_numbers(labels: pd.Series, task: str, mostly_numbers: bool) -> bool:
    """Labels such as 01, +1, 10% or 3+ stay as they are spelt."""
    if task == "regression" or labels.str.fullmatch(r"-?(0|[1-9]\d*)").all():
        return True
    if task == "classification":
        return False
    plain = labels.str.fullmatch(r"-?(0|[1-9]\d*)([.,]\d+)?").all()
    return bool(plain or (mostly_numbers and labels.nunique() > FEW))


def _filled(head: Table, name: str) -> pd.Series:
    return (text := category_text(head, name))[text != ""]


def _with_values(path: Path, how: Reading, head: Table, name: str) -> Table:
    """The first rows, unless the column is empty there."""
    if category_text(head, name).ne("").any():
        return head
    return next((b for b in read_blocks(path, how) if category_text(b, name).ne("").any()), head)


def _kind(head: Table, name: str) -> str:
    if (text := _filled(head, name)).empty:
        return "empty, so not used"
    distinct = text.nunique()
    if head.is_numeric(name) and not text.str.fullmatch(r"\d+\.\d+\.\d+").all():
        worded = text.str.contains(r"[^\W\deE]|\d\+$") & ~text.str.lower().isin(MISSING)
        if distinct <= FEW and worded.sum() > 1:  # such as 1, 2, 3+
            return "categories"
        return (
            "numbers the rows, so only carried through" if _is_id(head, name, text) else "numbers"
        )
    if looks_like_dates(text):
        return "dates, so only carried through"
    if distinct > max(20, len(text) / 2):
        return "text that seldom repeats, so only carried through"
    return "categories"


def _is_id(head: Table, name: str, text: pd.Series) -> bool:
    if not text.str.fullmatch(r"\d+").all() or text.nunique() < 0.9 * len(text):
        return False
    unnamed = [column == f"column_{n}" for n, column in enumerate(head.names, start=1)]
    counts_rows = len(text) > 9 and (np.diff(text.to_numpy(float)) == 1).all()
    is_index = name == head.names[0] and (counts_rows or (unnamed[0] and not all(unnamed)))
    return bool(is_index or ID_NAME.fullmatch(name))
