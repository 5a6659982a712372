"""The user's family of aligned proteins, RNA or DNA."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from dlzoo.data.readers.fasta import ALPHABETS, GAP, UNKNOWN, alphabet_of, as_numbers, read_fasta
from dlzoo.data.specs.alignment import AlignmentSpec
from dlzoo.data.splits import Data, Split, training_count
from dlzoo.data.stored_rows import StoredRows
from dlzoo.data.user.kin import kinship
from dlzoo.data.user.splitting import Splitting
from dlzoo.errors import DlzooError, unknown

FEWEST_SEQUENCES = 10
log = logging.getLogger(__name__)


def alignment(
    path: str,
    encoding: str,
    alphabet: str,
    identity: float,
    missing: Sequence[str] = (),
    stored: AlignmentSpec | None = None,
    **settings: Any,
) -> Data:
    """Copies count once. Each sequence weighs 1 over the number of its kin, itself included."""
    _check(alphabet, identity, missing)
    records = read_fasta(Path(path), encoding)
    if stored:
        spec, x = stored, stored.store(records).numpy()
    else:
        alphabet = alphabet_of(records) if alphabet == "auto" else alphabet
        has_gaps = any(GAP in record.sequence or "." in record.sequence for record in records)
        letters, marks = ALPHABETS[alphabet] + GAP * has_gaps, [*UNKNOWN[alphabet], *missing]
        x = as_numbers(records, alphabet, letters, marks)
        spec = AlignmentSpec((x.shape[1] * len(letters),), "binary", encoding=encoding)
        spec = replace(spec, alphabet=alphabet, letters=letters, missing=marks)
    x = np.unique(x, axis=0)
    if len(x) < FEWEST_SEQUENCES:
        raise DlzooError(f"{path} has {len(x)} different sequences, and needs {FEWEST_SEQUENCES}.")
    log.info(
        f"Read {len(records):,} {spec.alphabet} sequences of {spec.sites} sites, of which "
        f"{len(x):,} are different"
    )
    kin, clans = kinship(x, len(spec.letters), identity)
    weights = torch.from_numpy(1 / kin)
    if identity < 1:
        log.info(f"At dataset.identity={identity:g}, they weigh as much as {weights.sum():,.0f}")
    train, val, test = (
        Split(torch.from_numpy(x[rows]), weights=weights[rows] if identity < 1 else None)
        for rows in _split(x, clans, Splitting(**settings))
    )
    digest = hashlib.sha256(repr(x.shape).encode() + x.tobytes()).hexdigest()
    return Data(replace(spec, digest=digest), train, val, test)


def _split(x: np.ndarray, clans: np.ndarray, splitting: Splitting) -> list[np.ndarray]:
    """Each clan stays in one split. One that would crowd a held-out split can only train."""
    sizes = {"val_size": splitting.val_size, "test_size": splitting.test_size}
    held = {key: len(x) - training_count(len(x), size, key) for key, size in sizes.items()}
    room = min((count for count in held.values() if count), default=len(x))
    large = np.bincount(clans)[clans] > max(room // 4, 1)
    rest = np.flatnonzero(~large)
    if len(rest) < FEWEST_SEQUENCES:
        raise DlzooError(
            "Nearly all of the sequences are linked by their kin, so none can be held out. "
            "Raise dataset.identity. At 1, only copies stay together."
        )
    if large.any():
        log.info(f"{large.sum():,} of them are in large clans of kin, which only train")
        shrink = min(0.7 * len(rest) / max(sum(held.values()), 1), 1)
        val, test = (max(int(count * shrink), min(count, 1)) for count in held.values())
        splitting = replace(splitting, val_size=val, test_size=test)
    groups = None if len(np.unique(clans)) == len(x) else clans[rest]
    train, *others = (rest[rows] for rows in splitting.rows(StoredRows(x, rest), None, 0, groups))
    return [np.concatenate([train, np.flatnonzero(large)]), *others]


def _check(alphabet: str, identity: float, missing: Sequence[str]) -> None:
    if alphabet not in ("auto", *ALPHABETS):
        raise unknown("dataset.alphabet", alphabet, ["auto", *ALPHABETS])
    if not (isinstance(identity, int | float) and 0 < identity <= 1):
        raise DlzooError(f"dataset.identity should be a share such as 0.8, not {identity!r}.")
    if not all(isinstance(mark, str) and len(mark) == 1 and mark.isascii() for mark in missing):
        raise DlzooError(f"dataset.missing takes single letters, such as [B,Z], not {missing}.")
