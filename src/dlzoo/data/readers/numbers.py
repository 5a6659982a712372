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
    """With or without a unit, which `read_numbers` then refuses by its place."""
    return _bare(cells).str.fullmatch(r"[-+<>]?[\d.,]+([eE][-+]?\d+)?( ?[^\d\s]{1,4})?", na=False)


def notation_of(cells: np.ndarray) -> str | None:
    """The notation that alone fits the most cells, if one does."""
    text = _bare(pd.Series(pd.unique(cells), dtype=str))
    counts = {name: _read_as(text, *notation).count() for name, notation in NOTATIONS.items()}
    return max(counts, key=counts.__getitem__) if len(set(counts.values())) > 1 else None


def read_numbers(cells: np.ndarray, decimal: str | None, separator: str) -> np.ndarray:
    """Float64, with NaN for the missing. The cells tell their notation; in doubt, `decimal` does.

    A point is taken for the decimal mark without doubt, except beside commas, or where the file's
    `separator` is one that goes with decimal commas.
    """
    among_tabs = separator == "\t" and (decimal == "comma" or _has_hundreds(cells))
    doubt_points = separator == ";" or among_tabs
    if not doubt_points or decimal == "point":
        with suppress(ValueError):  # most files need nothing more
            plain = np.where(np.isin(cells, ["", "NA"]), "nan", cells).astype(float)
            if not np.isinf(plain).any():
                return plain
    codes, distinct = pd.factorize(cells)
    text = _bare(pd.Series(distinct, dtype=str))
    if not (doubt_points or text.str.contains(",", na=False).any()):
        decimal = "point"
    readings = [
        _read_as(text, *NOTATIONS[n]) for n in sorted(NOTATIONS, key=lambda n: n != decimal)
    ]
    values, other = sorted(readings, key=lambda reading: -reading.count())

    def refuse_any(doubtful: pd.Series, complaint: str) -> None:
        if doubtful.any():
            raise UnreadableNumber(int(doubtful.to_numpy()[codes].argmax()), complaint)

    refuse_any(
        text.notna() & values.isna(),
        "is not a plain number. Correct it; or if a table's column holds categories, name it in "
        "dataset.categorical=[COLUMN].",
    )
    if decimal is None and other.count() == values.count():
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
    text = text.str.replace(" *[$£¥฿₠-₿￥%] *", "", regex=True)
    for _ in range(2):  # each pass closes every other gap between thousands
        text = text.str.replace(r"(\d) (\d{3})", r"\1\2", regex=True)
    return text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
