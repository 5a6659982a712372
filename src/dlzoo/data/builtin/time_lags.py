"""Two tests of long memory, from Hochreiter & Schmidhuber 1997, sections 5.1 and 5.4."""

import math
import random
from collections.abc import Iterator
from itertools import count, islice

import torch
from torch import Tensor

from dlzoo.data.specs.sequences import FrameSpec, next_steps
from dlzoo.data.specs.tokens import TextSpec
from dlzoo.data.splits import Data, Split, hold_out
from dlzoo.errors import DlzooError
from dlzoo.runtime.random import derive_seed, generator

SYMBOLS = "BTPSXVE"
REBER = {  # from each state, the state that each legal symbol leads to
    0: {"B": 1},
    1: {"T": 2, "P": 3},
    2: {"S": 2, "X": 4},
    3: {"T": 3, "V": 5},
    4: {"X": 3, "S": 6},
    5: {"P": 4, "V": 6},
    6: {"E": 7},
}
# B, then T or P, a Reber string, the same letter again, and E. States are (letter, Reber's state).
EMBEDDED: dict[object, dict[str, object]] = {
    "start": {"B": "letter"},
    "letter": {letter: (letter, 0) for letter in "TP"},
    **{
        (letter, state): {symbol: (letter, then) for symbol, then in moves.items()}
        for letter in "TP"
        for state, moves in REBER.items()
    },
    **{(letter, 7): {letter: "last"} for letter in "TP"},
    "last": {"E": "end"},
    "end": {},
}


def adding(length: int, size: int, test_size: int, seed: int, val_size: float) -> Data:
    """Pairs (value, marker). The target is 0.5 + (X₁ + X₂)/4, for the two values marked by 1."""
    if length < 8:
        raise DlzooError(f"dataset.length={length} leaves no room for the markers. Use 8 or more.")
    longest = length + length // 10

    def draw(n: int, split: str) -> Split:
        rng, rows = generator("adding", seed, split), torch.arange(n)
        x = torch.zeros(n, longest, 2)
        values, markers = x.unbind(2)
        values.uniform_(-1, 1, generator=rng)
        lengths = torch.randint(length, longest + 1, (n,), generator=rng)
        first = torch.randint(min(10, length // 2), (n,), generator=rng)
        second = torch.randint(length // 2 - 1, (n,), generator=rng)
        second += second >= first  # among the steps still unmarked
        markers[:, 0] = markers[rows, lengths - 1] = -1
        markers[rows, first] = markers[rows, second] = 1
        values[markers[:, 0] == 1, 0] = 0
        x[torch.arange(longest) >= lengths[:, None]] = math.nan
        return Split(x, 0.5 + (values[rows, first] + values[rows, second])[:, None] / 4)

    spec = FrameSpec((longest, 2), "gaussian", values=1, tolerance=0.04)
    return Data(spec, *hold_out(draw(size, "train"), val_size), draw(test_size, "test"))


def reber(size: int, test_size: int, seed: int, val_size: float) -> Data:
    """Strings of the embedded Reber grammar. No test string is among the others."""
    rng = random.Random(derive_seed("reber", seed))

    def walk() -> Iterator[str]:
        state: object = "start"
        while moves := EMBEDDED[state]:
            yield (symbol := rng.choice(list(moves)))
            state = moves[symbol]

    def split(strings: list[str]) -> Split:
        return next_steps([torch.tensor([SYMBOLS.index(s) for s in string]) for string in strings])

    known = ["".join(walk()) for _ in range(size)]
    seen, new = set(known), ("".join(walk()) for _ in count())
    test = list(islice((string for string in new if string not in seen), test_size))
    train, val = hold_out(split(known), val_size)
    spec = TextSpec((train.x.shape[1],), "softmax", classes=list(SYMBOLS), grammar=True)
    return Data(spec, train, val, split(test))


def legal_successors(strings: Tensor) -> Tensor:
    """(batch, time, symbols): which the grammar allows after each step of padded strings."""
    states = list(EMBEDDED)
    then = torch.tensor(
        [[states.index(moves.get(s, "start")) for s in SYMBOLS] for moves in EMBEDDED.values()],
        device=strings.device,
    )
    state, legal = strings.new_zeros(len(strings)), []
    for symbols in strings.unbind(1):
        state = then[state, symbols]
        legal.append(then[state] != 0)
    return torch.stack(legal, dim=1)
