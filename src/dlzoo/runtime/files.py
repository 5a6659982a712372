"""Users' text files, and writes that happen whole or not at all."""

import codecs
import glob
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

import webencodings

from dlzoo.errors import DlzooError

PAUSES_FOR_OPEN_FILE = (0.05, 0.2, 0.5, 1.0)  # seconds


@contextmanager
def reading_text(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """In the encoding that a byte-order mark names, or else in the given one."""
    try:
        with path.open("rb") as raw:
            given = webencodings.Encoding(encoding, codecs.lookup(encoding))
            _, found = webencodings.decode(raw.read(4), given)
        with path.open(encoding=found.codec_info.name) as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except UnicodeError:
        raise DlzooError(
            f"{path} is not {encoding.upper()} text. Name its encoding: utf-8, cp1252 for Western "
            "Windows, gb18030 or big5 for Chinese. Write dataset.encoding=NAME, or encoding=NAME "
            "for predict and encode."
        ) from None
    except OSError as error:
        raise DlzooError(f"Can't read {path}: {error.strerror}. Check the path.") from None


def read_text(path: Path, encoding: str = "utf-8") -> str:
    with reading_text(path, encoding) as file:
        return file.read()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Replace `path` only once the block has finished and its bytes are on the disk."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")  # this writer's own
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while another program, such as a virus scanner, has either file open."""
    for pause in PAUSES_FOR_OPEN_FILE:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    partial.replace(path)


def remove_partials(path: Path) -> None:
    """What killed writers of `path` have left. The caller holds a lock that keeps out others."""
    for partial in path.parent.glob(f".{glob.escape(path.name)}.*partial"):
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)
