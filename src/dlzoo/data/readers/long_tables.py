"""A long table, in which the rows of a group are the steps of one sequence."""

import re
from contextlib import suppress

import numpy as np

from dlzoo.data.readers.dates import looks_like_dates
from dlzoo.data.readers.table import Table
from dlzoo.data.readers.timeline import TIME_NAME, Order, find_date
from dlzoo.errors import DlzooError

STEP_NAME = re.compile(r"(?i)t|time|time[ _]?(stamp|step)|step|frame|date|datetime")


def find_order(table: Table, taken: list[str], group: str) -> str | None:
    """The column that orders a sequence's rows. Any other that rises or falls is a feature."""
    others = [name for name in table.names if name not in taken]
    timelike = [
        n for n in others if TIME_NAME.fullmatch(n) or looks_like_dates(table[:20].text(n), 0.9)
    ]
    with suppress(DlzooError):  # which asks for a column of dates, where none is needed
        if found := find_date(table, [n for n in table.names if n not in timelike], group):
            return found
    return next(filter(STEP_NAME.fullmatch, others), None)


def target_rows(table: Table, orders: list[Order], targets: list[str]) -> np.ndarray:
    """For each sequence, its last row that has a target; or its last. Its others must agree."""
    rows = np.concatenate([order.rows for order in orders])
    sequence = np.repeat(np.arange(len(orders)), [len(order.rows) for order in orders])
    chosen = np.array([order.rows[-1] for order in orders])
    cells = [table.categories(name) for name in targets]
    given = np.array([np.array(labels, object)[codes[rows]] != "" for codes, labels in cells])
    chosen[sequence[given.any(axis=0)]] = rows[given.any(axis=0)]  # the last one stays
    for name, (codes, labels), has in zip(targets, cells, given, strict=True):
        alike = np.unique([label.casefold() for label in labels], return_inverse=True)[1][codes]
        differs = np.zeros((len(table), 1), bool)
        differs[rows, 0] = has & (alike[rows] != alike[chosen[sequence]])
        table.refuse_any(
            differs,
            [name],
            "differs from a later row of its group. A sequence has one target: keep it in one row, "
            "or the same in all. To forecast the next values, use dataset=series.",
        )
    return chosen
