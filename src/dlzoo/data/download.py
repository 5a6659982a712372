"""Getting a data set's files: from the data folder if they are there, else from its mirrors."""

import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import platformdirs
import urllib3
from filelock import FileLock

from dlzoo.config.paths import absolute
from dlzoo.errors import DlzooError
from dlzoo.runtime.files import write_bytes

log = logging.getLogger(__name__)
TIMEOUT = urllib3.Timeout(connect=15, read=60)  # seconds of silence
# A busy mirror may say 403. One that can't be reached gets only two tries, as we may be offline.
RETRIES = urllib3.Retry(
    total=None,
    connect=1,
    read=3,
    status=3,
    redirect=10,
    other=0,
    status_forcelist=(403, 429, 500, 502, 503, 504),
    backoff_factor=1,
    respect_retry_after_header=False,
)


@dataclass(frozen=True)
class Source:
    """One published file.

    Attributes:
        urls: mirrors, tried in order.
        unpack: from the file's bytes to its content, which is the same however it was packed.
        sha256: of that content.
        file_sha256: of the published bytes, which are accepted whatever their content's sum is.
    """

    name: str
    urls: Sequence[str]
    unpack: Callable[[bytes], bytes]
    sha256: str
    file_sha256: str | None = None

    def content(self, packed: bytes) -> bytes | None:
        """The content, or None if these bytes are not this file."""
        try:
            content = self.unpack(packed)
        except Exception:  # each format has its own errors for damaged bytes
            return None
        return content if _sum(content) == self.sha256 or _sum(packed) == self.file_sha256 else None


def _sum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def data_folder(data_dir: str | None) -> Path:
    root = data_dir or os.environ.get("DLZOO_DATA") or platformdirs.user_cache_dir("dlzoo")
    return absolute(root)


def fetch(folder: Path, sources: Sequence[Source]) -> list[bytes]:
    """The verified content of each source. Nothing is written if all are in `folder` already."""
    try:
        if not all((folder / source.name).exists() for source in sources):
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".lock"):
                for source in sources:
                    if not (folder / source.name).exists():
                        write_bytes(folder / source.name, _download(source))
    except OSError as error:
        missing = [source for source in sources if not (folder / source.name).exists()]
        wanted = "".join(f"\n  {source.name}  from {source.urls[0]}" for source in missing)
        raise DlzooError(
            f"Can't download the data: {error}\nPut these files in {folder}:{wanted}\n"
            "Or set data_dir to another folder. dataset=digits needs no download."
        ) from None
    return [_read(folder / source.name, source) for source in sources]


def _download(source: Source) -> bytes:
    failures = []
    for url in source.urls:
        log.info("Downloading %s", url)
        try:
            packed = _get(url)
        except (OSError, urllib3.exceptions.HTTPError) as error:
            failures.append(f"{url}: {error}")
            continue
        if source.content(packed) is not None:
            return packed
        failures.append(f"{url}: wrong checksum")
    raise ConnectionError("no mirror delivered it.\n  " + "\n  ".join(failures))


def _get(url: str) -> bytes:
    with _connections(urllib3.util.parse_url(url)) as pool:
        response = pool.request("GET", url, retries=RETRIES, timeout=TIMEOUT, decode_content=False)
    if response.status != 200:
        raise ConnectionError(f"HTTP {response.status} {response.reason}")
    return response.data


def _connections(url: urllib3.util.Url) -> urllib3.PoolManager:
    """Through the system's proxy, which urllib3 does not look for by itself."""
    proxy = getproxies().get(url.scheme or "")
    if not proxy or proxy_bypass(url.host or ""):
        return urllib3.PoolManager()
    address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    login = urllib3.make_headers(proxy_basic_auth=address.auth and unquote(address.auth))
    return urllib3.ProxyManager(address.url, proxy_headers=login)


def _read(path: Path, source: Source) -> bytes:
    if (content := source.content(path.read_bytes())) is None:
        raise DlzooError(
            f"{path} is damaged, or holds other data: its checksum is wrong. "
            f"Move it away so that it is downloaded again, or replace it with {source.urls[0]}"
        )
    return content
