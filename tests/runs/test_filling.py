"""An RBM on a mixed table, and the filling of gaps."""

import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import torch

import dlzoo
from dlzoo import DlzooError
from dlzoo.data.specs.skew import Unskewing
from dlzoo.reporting.board import Board

QUICK = {"rbm": "trainer.epochs=40 trainer.lr=0.05 trainer.gibbs_steps=2 model.hidden=8"}
QUICK["autoencoder"] = "model.hidden=[16,2] trainer.pretrain.epochs=0 trainer.finetune.epochs=30"
INPUTS = ["x", "y", "kind", "flag"]


def table(rows=400, seed=0):
    """y is twice x, and the kind goes with x and fixes the flag."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=rows)
    x = (4 * kind + rng.normal(size=rows)).round(2)
    columns = {"x": x, "y": (2 * x + rng.normal(0, 0.1, rows)).round(2), "flag": 5 * (kind > 0)}
    frame = pd.DataFrame(columns | {"kind": np.array(["low", "mid, so", "=top"])[kind]})
    return frame.assign(id=[f"{n:04}" for n in range(rows)])[["id", *INPUTS]]


def with_gaps(frame):
    """One in each of the first half of the rows."""
    n = np.arange(len(frame))[:, None]
    return frame.mask((n % 4 + 1 == np.arange(5)) & (n < len(frame) / 2))


def fitted(model, folder):
    with_gaps(table()).to_csv(path := folder / "rows.csv", index=False)
    words = [f"model={model}", "dataset=table", f"dataset.path={path}", "dataset.keep=[id]"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Board, "add_figures", lambda *_: None)
        dlzoo.fit(*words, *QUICK[model].split(), output_dir=str(folder / "run"))
    return dlzoo.load(folder / "run")


@pytest.fixture(scope="module")
def rbm(tmp_path_factory):
    return fitted("rbm", tmp_path_factory.mktemp("rbm"))


def test_the_density_of_a_mixed_table_adds_up_to_one(rbm):
    assert rbm.spec.layout == [0, 0, 2, 3]
    x, off = (grid.ravel() for grid in np.mgrid[-8:16:0.2, -3:3:0.03])
    rows = pd.DataFrame({"x": x, "y": 2 * x + off})
    rows = [rows.assign(kind=k, flag=f) for k in rbm.spec.categories["kind"] if k for f in (0, 5)]
    density = np.exp(-rbm.anomaly(pd.concat(rows)) - rbm.task.tracker.log_z)
    assert density.sum() * 0.2 * 0.03 / np.prod(rbm.spec.spreads[:2]) == pytest.approx(1, abs=0.01)
    assert rbm.metrics["test/log_likelihood"] > rbm.metrics["baseline/log_likelihood"] + 3


def test_samples_are_rows_that_can_exist_with_the_datas_spread(rbm):
    rows = pd.DataFrame(rbm.sample(1000, steps=20), columns=INPUTS)
    assert set(rows.kind) == set(table().kind) and set(rows.flag) == {0, 5}
    assert rows.x.std() == pytest.approx(table().x.std(), rel=0.15)
    assert 0.07 < (rows.y - 2 * rows.x).std() < 0.25


def test_a_number_that_is_none_of_its_columns_levels_is_an_anomaly(rbm):
    assert (rbm.anomaly(table(20).assign(flag=3)) > rbm.anomaly(table(20)) + 5).all()


def test_unskewing_makes_a_skewed_column_even_and_can_be_undone():
    z = torch.stack([torch.randn(2000).mul(0.6).exp(), torch.randn(2000)], dim=1).double()
    unskewing = Unskewing.fitted(z := ((z - z.mean(dim=0)) / z.std(dim=0)))
    y = unskewing.applied(z.requires_grad_())
    assert unskewing.power[1] == 1 and y[:, 0].pow(3).mean() < z[:, 0].pow(3).mean() / 3
    torch.testing.assert_close(unskewing.undone(y), z)
    torch.testing.assert_close(unskewing.log_slopes(z), torch.autograd.grad(y.sum(), z)[0].log())


@pytest.mark.parametrize(("model", "most"), [("rbm", 0.05), ("autoencoder", 0.5)])
def test_a_frame_gets_good_guesses_and_keeps_all_else(model, most, rbm, tmp_path):
    run = rbm if model == "rbm" else fitted(model, tmp_path)
    gappy = with_gaps(true := table(200, seed=1).set_axis(range(200, 0, -1)))
    gappy = gappy.astype({"flag": "Int64", "kind": "category"}).iloc[:, ::-1]
    whole, gaps = run.fill(gappy), gappy.isna()
    assert not whole.isna().any(axis=None) and (whole.mask(gaps).x.equals(gappy.x))
    assert whole.id.equals(gappy.id) and whole.kind.dtype == gappy.kind.dtype
    assert (whole.y - true.y)[gaps.y].abs().mean() < most * true.y.std()
    assert (whole.kind.astype(str) == true.kind)[gaps.kind].mean() > 0.6
    pd.testing.assert_frame_equal(run.fill(gappy[5:7]), whole[5:7], check_dtype=False)
    rows = run.fill(gappy[INPUTS].to_numpy(object, na_value=np.nan))
    np.testing.assert_allclose(rows[:, 1].astype(float), whole.y)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_only_the_gaps_of_a_text_file_change(encoding, rbm, command):
    lines = ["A title", "", "id;note;x;y;kind;flag", '007;"a;\r\n""b""";8,00;{};{};5']
    lines += ['008;=1+1;0,10;0,2;"low";{}', "009; x ;4;8,000001;new;5"]
    text = "\r\n".join(lines)
    Path("in.csv").write_bytes(text.format("NA", "", "?").encode(encoding))
    assert "Filled 3 gaps" in command("fill", f"run={rbm.path}", "input=in.csv", "output=out.csv")
    found = Path("out.csv").read_bytes().decode(encoding)
    y = pd.read_csv(io.StringIO(found), sep=";", skiprows=2, dtype=str).y[0]
    assert found == text.format(y, "'=top", 0) and abs(float(y.replace(",", ".")) - 16) < 0.5


