"""`evaluate` reads a run's data by the run's stored spec, and so gets the splits of training."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.config.schema import check
from dlzoo.data.readers import table_files
from dlzoo.runs.loading import build_data, require_same_data

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "size": RNG.normal(size=40),
        "share": [f"{n}%" for n in RNG.integers(99, size=40)],
        "code": ["01"] * 20 + ["a", "A", "None", None] * 5,
        "y": ["Yes", "yes", "No", None] * 10,
    }
)


def config_of(dataset, path, *settings):
    return compose(["model=rbm", f"dataset={dataset}", f"dataset.path={path}", *settings])


def assert_same_splits(data, other):
    pairs = [[(s.x, s.y) for s in (d.train, d.val, d.test)] for d in (data, other)]
    torch.testing.assert_close(*pairs, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize(
    ("path", "save"),
    [
        ("x.csv", lambda frame, path: frame.to_csv(path, index=False)),
        ("x.csv", lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",")),
        ("x.xlsx", lambda frame, path: frame.to_excel(path, index=False)),
        ("x.parquet", lambda frame, path: frame.to_parquet(path)),
    ],
)
def test_the_stored_spec_gives_the_same_splits_and_notices_a_change(path, save, monkeypatch):
    monkeypatch.setattr(table_files, "_block_rows", lambda columns: 10)
    save(pd.concat([FRAME, FRAME], ignore_index=True), path)
    data = build_data(config := config_of("table", path, "dataset.target=y"))
    assert_same_splits(build_data(config, data.spec), data)
    save(pd.concat([FRAME, FRAME[::-1]], ignore_index=True), path)
    with pytest.raises(DlzooError, match="has changed"):
        build_data(config, data.spec)


def test_a_run_keeps_decisions_that_would_now_be_made_otherwise():
    FRAME.to_csv("x.csv", index=False)
    cased = build_data(
        config_of("table", "x.csv", "dataset.target=y", "dataset.categorical=[y,code]")
    )
    older, config = (
        replace(cased.spec, percent=None),
        config_of("table", "x.csv", "dataset.target=y"),
    )
    assert older.classes == ["No", "Yes", "yes"]
    assert_same_splits(build_data(config, older), cased)
    with pytest.raises(DlzooError):
        require_same_data(config, build_data(config).spec, older)


def test_a_config_from_before_copies_were_kept_together_splits_them_as_then():
    np.save("x.npy", np.tile(RNG.normal(size=(40, 3)), (2, 1)))
    values = config_of("arrays", "x.npy").as_dict()
    del values["dataset"]["copies"], values["dataset"]["missing"]
    apart = build_data(config_of("arrays", "x.npy", "dataset.copies=apart"))
    assert_same_splits(build_data(check(values), apart.spec), apart)


def test_an_older_run_still_takes_a_file_that_is_plainly_in_the_other_notation(tmp_path):
    FRAME[["size"]].to_csv("x.csv", index=False)
    older = replace(build_data(config_of("table", "x.csv")).spec, percent=None)
    (tmp_path / "new.csv").write_text("size;b\n12,5;1\n3;1\n")
    assert older.store("new.csv").tolist() == [[12.5], [3]]
    (tmp_path / "new.csv").write_text("size;b\n12,5;1\n8,250;1\n")
    with pytest.raises(DlzooError, match="line 3: '8,250'"):
        older.store("new.csv")
