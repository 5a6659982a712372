import numpy as np
import pytest

from dlzoo import DlzooError
from dlzoo.data.readers import rows as reader
from dlzoo.reporting.writers import numbered, write_csv, write_npy


def read_rows(path):
    return np.concatenate([*reader.read_rows(path, inputs=3)])


@pytest.mark.parametrize(
    "text",
    [
        "0.5,1,2\n3,4,5\n",
        "0.5  1 2\n3 4 5\n",
        "a,b,c,\n0.5,1,2,\n3,4,5,\n",
        "\ufeffa, b, c\r\n0.5, 1, 2\r\n\r\n3, 4, 5\r\n,,\r\n",
        "My measurements\n\na;b;c\n0,5;1;2\n3;4;5",
        "0\t1\t2\n0.5\t1\t2\n3\t4\t5\n",
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    (tmp_path / "x.csv").write_bytes(text.encode())
    assert read_rows(tmp_path / "x.csv").tolist() == [[0.5, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n3,oops\n", "line 2"),
        ("1,2\n,\n3,4\n", "line 2 lacks a value"),
        ("1,\n3,4\n", "line 1"),
        ("1,2\n3,4,5\n", "line 2 has more cells"),
        ("1,234;5\n", "decimals or thousands"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\nx,y\n3,4\n5,6\n", "line 3"),
        ("0,1\n0.1,0.9\n", "may be an example or the columns' numbers"),
        ('x\n0.5\n""\n1.5\n', "line 3"),
        ("a,b\nNA,NA\n1,2\n", "line 2"),
    ],
)
def test_a_doubtful_csv_is_refused_by_place(tmp_path, text, message):
    (tmp_path / "x.csv").write_text(text)
    with pytest.raises(DlzooError, match=message):
        read_rows(tmp_path / "x.csv")


@pytest.mark.parametrize("name", ["x.csv", "x.npy"])
def test_rows_written_in_blocks_read_back_exactly(tmp_path, name, monkeypatch):
    monkeypatch.setattr(reader, "VALUES_AT_ONCE", 20)
    rows = np.random.default_rng(0).normal(size=(1005, 3)).astype(np.float32)
    blocks = np.split(rows, [5, 50])
    if name == "x.npy":
        assert write_npy(tmp_path / name, blocks) == 1005
    else:
        assert write_csv(tmp_path / name, (numbered("code", block) for block in blocks)) == 1005
    np.testing.assert_array_equal(read_rows(tmp_path / name).astype(np.float32), rows)


def test_a_label_cannot_become_a_formula(tmp_path):
    write_csv(tmp_path / "x.csv", [{"@id": np.array(["=1+1", "Coat", "-2+3", "+1", "-"])}])
    assert (tmp_path / "x.csv").read_text().split() == ["'@id", "'=1+1", "Coat", "'-2+3", "+1", "-"]
