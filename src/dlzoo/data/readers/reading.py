"""What is known of a user's file before it is read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from dlzoo.errors import DlzooError


@dataclass(frozen=True)
class Reading:
    """From the user's settings in training, and from the run's spec afterwards.

    Attributes:
        header: its line, or 0 for none.
        names: of columns that it should have, by which its header can be told.
        spelt: the columns whose spelling matters, as in 007; None for all.
        missing: the user's own marks for a missing value.
        percent: the columns whose numbers have a per cent sign; None if that is not known.
        sheet, usual_sheet: the one to read; and the one to prefer, if the workbook has it.
        as_shown: whether a workbook's hidden sheets, merged cells and per cents are heeded, as
            they are by all but the oldest runs.
        every_row: whether each row needs an answer, so that none may be left out.
        any_dialect: whether a file with the other separator may have the other decimal mark.
    """

    encoding: str = "utf-8"
    header: int | Literal["auto"] = "auto"
    names: Sequence[str] = ()
    spelt: Collection[str] | None = ()
    decimal: str | None = None
    missing: Sequence[str] = ()
    percent: Collection[str] | None = None
    sheet: str | None = None
    usual_sheet: str | None = None
    as_shown: bool = True
    every_row: bool = False
    any_dialect: bool = False

    def clashes_with(self, separator: str | None) -> bool:
        """Whether this separator usually goes with the other decimal mark."""
        return (self.decimal, separator) in (("point", ";"), ("comma", ","))

    def __post_init__(self) -> None:
        if self.decimal not in (None, "point", "comma"):
            raise DlzooError(f"decimal should be point or comma, not {self.decimal}.")
