"""Text as numbered characters or words, and back."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from dlzoo.data.specs.sequences import by_length, padded
from dlzoo.data.specs.spec import Block, Spec
from dlzoo.errors import DlzooError
from dlzoo.runtime.files import reading_text

Tokens = Literal["characters", "words"]
NEWLINE, UNKNOWN = "\n", "<unk>"


def words_of(text: str) -> Iterator[str]:
    """What lies between spaces. Each line's end is a word too."""
    for number, line in enumerate(text.split(NEWLINE)):
        if number:
            yield NEWLINE
        yield from line.split()


@dataclass(frozen=True)
class TextSpec(Spec, kind="text"):
    """`classes` is the vocabulary, and `shape` the training window.

    Attributes:
        context: how many tokens are scored from one zero state; None carries the state on.
        grammar: whether the strings are the embedded Reber grammar's, which then judges them.
    """

    tokens: Tokens = "characters"
    context: int | None = None
    grammar: bool = False

    @property
    def stepwise(self) -> bool:
        return True

    @property
    def task(self) -> str:
        return "grammar" if self.grammar else "next_token"

    def prepare(self, stored: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        return stored.long()

    def blocks(self, path: Path, **how: Any) -> Iterator[Block]:
        """One text to a line."""
        with reading_text(path, self.reading(**how).encoding) as file:
            while lines := list(islice(file, 1000)):
                yield {}, [line.removesuffix(NEWLINE) for line in lines]

    def store(self, raw: Any) -> Tensor:
        return padded(self._sequences(raw))

    def pieces(self, raw: Any) -> Iterator[tuple[np.ndarray, Tensor]]:
        return by_length(self._sequences(raw))

    def _sequences(self, raw: Any) -> list[Tensor]:
        """One text, or several. An empty one stands for the start of a line."""
        texts = list(raw) if np.iterable(raw) and not isinstance(raw, str) else [raw]
        if not (texts and all(isinstance(text, str) for text in texts)):
            raise DlzooError("This run reads text. Give it a string, or a list of strings.")
        numbers = {token: number for number, token in enumerate(self.classes or ())}
        start = [numbers.get(NEWLINE, 0)]
        return [torch.tensor(self._numbered(text, numbers) or start) for text in texts]

    def spell(self, numbers: Sequence[int]) -> str:
        """The text of tokens that follow a prompt."""
        tokens = [self.name_of(number) for number in numbers]
        if self.tokens == "characters":
            return "".join(tokens)
        return "".join(t if t == NEWLINE else f" {t}" for t in tokens).replace("\n ", NEWLINE)

    def _numbered(self, text: str, numbers: dict[str, int]) -> list[int]:
        text = unicodedata.normalize("NFC", text).replace("\r\n", NEWLINE)
        if self.tokens == "words":
            return [numbers.get(word, numbers[UNKNOWN]) for word in words_of(text)]
        for place, character in enumerate(text):
            if character not in numbers:
                raise DlzooError(
                    f"Character {place + 1} of {text[: place + 1][-30:]!r}, {character!r}, is not "
                    "in the text that this run learnt from. Leave it out or replace it."
                )
        return [numbers[character] for character in text]
