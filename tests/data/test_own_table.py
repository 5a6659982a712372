from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.data.readers import table_files
from dlzoo.data.stored_rows import StoredRows
from dlzoo.data.user.splitting import Splitting
from dlzoo.runs.loading import build_data


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "Sample ID": np.arange(500, 560),
            "mass": np.where(np.arange(60) % 7, rng.normal(4000, 500, 60).round(1), np.nan),
            "island": rng.choice(["Dream", "Île, sud", None], 60),
            "seen": pd.date_range("2024-01-01", periods=60),
            "stamp": 1_700_000_000 + rng.integers(99, size=60),
            "species": np.repeat(["Adélie", "Gentoo", "None"], 20),
        }
    )


def read(*settings, path="x.csv", model="autoencoder"):
    return build_data(
        compose([f"model={model}", "dataset=table", f"dataset.path={path}", *settings])
    )


def prepared(data):
    return [(data.spec.prepare(s.x), s.y) for s in (data.train, data.val, data.test)]


def test_each_column_is_read_for_what_it_is_and_reported(frame, caplog):
    caplog.set_level("INFO", "dlzoo")
    frame.to_csv("x.csv", index=False)
    spec = read("dataset.target=SPECIES").spec
    assert (spec.columns, spec.carried) == (["mass", "island", "stamp"], ["Sample ID", "seen"])
    assert spec.categories == {"island": ["", "Dream", "Île, sud"]}
    assert (spec.classes, spec.gappy, spec.shape) == (["Adélie", "Gentoo", "None"], [0], (6,))
    assert "mass: numbers, some missing, from " in caplog.text and "seen: dates" in caplog.text


SAVERS = {
    "x.tsv": lambda f: f.to_csv("x.tsv", sep="\t", index=False, na_rep="NA"),
    "x.xlsx": lambda f: f.to_excel("x.xlsx", index=False, startrow=2, startcol=1),
    "x.parquet": lambda f: f.astype({"island": "category"}).to_parquet("x.parquet"),
    "semicolons.csv": lambda f: f.to_csv("semicolons.csv", sep=";", decimal=",", index=False),
    "index.csv": lambda f: f.to_csv("index.csv", encoding="utf-8-sig", lineterminator="\r\n"),
    "title.csv": lambda f: Path("title.csv").write_bytes(
        f"Penguins,,\n\n{f[:30].to_csv()}  \n,,,,,\n{f[30:].to_csv()}".encode()
    ),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_clean_csvs_data(frame, name):
    frame.to_csv("x.csv", index=False)
    SAVERS[name](frame)
    clean, other = read("dataset.target=species"), read("dataset.target=species", path=name)
    torch.testing.assert_close(prepared(other), prepared(clean), rtol=0, atol=0)


def test_reading_in_blocks_changes_nothing(frame, monkeypatch):
    frame.drop(columns="stamp").to_csv("x.csv", index=False)
    whole = read("dataset.target=species")
    monkeypatch.setattr(table_files, "_block_rows", lambda columns: 7)
    assert read("dataset.target=species").spec == whole.spec


def test_numbers_are_standardised_by_the_training_split_alone(frame):
    frame[["stamp", "mass"]].fillna(1).to_csv("x.csv", index=False)
    data = read("dataset.target=mass")
    for values in prepared(data)[0]:
        assert values.mean().abs() < 1e-6 and values.std(correction=0) == pytest.approx(1)


def test_preparing_and_restoring_gives_the_rows_back(frame):
    frame.to_csv("x.csv", index=False)
    spec, rows = read("dataset.ignore=[species]").spec, frame.dropna().copy()
    rows.loc[rows.index[0], "mass"] = 50_000
    again = spec.as_returned(spec.prepare(spec.store(rows[rows.columns[::-1]])))
    assert again[:, 1].tolist() == rows.island.tolist()
    np.testing.assert_allclose(again[:, 0].astype(float), rows.mass, rtol=1e-5)
    np.testing.assert_allclose(again[:, 2].astype(float), rows.stamp, rtol=0, atol=1e-3)


def test_a_category_matches_in_any_case_and_a_new_one_sets_no_unit(frame):
    frame[["island"]].to_csv("x.csv")
    spec = read().spec
    units = spec.prepare(spec.store(pd.DataFrame({"ISLAND": ["DREAM ", "Biscoe", None]})))
    assert (spec.units, units.tolist()) == ("binary", [[0, 1, 0], [0, 0, 0], [1, 0, 0]])


@pytest.mark.parametrize(
    ("target", "settings", "classes"),
    [
        ([3, 5, 7] * 20, "", [3, 5, 7]),
        (["01", "02"] * 30, "", ["01", "02"]),
        (["a", "A", "b", None] * 15, "", ["A", "b"]),
        (["a", "A", None] * 20, "dataset.categorical=[species]", ["A", "a"]),
        ([3, 5, 7] * 20, "dataset.task=regression", None),
        (np.arange(60) % 30, "", None),
        ([0.5, 1.5] * 30, "dataset.task=classification", ["0.5", "1.5"]),
        (["NA", "EU"] * 30, "", ["EU", "NA"]),
        (["1", "2", "3+"] * 20, "", ["1", "2", "3+"]),
    ],
)
def test_the_target_is_labels_as_spelt_or_values(frame, target, settings, classes):
    frame.assign(species=target).to_csv("x.csv", index=False)
    assert read("dataset.target=species", *settings.split()).spec.classes == classes


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("buying,doors\nhigh,more\nlow,2\nhigh,more\nlow,3\n", ["buying", "doors"]),
        ("name,colour,age\nBob,red,\nAl,blue,3\nJo,red,4\n", ["name", "colour", "age"]),
        ("0,1,2,label\n0.5,1,2,7\n3,4,5,8\n", ["0", "1", "2", "label"]),
        ("Station,Melbourne\nday,rain\n1,0\n2,5\n", ["day", "rain"]),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", ["column_1", "column_2", "column_3"]),
        ("a,g\n1,x|y\n2,z|y\n3,x;z\n", ["a", "g"]),
        ("a b c\n1 0 1\n0 0 1\n", ["a", "b", "c"]),
        (",a,b\nr1,x,y\nr2,z,w\n", ["column_1", "a", "b"]),
        (
            "land,1960,1961,1962,1963\n" + "x,5,4,6,5\n" * 6,
            ["land", "1960", "1961", "1962", "1963"],
        ),
        ("'a'\t'b'\n1\t2\n", ["a", "b"]),
        ("p,x,s\ne,x,y\ne,b,s\np,b,y\n", ["column_1", "column_2", "column_3"]),
    ],
)
def test_the_header_is_found_or_found_to_be_absent(tmp_path, text, columns):
    (tmp_path / "x.csv").write_text(text)
    assert table_files.read_table(tmp_path / "x.csv", table_files.Reading()).names == columns


