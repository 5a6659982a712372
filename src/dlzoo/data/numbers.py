"""Numbers as people write them: with decimal commas, marks between thousands, or a currency."""

from contextlib import suppress

import numpy as np
import pandas as pd

MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "--", "—", "–", "."]
NOTATIONS = {  # how a number looks, the mark before its decimals, and that between its thousands
    "point": (r"[-+]?([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?([eE][-+]?\d+)?", ".", ","),
    "comma": (r"[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?", ",", "."),
}


class UnreadableNumber(Exception):
    """The message goes on from the cell's text."""

    def __init__(self, position: int, complaint: str) -> None:
        super().__init__(complaint)
        self.position = position


def looks_like_number(cells: pd.Series) -> pd.Series:
    return _bare(cells).str.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", na=False)


def read_numbers(cells: np.ndarray, decimal: str | None, among_semicolons: bool) -> np.ndarray:
    """Float64, with NaN for the missing. Unless `decimal` names the notation, the cells tell it.

    A point is taken for the decimal mark without doubt, except among semicolons.
    """
    if decimal != "comma" and not among_semicolons:
        with suppress(ValueError):  # most files need nothing more
            if np.isfinite(plain := cells.astype(float)).all():
                return plain
    codes, distinct = pd.factorize(cells)
    text = _bare(pd.Series(distinct, dtype=str))
    readings = [_read_as(text, *NOTATIONS[name]) for name in ([decimal] if decimal else NOTATIONS)]
    values, *others = sorted(readings, key=lambda reading: -reading.count())

    def refuse_any(doubtful: pd.Series, complaint: str) -> None:
        if doubtful.any():
            raise UnreadableNumber(int(doubtful.to_numpy()[codes].argmax()), complaint)

    refuse_any(text.notna() & values.isna(), "is not a number like the others. Correct it.")
    for other in others:
        if other.count() == values.count():
            refuse_any(
                (other != values)
                & text.str.contains("[.,]" if among_semicolons else ",", na=False),
                "has a mark for either decimals or thousands. Save the numbers without marks "
                "between thousands, or train with dataset.decimal=point or dataset.decimal=comma.",
            )
    return values.to_numpy()[codes]


def _read_as(text: pd.Series, pattern: str, decimal: str, thousands: str) -> pd.Series:
    plain = text.str.replace(thousands, "").str.replace(decimal, ".")
    values = pd.to_numeric(plain.where(text.str.fullmatch(pattern, na=False)), "coerce")
    return values.astype(float).where(np.isfinite)


def _bare(cells: pd.Series) -> pd.Series:
    """Without spaces, currency or per cent signs, and NaN for the missing. (5) is -5."""
    text = cells.where(~cells.str.lower().isin(MISSING)).str.replace("−", "-")
    text = text.str.replace("[\\s\u00a0\u202f'’$€£¥%]", "", regex=True)
    return text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
