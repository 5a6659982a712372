import numpy as np
import pytest

from dlzoo import DlzooError
from dlzoo.data.arrays import read_rows, write_rows


@pytest.mark.parametrize(
    "text",
    [
        "0.5,1,2\n3,4,5\n",
        "a,b,c,\n0.5,1,2,\n3,4,5,\n",
        "\ufeffa, b, c\r\n0.5, 1, 2\r\n\r\n,,\r\n3, 4, 5\r\n",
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
        ("1,\n3,4\n", "line 1"),
        ("1,2\n3,4,5\n", "line 2 has 3 cells"),
        ("1,234;5\n", "decimals or thousands"),
        ("a,b\n", "no rows"),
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
def test_written_rows_read_back_exactly(tmp_path, name):
    rows = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)
    write_rows(tmp_path / name, rows, "code")
    np.testing.assert_array_equal(read_rows(tmp_path / name), rows)


def test_a_label_cannot_become_a_formula(tmp_path):
    write_rows(tmp_path / "x.csv", np.array(["=1+1", "Coat"]), "prediction")
    assert (tmp_path / "x.csv").read_text() == "prediction\n'=1+1\nCoat\n"
