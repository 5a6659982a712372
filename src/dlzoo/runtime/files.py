"""Users' text files, and writes that happen whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from dlzoo.errors import DlzooError


@contextmanager
def reading_text(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding) as file:
            yield file
    except UnicodeError:
        raise DlzooError(
            f"{path} is not {encoding.upper()} text. Save it as UTF-8, or name its encoding: "
            "cp1252 for Western Windows, gb18030 or big5 for Chinese, utf-16 for Excel's "
            "Unicode text. Write dataset.encoding=NAME, or encoding=NAME for predict and encode."
        ) from None
    except OSError as error:
        raise DlzooError(f"Can't read {path}: {error.strerror}. Check the path.") from None


def read_text(path: Path, encoding: str = "utf-8") -> str:
    with reading_text(path, encoding) as file:
        return file.read()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Replace `path` only once the block has finished and its bytes are on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.unlink(missing_ok=True)  # in a stranger's folder, it may be a link to any file
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)
