"""Running text: the user's own, Tiny Shakespeare and the Penn Treebank."""

import hashlib
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from dlzoo.data.download import Source, fetch
from dlzoo.data.specs.sequences import PADDING
from dlzoo.data.specs.tokens import NEWLINE, UNKNOWN, TextSpec, Tokens, words_of
from dlzoo.data.splits import Data, Split, Stream, training_count
from dlzoo.errors import DlzooError
from dlzoo.runtime.files import read_text

SHAKESPEARE = "86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed"
PTB = {
    "ptb.train.txt": "fcea919f6cf83f35d4d00c6cbf08040d13d4155226340912e2fef9c9c4102cbf",
    "ptb.valid.txt": "c9fe6985fe0d4ccb578183407d7668fc6066c20700cb4cf87d8ff1cc34df1bf2",
    "ptb.test.txt": "dd65dff31e70846b2a6030a87482edcd5d199130cdcfa1f3dccbb033728deee0",
}
PIECE = 1 << 20  # characters handled at once, so that a long text is never copied wide
SPACE = re.compile(r"\s")


def text(
    path: str,
    tokens: Tokens,
    words: int,
    window: int,
    context: int | None,
    val_size: float,
    test_size: float,
    encoding: str = "utf-8",
) -> Data:
    """A file's last tokens are the test split, and those before them validate."""
    numbers, vocabulary = _numbered(
        unicodedata.normalize("NFC", read_text(Path(path), encoding)), tokens
    )
    if len(numbers) <= window:
        raise DlzooError(
            f"{path} has {len(numbers):,} {tokens}, too few for dataset.window={window}. "
            "Use a longer text, or a shorter window."
        )
    test_start = training_count(len(numbers), test_size, "test_size")
    cuts = [training_count(test_start, val_size), test_start]
    if tokens == "words":
        vocabulary = _keep_commonest(numbers, vocabulary, cuts[0], words)
    digest = hashlib.sha256(numbers.data)
    digest.update(repr(vocabulary).encode())
    spec = TextSpec((window,), "softmax", classes=vocabulary, tokens=tokens, context=context)
    return _windowed(replace(spec, digest=digest.hexdigest(), encoding=encoding), numbers, cuts)


def shakespeare(
    data_dir: Path, mirrors: list[str], window: int, context: int | None, val_size: float
) -> Data:
    """The last tenth, on which nanoGPT validates, is the test split. The beginning validates."""
    source = Source("input.txt", mirrors, _unix_lines, SHAKESPEARE)
    [content] = fetch(data_dir / "tinyshakespeare", [source])
    numbers, vocabulary = _numbered(content.decode(), "characters")
    test_start = int(0.9 * len(numbers))
    count = training_count(test_start, val_size)
    # The test split begins in mid-play, and nanoGPT trains on the scenes just before it.
    numbers[:test_start] = np.roll(numbers[:test_start], count)
    spec = TextSpec((window,), "softmax", classes=vocabulary, context=context)
    return _windowed(spec, numbers, [count, test_start])


def ptb(data_dir: Path, mirrors: list[str], window: int, context: int | None) -> Data:
    """Mikolov's three files, with each line's end as a word."""
    sources = [
        Source(name, [f"{url.rstrip('/')}/{name}" for url in mirrors], _unix_lines, sha256)
        for name, sha256 in PTB.items()
    ]
    texts = [content.decode() for content in fetch(data_dir / "ptb", sources)]
    numbers, vocabulary = _numbered("".join(texts), "words")
    cuts = np.cumsum([len(list(words_of(part))) for part in texts[:2]]).tolist()
    spec = TextSpec((window,), "softmax", classes=vocabulary, tokens="words", context=context)
    return _windowed(spec, numbers, cuts)


def _unix_lines(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def _numbered(content: str, tokens: Tokens) -> tuple[np.ndarray, list[str]]:
    """The number of each token, and the token of each number."""
    if tokens == "words":
        seen: dict[str, int] = defaultdict(count().__next__)
        words = (word for piece in _pieces(content) for word in words_of(piece))
        return np.fromiter(map(seen.__getitem__, words), np.int32), list(seen)
    alphabet = sorted(set(content))
    number_of = np.zeros(sys.maxunicode + 1, np.int16 if len(alphabet) < 2**15 else np.int32)
    number_of[[ord(character) for character in alphabet]] = np.arange(len(alphabet))
    codes = (np.frombuffer(piece.encode("utf-32-le"), np.uint32) for piece in _pieces(content))
    return np.concatenate([number_of[:0], *(number_of[piece] for piece in codes)]), alphabet


def _pieces(content: str) -> Iterator[str]:
    """The text in parts of about `PIECE` characters, cut between words."""
    start = 0
    while start < len(content):
        space = SPACE.search(content, start + PIECE)
        end = space.end() if space else len(content)
        yield content[start:end]
        start = end


def _keep_commonest(numbers: np.ndarray, words: list[str], training: int, most: int) -> list[str]:
    """Renumber in place, with all but the training split's commonest repeated words as <unk>."""
    counts = np.bincount(numbers[:training], minlength=len(words))
    # Words seen once count as unknown, so that the model learns how often a new word comes.
    common = (n for n in np.argsort(-counts, kind="stable")[:most] if counts[n] > 1)
    kept = [n for n in common if words[n] != UNKNOWN][: most - 1]
    known = sum(counts[n] for n in kept if words[n] != NEWLINE)
    if known < 0.2 * sum(n for n, word in zip(counts, words, strict=True) if word != NEWLINE):
        raise DlzooError(
            "Hardly any of this text's words are in its vocabulary. Raise dataset.words, or if "
            "the text is short or has no spaces between its words, use dataset.tokens=characters."
        )
    renumbered = np.zeros(len(words), np.int32)
    renumbered[kept] = np.arange(1, len(kept) + 1)
    numbers[:] = renumbered[numbers]
    return [UNKNOWN, *(words[n] for n in kept)]


def _windowed(spec: TextSpec, numbers: np.ndarray, cuts: list[int]) -> Data:
    train, val, test = (torch.from_numpy(part) for part in np.split(numbers, cuts))
    for name, part, least in (("training", train, spec.shape[0] + 1), ("test", test, 2)):
        if len(part) < least:
            raise DlzooError(
                f"The {name} split has {len(part):,} {spec.tokens}, and needs {least}. Use a "
                "longer text, or another dataset.window, dataset.val_size or dataset.test_size."
            )

    held_out = _to_score(val, spec), _to_score(test, spec)
    return Data(spec, _windows(train, spec.shape[0], Stream), *held_out)


def whole_text(source: Any, spec: Any, **how: Any) -> Split:
    """Another text file, to score a run on it."""
    if not isinstance(source, str | PathLike):
        raise DlzooError("This run scores a text file. Give its path.")
    [numbers] = spec.store(read_text(Path(source), spec.reading(**how).encoding))
    return _to_score(numbers, spec)


def _to_score(part: torch.Tensor, spec: TextSpec) -> Split:
    return _windows(part, spec.context or spec.shape[0], Split if spec.context else Stream)


def _windows(part: torch.Tensor, width: int, kind: type[Split]) -> Split:
    part = F.pad(part, (0, -(len(part) - 1) % width), value=PADDING) if len(part) else part
    return kind(part[:-1].view(-1, width), part[1:].view(-1, width))
