import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import torch
from helpers import TINY_DBN
from hypothesis import settings

import dlzoo
from dlzoo.__main__ import main
from dlzoo.data import download

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")

# Tiny models gain nothing from threads, and commands started by tests must count the same.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    """Every test starts seeded, in its own folder, and can download from this machine only."""

    def local_only(url, get=download._get):
        assert urlsplit(url).hostname == "127.0.0.1", f"a test tried to download {url}"
        return get(url)

    monkeypatch.setattr(download, "_get", local_only)
    monkeypatch.setattr(download, "RETRIES", download.RETRIES.new(backoff_factor=0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)


REAL_DATA = os.environ.get("DLZOO_DATA") and Path(os.environ["DLZOO_DATA"]).expanduser().absolute()


@pytest.fixture
def real_data():
    """Gives the data folder, or skips the test unless it has the named data set."""

    def having(name):
        if not (REAL_DATA and (REAL_DATA / name).is_dir()):
            pytest.skip(f"set DLZOO_DATA to a folder that holds {name}/")
        return REAL_DATA

    return having


@pytest.fixture(scope="session")
def dbn_run(tmp_path_factory):
    return dlzoo.fit(*TINY_DBN, f"output_dir={tmp_path_factory.mktemp('dbn')}")


@pytest.fixture(scope="session")
def autoencoder_run(tmp_path_factory):
    settings = [*TINY_DBN, "model=autoencoder", "model.hidden=[32,4]"]
    return dlzoo.fit(*settings, f"output_dir={tmp_path_factory.mktemp('autoencoder')}")


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["dlzoo", *map(str, arguments)])
        monkeypatch.setattr(sys, "path", list(sys.path))
        main()
        return capsys.readouterr().out

    return run
