"""What each column of a table holds and how its numbers are written, judged from all its rows."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from dlzoo.data.readers.dates import looks_like_dates
from dlzoo.data.readers.numbers import MISSING, is_no_number, looks_like_number, read_as
from dlzoo.data.readers.table import IN_DOUBT, Table
from dlzoo.data.readers.table_files import CELLS_AT_ONCE, read_table

FEW = 10  # distinct values, which may be categories even if most are numbers
LEAST_PROOF = 0.05  # of a notation, for each cell that it would settle: typos must not be enough
ID_NAME = re.compile(r"(?i:(.*[\W_])?id|index|idx|row_?(names)?|no\.?|#|unnamed: 0)|.*[a-z]I[dD]")
GROUP_NAME = re.compile(r"(?i:(.*[\W_])?id|patient|participant|subject)|.*[a-z]I[dD]")
log = logging.getLogger(__name__)


def few_at_a_time(table: Table, columns: Sequence[str]) -> Iterator[Sequence[str]]:
    step = max(1, CELLS_AT_ONCE // max(len(table), 1))
    return (columns[start : start + step] for start in range(0, len(columns), step))


def kinds_of(table: Table, columns: Sequence[str]) -> dict[str, str]:
    """For each column "numbers", "categories", or why it is no input."""
    kinds = {}
    for some in few_at_a_time(table, columns):
        at, texts = table.words(some)
        traits = _traits(texts, table.how.missing)
        values = table.values[:, list(map(table.column, some))]
        plain = ~traits["given"][at].any(axis=0) & ~np.isnan(values).all(axis=0)
        for n, name in enumerate(some):
            kinds[name] = "numbers" if plain[n] else _kind(values[:, n], at[:, n], traits)
            if kinds[name] == "numbers" and _is_id(table, name):
                kinds[name] = "numbers the rows, so only carried through"
            elif kinds[name] in ("numbers", "categories") and _is_repeating_id(table, name):
                kinds[name] = "an id that repeats, so only carried through"
                log.warning(
                    f"Column {name} looks like an id, and it repeats. If rows with the same id are "
                    f"alike, the test scores will be too good: set dataset.group={name}. To use it "
                    f"as an input, set dataset.categorical=[{name}]."
                )
    return kinds


def is_numeric(table: Table, name: str) -> bool:
    """Whether most of the column's different values are numbers."""
    cells = pd.Series(table.distinct(name)[1], dtype=str)
    cells = cells[~is_no_number(cells, table.how.missing)]
    return 2 * looks_like_number(cells).sum() > len(cells)


def holds_numbers(table: Table, target: str, task: str) -> bool:
    """Labels such as 01, +1, 10% or 3+ stay as they are spelt."""
    labels = pd.Series([label for label in table.categories(target)[1] if label], dtype=str)
    if task == "regression" or labels.str.fullmatch(r"-?(0|[1-9]\d*)").all():
        return True
    if task == "classification":
        return False
    plain = labels.str.fullmatch(r"-?(0|[1-9]\d*)([.,]\d+)?").all()
    return bool(plain or (len(labels) > FEW and is_numeric(table, target)))


def _traits(texts: pd.Series, marks: Sequence[str]) -> dict[str, np.ndarray]:
    def having(pattern: str) -> np.ndarray:
        return texts.str.contains(pattern).to_numpy(bool)

    absent = is_no_number(texts, marks)
    number = looks_like_number(texts) & ~having(r"^\d+\.\d+\.\d+$") & ~absent
    return {
        "text": texts.to_numpy(object),
        "given": ~texts.isin([*MISSING, *marks]).to_numpy(bool),
        "number": number,
        "word": ~number & ~absent,
        "code": having(r"^[A-Za-z].*\d") & ~absent,
        "worded": having(r"[^\W\deE]|\d\+$") & ~absent,
        "digits": having(r"\d\d"),
    }