@given(st.lists(st.integers(1, 40), min_size=2, max_size=6), st.integers(0, 9))
def test_the_split_is_a_stratified_partition_that_trains_on_every_class(sizes, seed):
    labels = np.repeat(np.arange(len(sizes) + 1), [*sizes, 20])
    train, val, test = Splitting(0.15, 0.2, seed).rows(StoredRows(None, labels), labels)
    assert sorted([*train, *val, *test]) == list(range(len(labels)))
    assert set(labels[train]) == set(labels)
    assert (
        abs(np.bincount(labels[test], minlength=len(sizes) + 1) - 0.2 * np.bincount(labels)).max()
        < 2
    )


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda f: f.assign(mass=[*f.mass[:-1], "heavy"]), "", "line 61: 'heavy' in column mass"),
        (lambda f: f.assign(mass=[*f.mass[:-1], np.inf]), "", "line 61: 'inf' in column mass"),
        (lambda f: f, "dataset.target=specie", "Did you mean species"),
        (lambda f: f[:20], "dataset.target=species", "one class, Adélie"),
        (lambda f: f, "dataset.target=seen", "60 different labels"),
        (lambda f: f.assign(mass=[f"{n} kg" for n in range(60)]), "", "line 2: '0 kg' in column"),
        (lambda f: f.assign(mass=["unknown"] * 40 + [*range(20)]), "", "line 2: 'unknown'"),
        (lambda f: f.astype(str).replace("559", "Total"), "", "line 61 holds totals"),
        (lambda f: f[:5], "", "5 usable rows"),
        (lambda f: f[["seen"]], "", "no column to learn from. seen: dates"),
        (lambda f: f.rename(columns={"stamp": "mass"}), "", "2 columns named 'mass'"),
    ],
)
def test_an_unfit_table_is_refused_with_its_cause(frame, change, settings, message):
    change(frame).to_csv("x.csv", index=False)
    with pytest.raises(DlzooError, match=message):
        read(*settings.split())


@pytest.mark.parametrize("name", ["x.xlsx", "x.parquet"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_text("a,b\n1,2\n")
    with pytest.raises(DlzooError, match=f"Can't read .*{name}"):
        read(path=name)


@pytest.mark.parametrize("encoding", ["cp1252", "gb18030"])
def test_another_encoding_is_refused_until_it_is_named(frame, encoding):
    frame.to_csv("x.csv"), frame.to_csv("other.csv", encoding=encoding)
    with pytest.raises(DlzooError, match=r"not UTF-8 text.*dataset\.encoding=NAME"):
        read(path="other.csv")
    spec = read(f"dataset.encoding={encoding}", path="other.csv").spec
    assert spec == replace(read().spec, encoding=encoding)
    assert spec.store("other.csv").nan_to_num().equal(read().spec.store("x.csv").nan_to_num())


def test_a_shuffled_index_is_no_input_and_a_footnote_no_example(frame, tmp_path):
    (tmp_path / "x.csv").write_text(frame[["stamp"]].sample(frac=1).to_csv() + "Source: a survey\n")
    data = read()
    assert (data.spec.columns, len(data.train) + len(data.val) + len(data.test)) == (["stamp"], 60)


def test_the_notation_that_training_found_settles_a_later_doubt(tmp_path):
    (tmp_path / "x.csv").write_text("a\tb\n" + "5.016\t0,5\n7.016\t1,5\n" * 10)
    (tmp_path / "new.csv").write_text("a\tb\n5.016\t1\n")
    assert read().spec.store("new.csv").tolist() == [[5016, 1]]
