"""How the columns of a user's table were written in training."""

import logging
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from dlzoo.data.readers.reading import Reading
from dlzoo.data.specs.novelty import few
from dlzoo.data.specs.spec import Spec

Written = TypeVar("Written", bound="WrittenSpec")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WrittenSpec(Spec):
    """The fields are those of `Reading`.

    Runs from before `percent` was stored have None for it, and took a workbook's cells as saved.
    With `odd_separator`, training's own separator was one that goes with the other decimal mark.
    """

    decimal: str | None = None
    odd_separator: bool = False
    percent: list[str] | None = None
    sheet: str | None = None

    def read_as(self: Written, how: Reading, separator: str | None) -> Written:
        """This spec, with what training found."""
        spec = replace(self, encoding=how.encoding, decimal=how.decimal, sheet=how.usual_sheet)
        spec = replace(spec, odd_separator=how.clashes_with(separator))
        return replace(spec, missing=list(how.missing), percent=sorted(how.percent or ()))

    def reading(self, **how: Any) -> Reading:
        known = Reading(self.encoding, names=self.columns, decimal=self.decimal, every_row=True)
        known = replace(known, missing=self.missing, percent=self.percent, usual_sheet=self.sheet)
        any_dialect = "decimal" not in how and not self.odd_separator
        known = replace(known, as_shown=self.percent is not None, any_dialect=any_dialect)
        return replace(known, **how)

    def describe_notation(self) -> None:
        if self.decimal:
            log.info(f"  Numbers have a decimal {self.decimal}")
        if self.percent:
            log.info(f"  {few(self.percent)}: per cents, so 90% is read as 90")
