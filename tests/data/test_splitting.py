"""Folds, groups and test files: no row or group is in two splits, and only training is fitted."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.config.schema import check
from dlzoo.runs.loading import build_data


def config_of(*settings, dataset="table", path="x.csv"):
    where = [f"dataset.path={path}"] if path else []
    return compose(["model=rbm", f"dataset={dataset}", *where, *settings])


def read(*settings, **where):
    return build_data(config_of(*settings, **where))


def first_column(data):
    return [split.x[:, 0].long().tolist() for split in (data.train, data.val, data.test)]


@pytest.fixture
def visits():
    """30 patients with 1 to 5 visits. `visit` and `who` are inputs by which a test knows them."""
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(30), rng.integers(1, 6, 30))
    frame = pd.DataFrame({"who": who, "visit": np.arange(len(who)), "patient_id": who + 1000})
    frame = frame.assign(ill=(who % 3 == 0).astype(int), level=rng.normal(size=len(who)).round(3))
    frame.to_csv("x.csv", index=False)
    return frame


@pytest.mark.parametrize("target", ["ill", "level", "null"])
@pytest.mark.parametrize("group", ["null", "patient_id"])
def test_five_folds_test_every_row_once_and_fit_only_their_training_rows(visits, target, group):
    settings = f"dataset.target={target}", f"dataset.group={group}", "dataset.folds=5"
    folds = [read(*settings, f"dataset.fold={fold}") for fold in range(5)]
    assert sorted(row for data in folds for row in data.test.x[:, 1].tolist()) == [*visits.visit]
    for data in folds:
        rows = [split.x[:, 1].long().tolist() for split in (data.train, data.val, data.test)]
        assert sorted([*rows[0], *rows[1], *rows[2]]) == [*visits.visit]
        assert data.spec.split_sizes == [len(part) for part in rows]
        assert data.spec.centres[1] == pytest.approx(np.mean(rows[0]))
        if group != "null":
            assert sum(len(set(part)) for part in first_column(data)) == 30
        elif target == "ill":
            assert abs(data.test.y.sum() - visits.ill.sum() / 5) < 1
    reseeded = read(*settings, "dataset.seed=1")
    assert first_column(reseeded)[2] != first_column(folds[0])[2]
    assert len({data.spec.content_digest for data in (*folds, reseeded)}) == 1


def test_groups_and_their_copies_stay_in_one_split_and_the_column_is_no_input(visits):
    copies = visits.assign(patient_id=visits.patient_id + 500)
    pd.concat([visits, copies]).to_csv("x.csv", index=False)
    data = read("dataset.target=ill", "dataset.group=patient_id")
    assert [len(set(part)) > 2 for part in first_column(data)] == [True] * 3
    assert sum(len(set(part)) for part in first_column(data)) == 30
    assert (data.spec.columns, data.spec.carried) == (["who", "visit", "level"], ["patient_id"])


def test_other_groups_are_other_data_to_a_stored_run(visits):
    data = build_data(config := config_of("dataset.group=patient_id"))
    assert first_column(build_data(config, data.spec)) == first_column(data)
    visits.assign(patient_id=visits.visit % 20).to_csv("x.csv", index=False)
    with pytest.raises(DlzooError, match="has changed"):
        build_data(config, data.spec)


def test_an_array_can_give_the_groups(visits):
    np.savez("x.npz", x=visits[["who", "visit"]], y=visits.ill, patient=visits.who)
    data = read("dataset.group=patient", dataset="arrays", path="x.npz")
    assert sum(len(set(part)) for part in first_column(data)) == 30


@pytest.mark.parametrize("spelling", ["{}", "P-{}"])
def test_a_repeating_id_is_pointed_out_and_is_no_input(visits, caplog, spelling):
    visits.assign(patient_id=visits.patient_id.map(spelling.format)).to_csv("x.csv", index=False)
    assert "patient_id" not in read("dataset.target=ill").spec.columns
    assert "dataset.group=patient_id" in caplog.text
    assert "patient_id" in read("dataset.categorical=[patient_id]").spec.categories


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("dataset.target=[ill,level] dataset.task=classification", "must all be numbers"),
        ("dataset.fold=2", "needs dataset.folds=3"),
        ("dataset.folds=5 dataset.test_path=x.csv", "both give the test split"),
        ("dataset.folds=5 dataset.group=ill", "2 separate examples or groups"),
        ("dataset.group=ill", "2 separate examples or groups"),
        ("dataset.group=ill dataset.target=ill", "one column twice"),
        ("dataset.group=patient_id dataset.test_path=x.csv", "line 2: '1000' .* training file"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(visits, settings, message):
    with pytest.raises(DlzooError, match=message):
        read(*settings.split())


@pytest.mark.parametrize(
    ("dataset", "sizes"),
    [("digits", ""), ("curves", "dataset.size=40 dataset.test_size=10 dataset.val_size=5")],
)
def test_a_built_in_set_is_pooled_into_folds(dataset, sizes):
    def examples(*splits):
        return sorted(row.numpy().tobytes() for split in splits for row in split.x)

    whole, *folds = (
        read(*sizes.split(), *settings, dataset=dataset, path=None)
        for settings in ([], ["dataset.folds=2"], ["dataset.folds=2", "dataset.fold=1"])
    )
    assert examples(folds[0].test, folds[1].test) == examples(whole.train, whole.val, whole.test)
    assert examples(folds[0].train, folds[0].val) == examples(folds[1].test)


def test_the_overlapping_windows_of_a_series_are_not_pooled(visits):
    series = "dataset=series", "dataset.path=x.csv", "dataset.target=level", "dataset.date=null"
    with pytest.raises(DlzooError, match="can't be pooled"):
        build_data(compose(["model=lstm", *series, "+dataset.folds=5"]))


def test_a_seed_is_refused_where_it_would_change_nothing():
    with pytest.raises(DlzooError, match="one fixed split"):
        read("dataset.seed=1", dataset="digits", path=None)


def test_a_config_from_before_folds_is_the_same_run():
    config = config_of(dataset="digits", path=None)
    values = config.as_dict()
    del values["dataset"]["folds"], values["dataset"]["fold"], values["dataset"]["seed"]
    assert check(values).identity() == config.identity()


def test_a_test_file_is_only_tested_and_can_move_but_not_change(visits, caplog):
    visits[:60].to_csv("x.csv", index=False)
    visits[59:][visits.columns[::-1]].to_csv("test.csv", index=False)
    data = build_data(config := config_of("dataset.target=ill", "dataset.test_path=test.csv"))
    assert data.test.x[:, 1].tolist() == [*visits.visit[59:]]
    assert data.test.y.tolist() == [*visits.ill[59:]]
    assert len(data.train) + len(data.val) == 60
    assert f"1 of the {len(data.test)} examples" in caplog.text
    Path("test.csv").rename("moved.csv")
    moved = config.moved({"dataset.test_path": "moved.csv"})
    assert moved.identity() == config.identity()
    assert build_data(moved, data.spec).test.x.equal(data.test.x)
    visits[61:].to_csv("moved.csv", index=False)
    with pytest.raises(DlzooError, match=r"moved\.csv has changed"):
        build_data(moved, data.spec)


def test_arrays_and_images_take_a_test_file_that_lacks_a_class():
    pixels = np.random.default_rng(0).integers(256, size=(24, 4, 4), dtype=np.uint8)
    labels = np.array(["cat", "dog"] * 10 + ["dog"] * 4)
    np.savez("train.npz", x=pixels[:20], y=labels[:20])
    np.savez("test.npz", x=pixels[20:], y=labels[20:])
    for n, (image, label) in enumerate(zip(pixels, labels, strict=True)):
        (folder := Path("train" if n < 20 else "test", label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{n}.png")
    for dataset, suffix in (("arrays", ".npz"), ("images", "")):
        data = read(f"dataset.test_path=test{suffix}", dataset=dataset, path=f"train{suffix}")
        assert data.test.x[:, 0].equal(torch.from_numpy(pixels[20:]))
        assert (data.test.y.tolist(), data.spec.split_sizes) == ([1] * 4, [17, 3, 4])


def test_a_frame_in_memory_is_split_as_its_file_is(visits):
    settings = "dataset.target=[ill,level]", "dataset.group=patient_id", "dataset.folds=3"
    given = build_data(config_of(*settings, dataset="memory", path=None), given=visits)
    assert first_column(given) == first_column(read(*settings))
    assert given.spec.value_names == ["ill", "level"]
