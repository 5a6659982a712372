"""Matching cells to the categories that training knew, and counting what is new."""

import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from dlzoo.errors import DlzooError

MOST_CATEGORIES = 100
OTHER = -1  # the number of a category that training saw rarely, or never
MANY_ROWS = 10
DECIMAL = re.compile(r"[-+]?\d{1,15}(\.\d+)?")
log = logging.getLogger(__name__)


def plainly(text: str) -> str:
    """Without differences of letter case, of spacing, or of how Unicode writes a letter."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def likeness(cell: str) -> str | float:
    """Equal for spellings that other programs do not keep apart: 01 and 1, Yes and YES."""
    return float(cell) if DECIMAL.fullmatch(cell) else plainly(cell)


def matched(cells: Iterable[str], known: Sequence[str]) -> list[int]:
    """The number of each cell's category: the one spelt just so, or else one that is like it."""
    exact = {category: number for number, category in enumerate(known)}
    loose = {likeness(category): exact[category] for category in reversed(known)}
    return [exact[c] if c in exact else loose.get(likeness(c), OTHER) for c in cells]


def respellings(counts: Counter[str], column: str) -> dict[str, str]:
    """Of texts that are `plainly` the same, each rarer one with the commonest."""
    usual: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        usual.setdefault(plainly(text), text)
    changed = {text: usual[plainly(text)] for text in counts if usual[plainly(text)] != text}
    if changed:
        log.warning(
            f"  {column}: reading {few([f'{old} as {new}' for old, new in changed.items()])}. "
            "If letter case matters in a table's column, name it in dataset.categorical."
        )
    return changed


def few(names: Sequence[object], most: int = 5) -> str:
    listed = ", ".join(str(name)[:40] or "missing" for name in names[:most])
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed


class Novelty:
    """What one input has that training had not, over all of its blocks."""

    def __init__(self) -> None:
        self.new: dict[str, Counter[str]] = defaultdict(Counter)
        self.recognised: set[str] = set()
        self.gaps: Counter[str] = Counter()
        self.strays: Counter[str] = Counter()  # numbers that are none of their column's few values
        self.fate_of_gaps = "Each takes its column's mean."

    def report(self, categories: dict[str, list[str]], refuse: bool) -> None:
        """With `refuse`, a column of which nothing is known is an error: it has been recoded."""
        for name, new in self.new.items():
            given = [cell for cell in new if cell]
            enough = len(given) > 1 or new.total() - new[""] >= MANY_ROWS
            all_listed = len(categories[name]) < MOST_CATEGORIES
            if refuse and enough and all_listed and name not in self.recognised:
                raise DlzooError(
                    f"No value of column {name} is known to this run. The input has {few(given)}, "
                    f"but training had {few(categories[name])}. Spell them as in training."
                )
            log.warning(
                f"Column {name} has a category that training did not learn in {new.total():,} of "
                f"the rows: {few(list(new))}"
            )
        if self.gaps:
            log.warning(
                f"{self.gaps.total():,} numbers are missing in columns that training always had "
                f"({few(list(self.gaps))}). {self.fate_of_gaps}"
            )
        if self.strays:
            log.warning(
                f"{self.strays.total():,} numbers are none of the few that their column had in "
                f"training ({few(list(self.strays))}). The model takes them as unknown."
            )
