"""Numbers as people write them: with decimal commas, marks between thousands, or a currency."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "NULL", "null", "?"]
# Among numbers, those count in any letter case, and so do some that elsewhere are labels.
NO_NUMBER = {mark.lower() for mark in MISSING} | {"none", "-", "--", "—", "–", "."}
NO_NUMBER |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
NOTATIONS = {  # how a number looks, the mark before its decimals, and that between its thousands
    "point": (r"([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d+)(\.\d*)?|\.\d+", ".", ","),
    "comma": (r"([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d*)?|,\d+", ",", "."),
}


def looks_like_number(cells: pd.Series) -> np.ndarray:
    """With or without a unit, which is then refused by its place."""
    pattern = r"[-+<>]?[\d.,]+([eE][-+]?\d+)?( ?[^\d\s]{1,4})?"
    return _bare(cells).str.fullmatch(pattern).to_numpy(bool)


def is_no_number(cells: pd.Series, marks: Sequence[str] = ()) -> np.ndarray:
    return cells.str.lower().isin(NO_NUMBER | {mark.lower() for mark in marks}).to_numpy(bool)


def read_as(cells: pd.Series, notation: str) -> np.ndarray:
    """Float64, with NaN for each cell that is no number in this notation."""
    digits, decimal, thousands = NOTATIONS[notation]
    text = _bare(cells)
    fits = text.str.fullmatch(rf"[-+]?({digits})([eE][-+]?\d+)?".replace(r"\d", "[0-9]"))
    plain = text.where(fits, "nan").str.replace(thousands, "").str.replace(decimal, ".")
    return plain.to_numpy(object).astype(float)


def _bare(cells: pd.Series) -> pd.Series:
    """Without spaces, currency or per cent signs. (5) is -5."""
    dressed = cells.str.contains(r"[^\d.,eE+-]")
    text = cells[dressed].str.replace("−", "-").str.replace("[\u00a0\u202f'’]", " ", regex=True)
    text = text.str.replace(" *[$£¥฿₠-₿￥%] *", "", regex=True)
    for _ in range(2):  # each pass closes every other gap between thousands
        text = text.str.replace(r"(\d) (\d{3})", r"\1\2", regex=True)
    return cells.mask(dressed, text.str.replace(r"^\((.*)\)$", r"-\1", regex=True))
