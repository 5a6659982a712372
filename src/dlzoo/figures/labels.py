"""Users' names, made short enough for a picture."""

import os
from collections import Counter
from collections.abc import Sequence

LONGEST = 20  # characters


def shortened(names: Sequence[str], longest: int = LONGEST) -> list[str]:
    """Long names lose their middle. Any that would then look alike are numbered."""
    names = [" ".join(name.split()) for name in names]
    start = (longest - 1) // 2
    end = longest - 1 - start
    short = [f"{n[:start]}…{n[-end:]}" if len(n) > longest else n for n in names]
    counts = Counter(short)
    return [
        f"{name} ({place})" if counts[name] > 1 else name
        for place, name in enumerate(short, start=1)
    ]


def without_shared_folders(paths: Sequence[str]) -> list[str]:
    """Only as many of their last parts as tell them apart."""
    parts = [path.replace(os.sep, "/").split("/") for path in paths]
    for count in range(1, max(map(len, parts), default=0)):
        ends = ["/".join(each[-count:]) for each in parts]
        if len(set(ends)) == len(set(paths)):
            return ends
    return list(paths)