def test_workbooks_and_parquet_files_come_back_as_such(rbm, command):
    gappy = with_gaps(table(24))
    book = openpyxl.Workbook()
    for row in [list(gappy), *gappy.astype(object).where(gappy.notna(), None).to_numpy().tolist()]:
        book.active.append([None, *row])
    for cell in book.active["E"]:
        cell.data_type = "s" if cell.value else cell.data_type
    book.save("in.xlsx")
    gappy.to_parquet("in.parquet")
    for source, target in [("xlsx", "xlsx"), ("parquet", "parquet"), ("parquet", "csv")]:
        command("fill", f"run={rbm.path}", f"input=in.{source}", f"output=out.{target}")
    expected = rbm.fill(gappy)
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), expected)
    sheet = pd.read_excel("out.xlsx", dtype={"id": str}).iloc[:, 1:]
    pd.testing.assert_frame_equal(sheet, expected, check_dtype=False, atol=1e-3)
    np.testing.assert_allclose(pd.read_csv("out.csv").y, expected.y, atol=1e-3)
    with pytest.raises(SystemExit, match=r"ends in \.xlsx or \.csv"):
        command("fill", f"run={rbm.path}", "input=in.xlsx", "output=out.npy")


@pytest.mark.parametrize("white", [1, 16])
def test_images_are_filled_on_their_own_scale(white, autoencoder_run, dbn_run, command):
    from sklearn.datasets import load_digits

    true = (load_digits().images[:100] * white / 16).astype(np.float32)
    np.save("x.npy", x := np.where(np.random.default_rng(0).random(true.shape) < 0.1, np.nan, true))
    command("fill", f"run={autoencoder_run.path}", "input=x.npy", "output=y.npy")
    whole, gaps = np.load("y.npy"), np.isnan(x)
    assert whole.dtype == x.dtype and (whole == true)[~gaps].all()
    assert np.abs(whole - true)[gaps].mean() < 0.22 * white
    with pytest.raises(DlzooError, match="can't fill"):
        dbn_run.fill(x)


def test_a_stack_refuses_to_start_from_an_rbm_with_a_unit_for_each_column(rbm):
    words = ["dataset=table", f"dataset.path={rbm.config.dataset.path}", "dataset.keep=[id]"]
    with pytest.raises(DlzooError, match=r"model\.unit_per_column=false"):
        dlzoo.fit("model=autoencoder", *words, init_from=str(rbm.path))
