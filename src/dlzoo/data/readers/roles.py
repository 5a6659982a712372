"""What each column of a table is for, judged by the user's settings and its first rows."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dlzoo.data.columns import category_text
from dlzoo.data.readers.dates import looks_like_dates
from dlzoo.data.readers.table import Table
from dlzoo.data.readers.table_files import read_blocks, read_table
from dlzoo.errors import DlzooError

ROWS_JUDGED, CELLS_JUDGED = 5000, 300_000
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

    def targets(
        self, block: Table, task: str, decimal: str | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A block's targets, and which of them are there."""
        assert self.target is not None
        if self.numeric_target or task == "regression":
            values = block.numbers([self.target], decimal)[:, 0]
            return values, ~np.isnan(values)
        labels = category_text(block, self.target).to_numpy(str)
        return labels, labels != ""


def assign_roles(
    path: Path, target: str | None, ignore: list[str], keep: list[str], categorical: list[str]
) -> Roles:
    width = len(read_table(path, rows=1).names)
    head = read_table(path, rows=max(min(ROWS_JUDGED, CELLS_JUDGED // width), 50))
    target = target and head.column_named(target)
    ignored, kept, forced = (
        [head.column_named(n) for n in names] for names in (ignore, keep, categorical)
    )
    inputs, numbers, unused = [], [], dict.fromkeys(ignored, "ignored")
    unused |= dict.fromkeys(kept, "carried through")
    for name in head.names:
        if name == target or name in unused:
            continue
        kind = "categories" if name in forced else _kind(_with_values(path, head, name), name)
        if kind in ("numbers", "categories"):
            inputs.append(name)
            numbers += [name] * (kind == "numbers")
        else:
            unused[name] = kind
    if not inputs:
        reasons = "; ".join(f"{name}: {why}" for name, why in unused.items())
        raise DlzooError(f"{path} has no column to learn from. {reasons}".strip())
    carried = [name for name, why in unused.items() if "carried" in why]
    # 01 and +1 are labels to keep as they are spelt.
    spelt = target is not None and head.text(target).str.fullmatch(r"(\+|0\d)\d*").any()
    numeric_target = (
        target is not None and not spelt and _with_values(path, head, target).is_numeric(target)
    )
    return Roles(inputs, numbers, carried, unused, target, numeric_target)


def _with_values(path: Path, head: Table, name: str) -> Table:
    """The first rows, unless the column is empty there."""
    if category_text(head, name).ne("").any():
        return head
    return next((b for b in read_blocks(path) if category_text(b, name).ne("").any()), head)


def _kind(head: Table, name: str) -> str:
    text = category_text(head, name)
    text = text[text != ""]
    if text.empty:
        return "empty, so not used"
    distinct = text.nunique()
    if head.is_numeric(name) and not text.str.fullmatch(r"\d+\.\d+\.\d+").all():
        whole = text.str.fullmatch(r"\d+").all() and distinct == len(text)
        counts_rows = whole and len(text) > 9 and (np.diff(text.to_numpy(float)) == 1).all()
        is_id = whole and (ID_NAME.fullmatch(name) or (name == head.names[0] and counts_rows))
        return "numbers the rows, so only carried through" if is_id else "numbers"
    if looks_like_dates(text):
        return "dates, so only carried through"
    if distinct > max(20, len(text) / 2):
        return "text that seldom repeats, so only carried through"
    return "categories"
