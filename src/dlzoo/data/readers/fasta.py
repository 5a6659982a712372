"""Aligned sequences in FASTA, and the letters that they may have."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dlzoo.errors import DlzooError
from dlzoo.runtime.files import reading_text

SUFFIXES = [".fasta", ".fa", ".faa", ".fna", ".fas", ".afa"]
ALPHABETS = {"protein": "ACDEFGHIKLMNPQRSTVWY", "rna": "ACGU", "dna": "ACGT"}
UNKNOWN = {"protein": "X?", "rna": "NX?", "dna": "NX?"}
GAP, FOREIGN = "-", 255
INSERTIONS = re.compile(r"[a-z.]")  # as .a2m and .a3m files mark them


@dataclass(frozen=True)
class Record:
    """`place` says where it is, for messages."""

    name: str
    sequence: str
    place: str


def read_fasta(path: Path, encoding: str) -> list[Record]:
    """A sequence may run over several lines. Lines that begin with ; or # are comments."""
    if path.suffix.lower() in (".gz", ".zip", ".bz2", ".xz"):
        raise DlzooError(f"Can't read {path.suffix} files. Unpack {path} first.")
    entries: list[tuple[int, str, list[str]]] = []
    with reading_text(path, encoding) as file:
        for number, line in enumerate(map(str.strip, file), start=1):
            if line.startswith(">"):
                entries.append((number, line[1:].strip(), []))
            elif line and line[0] not in ";#":
                if not entries:
                    raise DlzooError(
                        f"{path} is not FASTA: line {number} comes before any line that begins "
                        "with >. Save the alignment as FASTA."
                    )
                entries[-1][2].extend(line.split())
    if not entries:
        raise DlzooError(f"{path} has no sequences.")
    marks_insertions = path.suffix.lower() in (".a2m", ".a3m")
    return [
        Record(
            name,
            INSERTIONS.sub("", "".join(parts)) if marks_insertions else "".join(parts),
            f"{path}, line {number}: the sequence '{name[:40]}'",
        )
        for number, name, parts in entries
    ]


def as_fasta(names: Iterable[str], sequences: Iterable[str]) -> bytes:
    entries = zip(names, sequences, strict=True)
    return "".join(f">{name}\n{sequence}\n" for name, sequence in entries).encode()


def alphabet_of(records: Sequence[Record]) -> str:
    """Nucleotides, if nine letters in ten are those."""
    counts = Counter("".join(record.sequence for record in records[:2000]).upper())
    letters = sum(count for letter, count in counts.items() if letter.isalpha() and letter != "X")
    if sum(counts[letter] for letter in "ACGTUN") < 0.9 * letters:
        return "protein"
    return "rna" if counts["U"] > counts["T"] else "dna"


def as_numbers(
    records: Sequence[Record], alphabet: str, letters: str, unknown: Iterable[str]
) -> np.ndarray:
    """(sequences, sites) places in `letters`, with the next number for an unknown letter.

    Letter case does not count, a dot is a gap, and among nucleotides T is U.
    """
    sites = _common_length(records)
    numbers = {letter: n for n, letter in enumerate(letters)}
    twins = [(".", GAP), *([] if alphabet == "protein" else ["TU", "UT"])]
    numbers |= {twin: numbers[letter] for twin, letter in twins if letter in letters}
    numbers |= dict.fromkeys(unknown, len(letters))
    table = np.full(256, FOREIGN, np.uint8)
    for letter, number in numbers.items():
        table[[ord(letter.upper()), ord(letter.lower())]] = number
    text = "".join(record.sequence for record in records).encode("utf-32-le")
    found = table[np.frombuffer(text, "<u4").clip(max=255)].reshape(len(records), sites)
    for row, site in np.argwhere(found == FOREIGN)[:1]:
        letter = records[row].sequence[site]
        raise DlzooError(
            f"{records[row].place} has '{letter}' at site {site + 1}, which is none of the "
            f"{alphabet} letters {letters}. Correct it, or write X for an unknown letter. In "
            "training, dataset.missing=[B,Z] names more such letters, and dataset.alphabet sets "
            "the kind of sequence."
        )
    return found


def _common_length(records: Sequence[Record]) -> int:
    [(usual, count)] = Counter(len(record.sequence) for record in records).most_common(1)
    for record in records:
        if not record.sequence:
            raise DlzooError(f"{record.place} is empty. Remove it.")
        if len(record.sequence) != usual:
            raise DlzooError(
                f"{record.place} has {len(record.sequence):,} sites, but {count:,} others have "
                f"{usual:,}. Align the sequences first, so that all have one length. If small "
                "letters mark insertions, give the file a name that ends in .a3m."
            )
    return usual
