"""Aligned sequences, with one Potts variable for each site."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.readers.fasta import Record, as_numbers, read_fasta
from dlzoo.data.specs.spec import Block, Fill, Spec
from dlzoo.errors import DlzooError


@dataclass(frozen=True)
class AlignmentSpec(Spec, kind="alignment"):
    """A stored example has each site's place in `letters`, or a higher number if it is unknown.

    The model sees a one-hot group for each site, which is NaN where the letter is unknown.

    Attributes:
        alphabet: protein, rna or dna.
        missing: the letters that stand for an unknown one.
    """

    alphabet: str = "protein"
    letters: str = ""

    @property
    def sites(self) -> int:
        return self.inputs // len(self.letters)

    @property
    def layout(self) -> list[int]:
        return [len(self.letters)] * self.sites

    @property
    def gives_draws(self) -> bool:
        return True

    @property
    def site_letters(self) -> str:
        return self.letters

    def has_inputs_of(self, other: Any) -> bool:
        return isinstance(other, AlignmentSpec) and self.layout == other.layout

    def prepare(self, stored: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        rows = torch.eye(len(self.letters) + 1, len(self.letters), dtype=dtype)
        rows[-1] = torch.nan
        return rows.to(stored.device)[stored.long()].flatten(1)

    def as_returned(self, x: Tensor) -> np.ndarray:
        """Strings, with the likeliest letter at each site."""
        chosen = x.reshape(len(x), self.sites, -1).argmax(dim=2).cpu().numpy()
        return np.array([*map("".join, np.array([*self.letters])[chosen])], f"U{self.sites}")

    def blocks(self, path: Path, **how: Any) -> Iterator[Block]:
        records = read_fasta(path, self.reading(**how).encoding)
        yield {"name": [record.name for record in records]}, records

    def store(self, raw: Any) -> Tensor:
        """A FASTA file, one sequence, or several."""
        numbers = as_numbers(self.records(raw), self.alphabet, self.letters, self.missing)
        if numbers.shape[1] != self.sites:
            raise DlzooError(
                f"This run takes sequences of {self.sites} sites, but the input's have "
                f"{numbers.shape[1]}. Align them to the family that it was trained on."
            )
        return torch.from_numpy(numbers)

    def records(self, raw: Any) -> list[Record]:
        if _is_file(raw):
            return read_fasta(Path(raw), self.encoding)
        given = [raw] if isinstance(raw, str) else list(raw) if np.iterable(raw) else []
        if not (given and all(isinstance(each, str | Record) for each in given)):
            raise DlzooError("This run takes a FASTA file, or sequences as a list of strings.")
        return [
            Record("", each, f"Sequence {n}") if isinstance(each, str) else each
            for n, each in enumerate(given)
        ]

    def given(self, raw: Any) -> Tensor:
        return self.prepare(self.store(raw))

    def filled(self, raw: Any, fill: Fill) -> Any:
        stored = self.store(records := self.records(raw))
        guesses, gaps = self.as_returned(fill(self.prepare(stored))), stored == len(self.letters)
        whole = [
            "".join(np.where(gap.numpy(), [*guess], [*record.sequence]))
            for record, guess, gap in zip(records, guesses, gaps, strict=True)
        ]
        return whole[0] if isinstance(raw, str) and not _is_file(raw) else np.array(whole)


def _is_file(raw: Any) -> bool:
    """A sequence has only letters and gaps, and is often too long for a file's name."""
    if not isinstance(raw, str):
        return isinstance(raw, PathLike)
    return len(raw) < 250 and (Path(raw).is_file() or "/" in raw or ".fa" in raw)
