"""Tables that could be misread in silence: each is read rightly, counted, or refused by place."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import torch

from dlzoo import DlzooError
from dlzoo.config.compose import compose
from dlzoo.data.readers import table_files
from dlzoo.runs.loading import build_data


def read(*settings, path="x.csv", dataset="table"):
    model = "lstm" if dataset == "series" else "autoencoder"
    words = [f"model={model}", f"dataset={dataset}", f"dataset.path={path}", *settings]
    return build_data(compose(words))


def trained_on(frame, *settings):
    frame.to_csv("x.csv", index=False)
    return read(*settings).spec


def written(text, name="new.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.fixture(autouse=True)
def every_message(caplog):
    caplog.set_level("INFO", "dlzoo")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def people(rng):
    sex, age = rng.choice(["female", "male"], 60), rng.integers(20, 70, 60)
    return pd.DataFrame({"name": [f"p{n}" for n in range(60)], "sex": sex, "age": age})


def test_a_number_in_the_other_notation_is_refused_and_changes_no_other(rng):
    prices = pd.DataFrame({"price": [f"{p:,.2f}" for p in rng.uniform(1000, 9000, 60)]})
    spec = trained_on(prices)
    assert spec.store(written('price\n"8,250"\n')).tolist() == [[8250]]
    with pytest.raises(DlzooError, match=r"line 3: '12,5' in column price .* decimal point"):
        spec.store(written('price\n"8,250"\n"12,5"\n'))
    assert spec.store(written("price;x\n1.250,5;1\n12,5;2\n")).tolist() == [[1250.5], [12.5]]
    for twofold in ("8,250", "8.250"):  # even with no other cell to show that it is in doubt
        with pytest.raises(DlzooError, match=f"line 2: '{twofold}' in column price"):
            spec.store(written(f"price;x\n{twofold};1\n"))
    [(_, block)] = spec.blocks(Path(written("price;x\n8,250;1\n12,5;2\n")), decimal="comma")
    assert spec.store(block).tolist() == [[8.25], [12.5]]


def test_a_run_takes_the_separator_and_the_mark_that_it_trained_on_together(rng):
    pd.DataFrame(rng.normal(size=(30, 2)).round(3), columns=["a", "b"]).to_csv("x.csv", sep=";")
    assert read().spec.store(written("a;b\n1.250;1\n")).tolist() == [[1.25, 1]]


def test_dates_that_do_not_fit_the_stored_spelling_are_not_guessed_again(rng):
    days = pd.date_range("2023-01-01", periods=60)
    pd.DataFrame({"day": days, "level": rng.normal(size=60)}).to_csv("x.csv", index=False)
    spec = read(dataset="series").spec
    with pytest.raises(DlzooError, match="can't tell the day, month and year"):
        spec.timelines(pd.DataFrame({"day": days[:12].strftime("%d/%m/%Y"), "level": 1}))
    plain = pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "level": 1})
    assert spec.timelines(plain)[0].times[-1] == days[-1]


def test_a_first_row_with_only_a_category_is_not_taken_for_units(rng):
    spec = trained_on(
        pd.DataFrame({"grade": ["1", "2", "x", "y", "z"] * 8, "size": rng.normal(size=40)})
    )
    assert spec.store(written("grade,size\nx,\n1,5\n2,6\n"))[:, 0].tolist() == [2, 0, 1]
    assert spec.store(written("grade,size\n,cm\n1,5\n2,6\n"))[:, 0].tolist() == [0, 1]


@pytest.mark.parametrize(("shown_as", "value"), [("0.0%_)", 0.9), ('0"%"', 90)])
def test_a_per_cent_sign_counts_anywhere_in_a_cells_format(shown_as, value):
    spec = trained_on(pd.DataFrame({"share": [f"{n}%" for n in range(0, 90, 3)]}))
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "share", value
    book.active["A2"].number_format = shown_as
    book.save("new.xlsx")
    assert spec.store("new.xlsx").tolist() == [[90]]


@pytest.mark.parametrize("spellings", [["a"] * 30, ["a", "A"]])
def test_copies_stay_together_however_many_and_in_any_letter_case(rng, spellings):
    rows = pd.DataFrame(rng.normal(size=(15, 4)), columns=[*"abcd"])
    pd.concat([rows.assign(kind=kind) for kind in spellings]).to_csv("x.csv", index=False)
    data = read()
    assert len(data.test) and not np.isin(data.test.x[:, 0], data.train.x[:, 0]).any()


def test_flat_pixels_are_binarised_as_images_are(rng):
    pixels = rng.choice(np.array([0, 64, 255], "u1"), (200, 36))
    np.save("x.npy", pixels)
    grey, cut, drawn = (
        read(f"dataset.binarize={how}", dataset="arrays", path="x.npy")
        for how in ("none", "threshold", "sampled")
    )
    assert cut.spec.prepare(cut.test.x).equal((grey.test.x == 255).float())
    lit = drawn.spec.prepare(drawn.test.x)
    assert lit.unique().tolist() == [0, 1]
    assert lit[grey.test.x == 64].mean() == pytest.approx(0.25, abs=0.06)


@pytest.mark.parametrize(
    ("spelling", "settings", "message"),
    [
        ("{:,.0f}", "dataset.decimal=point", "line 601: '12,5' in column price"),
        ("{:,.2f}", "", "line 601: '12,5' in column price"),
        ("{:,.0f}", "", "line 2: .* either decimals or thousands"),
    ],
)
def test_one_typo_cannot_decide_a_targets_notation(rng, spelling, settings, message):
    prices = [*map(spelling.format, rng.uniform(1000, 9000, 599)), "12,5"]
    frame = pd.DataFrame({"size": rng.integers(9, size=600), "price": prices})
    with pytest.raises(DlzooError, match=message):
        trained_on(frame, "dataset.target=price", *settings.split())


def test_late_decimal_commas_decide_for_the_whole_file(monkeypatch):
    monkeypatch.setattr(table_files, "_block_rows", lambda columns: 10)
    spec = trained_on(pd.DataFrame({"a": ["1.250"] * 10 + ["2,5"] * 30, "b": 7}))
    assert (spec.decimal, spec.store("x.csv")[[0, -1], 0].tolist()) == ("comma", [1250, 2.5])


@pytest.mark.parametrize("most_columns", [0, 1000])
def test_a_category_keeps_its_spelling_however_the_file_is_parsed(monkeypatch, most_columns):
    codes = ["01"] * 20 + ["a", "b", "NA", ""] * 5
    frame = pd.DataFrame({"code": codes, "x": [1.5, None] * 20, "big": 2**60 + np.arange(40) % 2})
    whole = trained_on(frame, "dataset.categorical=[big]")
    monkeypatch.setattr(table_files, "_block_rows", lambda columns: 10)
    monkeypatch.setattr(table_files, "MOST_COLUMNS_FOR_PANDAS", most_columns)
    assert read("dataset.categorical=[big]").spec == whole
    assert whole.categories["code"] == ["", "01", "a", "b"]
    with pytest.raises(DlzooError, match="line 3 has more cells"):
        whole.store(written("code,x,big\na,1,1\na,1,1,1\n"))


def save_percents(path, shares):
    book = openpyxl.Workbook()
    book.active.append(["share"])
    for row, share in enumerate(shares, start=2):
        book.active.cell(row, 1, share).number_format = "0.0%"
    book.save(path)


def test_per_cents_mean_the_same_in_a_csv_and_a_workbook(rng):
    shares = rng.integers(1, 1000, 40) / 1000
    spec = trained_on(pd.DataFrame({"share": [f"{share:.1%}" for share in shares]}))
    save_percents("x.xlsx", shares)
    assert spec.store("x.xlsx").equal(spec.store("x.csv"))
    assert read(path="x.xlsx").spec.digest == spec.digest
    with pytest.raises(DlzooError, match=r"row 0: .* lacks the per cent sign"):
        spec.store(pd.read_excel("x.xlsx"))
    with pytest.raises(DlzooError, match=r"row 2: .* has a per cent sign"):
        trained_on(pd.DataFrame({"share": shares})).store("x.xlsx")


def test_categories_that_pandas_changes_are_matched_or_refused():
    spec = trained_on(pd.DataFrame({"code": ["01", "02", "x"] * 20, "pet": ["None", "cat"] * 30}))
    file = written("code,pet\n01,cat\n02,cat\n")
    assert spec.store(pd.read_csv(file)).equal(spec.store(file))
    with pytest.raises(DlzooError, match=r"categories None, .* keep_default_na=False"):
        spec.store(pd.read_csv("x.csv"))
    assert spec.store(pd.read_csv("x.csv", keep_default_na=False)).equal(spec.store("x.csv"))
    spec = trained_on(pd.DataFrame({"code": ["01", "1", "x"] * 20, "pet": "cat"}))
    with pytest.raises(DlzooError, match="categories 01, 1, which pandas changes"):
        spec.store(pd.read_csv(file))


def test_a_columns_kind_is_the_same_in_any_order(rng):
    dose = ["none"] * 5200 + rng.uniform(0, 9, 6800).round(2).tolist()
    frame = pd.DataFrame({"dose": dose, "late": [""] * 11_000 + ["a", "b"] * 500})
    for rows in (frame, frame.sample(frac=1, random_state=0)):
        assert trained_on(rows).categories == {"late": ["", "a", "b"]}


def test_a_recoded_column_is_refused_and_a_few_new_values_are_counted(people, caplog, monkeypatch):
    spec = trained_on(people)
    with pytest.raises(DlzooError, match=r"No value of column sex .* F, M, but .* female, male"):
        spec.store(written("sex,age\nF,30\nM,30\n"))
    monkeypatch.setattr(table_files, "_block_rows", lambda columns: 2)
    assert len(spec.store(written("sex,age\nF,30\nM,30\nmale,\n"))) == 3
    assert "sex has a category that training did not learn in 2 of the rows: F, M" in caplog.text
    assert "1 numbers are missing in columns that training always had (age)" in caplog.text


def test_totals_and_units_are_treated_as_in_training(people):
    spec = trained_on(people)
    with pytest.raises(DlzooError, match="line 3 holds totals"):
        spec.store(written("name,sex,age\nAl,male,30\nTotal,,30\n"))
    with pytest.raises(DlzooError, match="row 1 holds totals"):
        spec.store(pd.read_csv("new.csv"))
    header, rows = people.to_csv(index=False).split("\n", 1)
    for units in (",,years", "-,-,(a)", ",,%", "(text),(m/f),[years]"):
        file = written(f"{header}\n{units}\n{rows}")
        assert spec.store(file).equal(spec.store("x.csv")) and read(path=file).spec == spec


def test_a_mistake_in_the_first_row_is_not_taken_for_units(people):
    with pytest.raises(DlzooError, match="line 2: 'old' in column age"):
        trained_on(people.assign(age=["old", *people.age[1:]]))


def test_a_header_among_the_rows_is_refused_where_each_row_needs_an_answer(people):
    with pytest.raises(DlzooError, match="line 3 is a note or a header among the rows"):
        trained_on(people).store(written("sex,age\nmale,30\nsex,age\nmale,40\n"))


def test_letter_case_makes_no_new_class_or_category():
    frame = pd.DataFrame({"city": ["Rome", "Rome", "ROME", "Paris"] * 15})
    spec = trained_on(frame.assign(y=["Yes", "Yes", "yes", "No", "No"] * 12), "dataset.target=y")
    assert (spec.classes, spec.categories) == (["No", "Yes"], {"city": ["Paris", "Rome"]})


def test_a_category_matches_however_unicode_writes_it():
    spec = trained_on(pd.DataFrame({"city": ["Köln", "New York"] * 20}))
    cities = pd.DataFrame({"city": ["Ko\u0308ln", "New\u00a0York", "Ｋöln"]})
    assert spec.store(cities).tolist() == [[0], [1], [0]]


def test_a_mistake_in_a_series_first_row_does_not_make_it_the_header():
    written("\n".join(["day,level", "2019-12-31,high", *(f"{h},{h.hour}" for h in HOURS)]), "x.csv")
    with pytest.raises(DlzooError, match="line 2: 'high' in column level"):
        read(dataset="series")


def test_every_level_of_an_index_is_a_column(people):
    spec, indexed = trained_on(people), people.set_index(["name", "sex"])
    indexed.to_parquet("x.parquet")
    assert read(path="x.parquet").spec == spec and spec.store(indexed).equal(spec.store(people))
    assert spec.store(people.set_index("age")).equal(spec.store(people))
    days = pd.date_range("2024-01-01", periods=40)
    sales = pd.DataFrame({"shop": "a", "day": days, "sales": np.arange(40.0) ** 2})
    sales[::-1].set_index(["shop", "day"]).to_parquet("x.parquet")
    assert read(path="x.parquet", dataset="series").test_times[-1] == days[-1]


@pytest.mark.parametrize("hidden", [False, True])
def test_the_visible_sheet_of_data_is_read_and_named(people, caplog, hidden):
    with pd.ExcelWriter("x.xlsx") as writer:
        first = pd.concat([people, people]) if hidden else people[["name"]][:12].assign(age=1)
        first.to_excel(writer, sheet_name="First", index=False)
        people.to_excel(writer, sheet_name="2024", index=False)
        writer.book["First"].sheet_state = "hidden" if hidden else "visible"
    assert read(path="x.xlsx").spec.digest == trained_on(people).digest
    assert "sheet '2024'" in caplog.text and "dataset.sheet=NAME" in caplog.text
    assert read("dataset.sheet=First", path="x.xlsx").spec.sheet == "First"
    with pytest.raises(DlzooError, match=r"no sheet 'Frist'\. Did you mean First"):
        read("dataset.sheet=Frist", path="x.xlsx")


def test_merged_cells_share_their_value_and_a_bare_formula_is_named(people):
    people = people.sort_values("sex")
    people.to_excel("x.xlsx", index=False, startrow=1)
    book, women = openpyxl.load_workbook("x.xlsx"), (people.sex == "female").sum()
    book.active["A1"] = "A title"
    for cells in ("A1:C1", f"B3:B{2 + women}", f"B{3 + women}:B62"):
        book.active.merge_cells(cells)
    book.save("x.xlsx")
    assert read(path="x.xlsx").spec.digest == trained_on(people).digest
    book.active["C9"] = "=C8+1"
    book.save("x.xlsx")
    with pytest.raises(DlzooError, match="C9 is a formula with no stored value"):
        read(path="x.xlsx")


def test_a_cell_far_from_a_sheets_table_is_passed_over_or_refused(people):
    people.to_excel("x.xlsx", index=False)
    book, spec = openpyxl.load_workbook("x.xlsx"), trained_on(people)
    book.active["XFD2000"] = " "
    book.save("x.xlsx")
    assert spec.store("x.xlsx").equal(spec.store("x.csv"))
    book.active["A900000"] = "x"
    book.save("x.xlsx")
    with pytest.raises(DlzooError, match="stray cell in row 900000"):
        spec.store("x.xlsx")


def test_a_repeated_far_value_is_pointed_out_and_can_be_named_as_missing(rng, caplog):
    frame = pd.DataFrame(rng.normal(2, 1, (100, 2)).round(2), columns=["a", "co"])
    frame.loc[::10, "co"] = frame.loc[1::10, "a"] = -200
    trained_on(frame, "dataset.target=co")
    assert "co: the target, a value to predict, from -200 to" in caplog.text
    assert "a: -200 comes often" in caplog.text and "co: -200 comes often" in caplog.text
    spec = read("dataset.target=co", "dataset.missing=[-200]").spec
    assert spec.gappy == [0] and spec.value_means[0] == pytest.approx(2, abs=0.3)
    for given in (frame, "x.csv", frame[["a"]].to_numpy()):
        assert spec.store(given).isnan().sum() == 10


def shared_rows(data):
    rows = [{*map(tuple, split.x.tolist())} for split in (data.train, data.val, data.test)]
    return len(rows[0] & rows[1]) + len(rows[0] & rows[2]) + len(rows[1] & rows[2])


@pytest.mark.parametrize("levels", [8, 10**6])
def test_copies_of_a_row_stay_in_one_split(rng, levels, caplog):
    frame = pd.DataFrame(rng.integers(levels, size=(300, 4)), columns=[*"abcd"])
    frame["y"] = rng.integers(2, size=300)
    pd.concat([frame] * 3).to_csv("x.csv", index=False)
    data = read("dataset.target=y")
    assert shared_rows(data) == 0 and len(data.test) == pytest.approx(180, abs=9)
    assert "examples are copies of others" in caplog.text
    assert shared_rows(read("dataset.target=y", "dataset.copies=apart")) > 100


def test_rows_that_are_equal_by_chance_are_split_like_any_other(rng):
    pd.DataFrame(rng.integers(3, size=(900, 5)), columns=[*"abcde"]).to_csv("x.csv", index=False)
    assert read().test.x.equal(read("dataset.copies=apart").test.x)


def test_codes_among_numbers_are_text(rng):
    tickets = [f"PX {n}" if n % 4 == 0 else str(30_000 + 13 * n) for n in range(60)]
    spec = trained_on(pd.DataFrame({"ticket": tickets, "fare": rng.integers(99, size=60)}))
    assert (spec.columns, spec.carried) == (["fare"], ["ticket"])


@pytest.mark.parametrize("line", ["0.{0}  0.1{0}  0.2  {1}x", "1 36.{0} ? {0}"])
def test_spaces_separate_columns_that_are_mostly_numbers(line):
    file = written("".join(line.format(n % 7, "ab"[n % 2]) + "\n" for n in range(40)), "x.data")
    spec = read("dataset.target=column_4", path=file).spec
    assert spec.columns[:2] == ["column_1", "column_2"] and len(spec.store(file)) == 40


HOURS = pd.date_range("2020-01-01", periods=120, freq="h")


@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        ("year,month,day,hour,level", "%Y,%m,%d,%H,5"),
        ("year,month,day,hour,minute,level", "%Y,%m,%d,%H,0,5"),
        ("Date;Time;level", "%d/%m/%Y;%H.%M.%S;5,5"),
        ("time,level\nUTC,m", "%Y-%m-%d %H:%M,5"),
    ],
)
def test_the_hour_is_joined_to_the_date(header, spelling):
    written("\n".join([header, *HOURS.strftime(spelling)]), "x.csv")
    assert (read("dataset.target=level", dataset="series").test_times == HOURS[-24:]).all()


def test_a_series_keeps_its_notation_and_its_marks_for_missing_values(caplog):
    values = [-99 if n % 30 == 7 else f"{1000 + n:,}.5" for n in range(120)]
    pd.DataFrame({"time": HOURS, "level": values}).to_csv("x.csv", index=False)
    read(dataset="series")
    assert "level: -99 comes often" in caplog.text
    spec = read("dataset.missing=[-99]", "dataset.window=2", dataset="series").spec
    rows = 'time,level\n2021-01-01,"1,250"\n2021-01-02,-99\n2021-01-03,{}\n'
    assert spec.timelines(written(rows.format(7)))[0].filled()[:, 0].tolist() == [1250, 1250, 7]
    with pytest.raises(DlzooError, match="line 4: '12,5' in column level"):
        spec.timelines(written(rows.format('"12,5"')))


def test_a_folder_of_parquet_parts_is_one_table(people):
    Path("parts").mkdir(), Path("parts/_SUCCESS").touch()
    people[:25].to_parquet("parts/0.parquet"), people[25:].to_parquet("parts/1.parquet")
    spec = read(path="parts").spec
    assert spec == trained_on(people) and spec.store("parts").equal(spec.store(people))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_byte_order_mark_names_the_encoding(people, encoding):
    people.to_csv("x.txt", sep="\t", index=False, encoding=encoding)
    assert read(path="x.txt").spec == trained_on(people)


def test_a_spreadsheets_errors_are_missing_numbers(people):
    spec = trained_on(people.assign(age=["#DIV/0!", "#VALUE!"] * 5 + [*people.age[10:]]))
    assert (spec.gappy, spec.store("x.csv").isnan().sum()) == ([0], 10)


def test_one_long_label_does_not_widen_every_answer(people):
    spec = trained_on(people.assign(y=["x" * 10_000] + ["a"] * 59), "dataset.target=y")
    answers = spec.answers(torch.tensor([[1.0, 0.0]]).expand(100, 2), torch.zeros(100))
    assert answers.nbytes < 10_000 and answers.tolist() == ["a"] * 100