def _kind(values: np.ndarray, codes: np.ndarray, traits: dict[str, np.ndarray]) -> str:
    values, codes = values[~np.isnan(values)], codes[traits["given"][codes]]
    if not len(codes):
        return "empty, so not used"
    texts, parsed = np.unique(codes), len(np.unique(values))
    numbers, distinct = parsed + traits["number"][texts].sum(), parsed + len(texts)
    # A stray word among numbers is a mistake, but codes such as PX 1000 are not.
    coded = traits["code"][texts].sum() > max(2, 0.02 * distinct)
    if numbers > traits["word"][texts].sum() and not coded:
        graded = distinct <= FEW and traits["worded"][codes].sum() > 1  # such as 1, 2, 3+
        return "categories" if graded else "numbers"
    if 2 * traits["digits"][texts].sum() > len(texts):
        spread = np.sort(traits["text"][texts])[:: -(-len(texts) // 20)]
        if looks_like_dates(pd.Series(np.roll(spread, len(spread) // 2), dtype=str)):
            return "dates, so only carried through"
    if distinct > max(20, (len(codes) + len(values)) / 2):
        return "text that seldom repeats, so only carried through"
    return "categories"


def _is_id(table: Table, name: str) -> bool:
    if name != table.names[0] and not ID_NAME.fullmatch(name):
        return False
    found, cells = table.categories(name)
    count = np.array(cells, object)[found].astype(bool).sum()
    cells = [cell for cell in cells if cell]
    if not all(map(str.isdecimal, cells)) or len(cells) < 0.9 * count:
        return False
    ids = [int(cell) for cell in cells]
    counts_rows = 9 < count == len(ids) == max(ids) - min(ids) + 1
    unnamed = [column == f"column_{n}" for n, column in enumerate(table.names, start=1)]
    return bool(ID_NAME.fullmatch(name) or counts_rows or (unnamed[0] and not all(unnamed)))


def _is_repeating_id(table: Table, name: str) -> bool:
    """Such as a patient's number in a table of visits. A few different ids are categories."""
    if not GROUP_NAME.fullmatch(name):
        return False
    ids = [cell for cell in table.categories(name)[1] if cell]
    return len(ids) > FEW and all(re.search(r"\d", cell) and "." not in cell for cell in ids)


def with_notation(table: Table, columns: Sequence[str]) -> Table:
    """The table, with the decimal mark and the per cent signs that these columns show."""
    proof, percent, hundreds, fractions = {"point": 0, "comma": 0}, set(), False, 0
    doubts: dict[str, list[tuple[Sequence[str], np.ndarray]]] = {".": [], ",": []}
    for some in few_at_a_time(table, columns):
        at, texts = table.words(some)
        signed = texts.str.contains("%").to_numpy(bool)[at].any(axis=0)
        percent |= {name for name, has_sign in zip(some, signed, strict=True) if has_sign}
        if table.how.decimal:
            continue
        point, comma = read_as(texts, "point"), read_as(texts, "comma")
        proof["point"] += (np.isnan(comma) & ~np.isnan(point))[at].sum()
        proof["comma"] += (np.isnan(point) & ~np.isnan(comma))[at].sum()
        if table.separator:
            parsed = table.values[:, list(map(table.column, some))]
            fractions += (parsed > np.floor(parsed)).sum()
        hundreds |= texts.str.fullmatch(r"\d{3}").any()
        for mark, found in doubts.items():
            unsure = (abs(point - comma) > 0) & texts.str.contains(mark, regex=False).to_numpy(bool)
            if unsure.any():
                found.append((some, unsure[at]))
    proof["point"] += fractions
    decimal = table.how.decimal or max(proof, key=proof.__getitem__)
    # A point marks decimals, except beside separators that go with decimal commas.
    points_too = decimal == "comma" or table.separator == ";"
    points_too |= table.separator == "\t" and hundreds
    doubtful = doubts[","] + (doubts["."] if points_too else [])
    lead = abs(proof["point"] - proof["comma"])
    if lead < LEAST_PROOF * sum(cells.sum() for _, cells in doubtful):
        table.refuse_any(doubtful[0][1], doubtful[0][0], IN_DOUBT)
    shown = table.how.decimal or any(proof.values()) or doubts["."]
    table = table.with_reading(decimal=decimal if shown else None, percent=percent)
    if decimal == "comma" and fractions:  # which pandas took for decimals
        return read_table(Path(table.source), table.how)
    return table


def with_spellings(table: Table, categories: Sequence[str]) -> Table:
    """The table, read again if cells of these columns were taken for numbers, as 01 for 1."""
    values = table.values[:, list(map(table.column, categories))]
    if table.separator is None or np.isnan(values).all():
        return table
    spelt = [*(table.how.spelt or ()), *categories]
    return read_table(Path(table.source), table.with_reading(spelt=spelt).how)
