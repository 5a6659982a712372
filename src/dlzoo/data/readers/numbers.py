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


def read_numbers(cells: np.ndarray, decimal: str | None, separator: str) -> np.ndarray:
    """Float64, with NaN for the missing. Unless `decimal` names the notation, the cells tell it.

    A point is taken for the decimal mark without doubt, except where the file's `separator` is one
    that goes with decimal commas.
    """
    doubt_points = separator == ";" or (separator == "\t" and _has_hundreds(cells))
    if decimal != "comma" and not doubt_points:
        with suppress(ValueError):  # most files need nothing more
            if not np.isinf(
                plain := np.where(np.isin(cells, ["", "NA"]), "nan", cells).astype(float)
            ).any():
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
                (other != values) & text.str.contains("[.,]" if doubt_points else ",", na=False),
                "has a mark for either decimals or thousands. Save the numbers without marks "
                "between thousands, or train with dataset.decimal=point or dataset.decimal=comma.",
            )
    return values.to_numpy()[codes]


def _has_hundreds(cells: np.ndarray) -> bool:
    return bool(((np.char.str_len(cells) == 3) & np.char.isdigit(cells)).any())


def _read_as(text: pd.Series, pattern: str, decimal: str, thousands: str) -> pd.Series:
    plain = text.str.replace(thousands, "").str.replace(decimal, ".")
    values = pd.to_numeric(plain.where(text.str.fullmatch(pattern, na=False)), "coerce")
    return values.astype(float).where(np.isfinite)


def _bare(cells: pd.Series) -> pd.Series:
    """Without spaces, currency or per cent signs, and NaN for the missing. (5) is -5."""
    text = cells.where(~cells.str.lower().isin(MISSING)).str.replace("−", "-")
    text = text.str.replace("[\u00a0\u202f'’]", " ", regex=True)
    text = text.str.replace(" *[$€£¥%] *", "", regex=True)
    for _ in range(2):  # each pass closes every other gap between thousands
        text = text.str.replace(r"(\d) (\d{3})", r"\1\2", regex=True)
    return text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
