import gzip
import hashlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import dlzoo
from dlzoo import DlzooError
from dlzoo.data.download import Source, fetch

CONTENT = b"sixty thousand digits" * 100
PACKED = gzip.compress(CONTENT)


@pytest.fixture
def server():
    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            bodies = {"/good": PACKED, "/cut": PACKED[:20], "/other": gzip.compress(b"cats")}
            bodies |= {"/busy": PACKED, f"{self.server.url}/good": PACKED}  # the last, as a proxy
            if self.path == "/busy" and len(self.server.asked) < 3:
                return self.send_error((403, 503)[len(self.server.asked) - 1])
            if self.path not in bodies:
                return self.send_error(404)
            time.sleep(0.05)  # long enough for parallel fetches to overlap
            self.send_response(200)
            self.send_header(
                "Content-Length", len(PACKED if self.path == "/cut" else bodies[self.path])
            )
            self.end_headers()
            self.wfile.write(bodies[self.path])

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def source(server, *mirrors):
    urls = [f"{server.url}/{mirror}" for mirror in mirrors]
    return Source("digits.gz", urls, gzip.decompress, hashlib.sha256(CONTENT).hexdigest())


def test_bad_mirrors_are_passed_over(server, tmp_path):
    assert fetch(tmp_path, [source(server, "gone", "cut", "other", "good")]) == [CONTENT]
    assert (tmp_path / "digits.gz").read_bytes() == PACKED


def test_a_busy_mirror_is_asked_again_but_a_missing_file_is_not(server, tmp_path):
    with pytest.raises(DlzooError, match="404"):
        fetch(tmp_path, [source(server, "gone")])
    assert server.asked.pop() == "/gone" and not server.asked
    assert fetch(tmp_path, [source(server, "busy")]) == [CONTENT]
    assert server.asked == ["/busy"] * 3


def test_the_systems_proxy_is_used(server, tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    assert fetch(tmp_path, [source(server, "good")]) == [CONTENT]
    assert server.asked == [f"{server.url}/good"]


def test_a_failed_download_leaves_no_file(server, tmp_path):
    with pytest.raises(DlzooError, match="wrong checksum"):
        fetch(tmp_path, [source(server, "cut", "other")])
    assert not list(tmp_path.glob("*digits*"))


def test_parallel_runs_download_once(server, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: fetch(tmp_path, [source(server, "good")]), range(4)))
    assert results == [[CONTENT]] * 4
    assert server.asked == ["/good"]


def test_a_users_copy_counts_by_content_and_nothing_is_written(server, tmp_path):
    (tmp_path / "digits.gz").write_bytes(gzip.compress(CONTENT, compresslevel=1, mtime=7))
    assert fetch(tmp_path, [source(server, "good")]) == [CONTENT]
    assert server.asked == []
    assert [file.name for file in tmp_path.iterdir()] == ["digits.gz"]


@pytest.mark.parametrize(
    "wrong", [PACKED[:20], gzip.compress(b"cats"), b""], ids=["cut short", "other data", "empty"]
)
def test_a_users_wrong_file_is_refused_and_kept(server, tmp_path, wrong):
    (tmp_path / "digits.gz").write_bytes(wrong)
    with pytest.raises(DlzooError, match="damaged, or holds other data"):
        fetch(tmp_path, [source(server, "good")])
    assert (tmp_path / "digits.gz").read_bytes() == wrong


def test_with_no_mirror_the_error_says_which_files_go_where(server, tmp_path):
    with pytest.raises(DlzooError) as error:
        dlzoo.fit("dataset=mnist", f"dataset.mirrors=['{server.url}']", f"data_dir={tmp_path}")
    for part in (str(tmp_path / "mnist"), "t10k-labels-idx1-ubyte.gz", "dataset=digits"):
        assert part in str(error.value)
    assert not (tmp_path / "outputs").exists()
