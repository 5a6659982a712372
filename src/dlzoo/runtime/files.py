"""Users' text files, and writes that happen whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from dlzoo.errors import DlzooError


@contextmanager
def reading_text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise DlzooError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise DlzooError(f"Can't read {path}: {error.strerror}. Check the path.") from None


def read_text(path: Path) -> str:
    with reading_text(path) as file:
        return file.read()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Replace `path` only once the block has finished and its bytes are on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)
