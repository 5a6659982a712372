import re

import pytest
import torch

from dlzoo import DlzooError, data
from dlzoo.data.builtin import corpora
from dlzoo.data.builtin.strings import scatter
from dlzoo.data.builtin.time_lags import SYMBOLS, legal_successors
from dlzoo.data.specs.sequences import present
from dlzoo.data.splits import Split
from dlzoo.tasks import task_for

REBER = "B(TS*X(XT*VP)*(S|XT*VV)|PT*V(PXT*V)*(V|PS))E"


def text(tmp_path, content, tokens="characters", words=100, window=4):
    (tmp_path / "x.txt").write_bytes(content.encode() if isinstance(content, str) else content)
    return data.text(str(tmp_path / "x.txt"), tokens, words, window, None, 0.1, 0.1)


def tokens_of(split):
    numbers = torch.cat([split.x[0, :1], split.y.flatten()])
    return numbers[numbers >= 0].tolist()


def test_the_adding_problem_is_the_1997_one():
    split = data.adding(100, 3000, 1, 0, val_size=0).train
    values, markers = split.x.nan_to_num().unbind(2)
    lengths, places = present(split.x).sum(dim=1), (markers == 1).nonzero()[:, 1].view(-1, 2)
    assert (lengths.min(), lengths.max()) == (100, 110)
    assert places.amax(dim=0).tolist() == [9, 49]
    assert (markers[torch.arange(3000), lengths - 1] == -1).all()
    assert (values[markers[:, 0] == 1, 0] == 0).all() and (markers[:, 0].abs() == 1).all()
    torch.testing.assert_close(split.y[:, 0], 0.5 + (values * (markers == 1)).sum(dim=1) / 4)


def test_a_sum_is_wrong_if_it_misses_by_the_papers_tolerance():
    adding = data.adding(10, 2, 500, 0, val_size=0)
    half = torch.nn.Linear(1, 1)
    half.forward = lambda x: torch.full((len(x), 1), 0.5)
    expected = ((adding.test.y - 0.5).abs() >= 0.04).double().mean().item()
    assert task_for(half, adding.spec).score(adding.test, "t")["t/error"] == expected


def test_reber_strings_are_grammatical_and_the_test_ones_are_new():
    reber = data.reber(200, 100, 0, val_size=0)
    train, test = (
        {"B" + "".join(SYMBOLS[n] for n in row if n >= 0) for row in split.y.tolist()}
        for split in (reber.train, reber.test)
    )
    assert all(re.fullmatch(f"B([TP]){REBER}\\1E", string) for string in train | test)
    assert not train & test


def test_legal_successors_remember_the_second_symbol():
    legal = legal_successors(torch.tensor([[SYMBOLS.index(s) for s in "BPBTXSEP"]]))[0]
    spelt = [
        "".join(s for s, allowed in zip(SYMBOLS, row, strict=True) if allowed) for row in legal
    ]
    assert spelt == ["TP", "B", "TP", "SX", "SX", "E", "P", "E"]


def test_the_grammar_fails_a_model_that_forgets_the_second_symbol():
    reber, model = data.reber(1, 80, 0, val_size=0), torch.nn.Identity()

    def error(seen):
        model.every_step = lambda x, state: (legal_successors(seen(x.clone())).float(), [])
        return task_for(model, reber.spec).score(reber.test, "t")["t/error"]

    assert error(lambda x: x) == 0
    always_t = error(lambda x: x.index_fill_(1, torch.tensor([1]), SYMBOLS.index("T")))
    assert always_t == (reber.test.x[:, 1] == SYMBOLS.index("P")).double().mean().item()


def test_a_digit_string_is_labelled_from_left_to_right():
    squares = torch.zeros(10, 1, 28, 28, dtype=torch.uint8)
    squares[..., 4:24, 4:24] = torch.arange(1, 11).view(10, 1, 1, 1)
    strings = scatter(Split(squares, torch.arange(10)), 50, torch.Generator().manual_seed(0))
    for image, labels in zip(strings.x, strings.y, strict=True):
        inks = image[0].amax(dim=0).unique_consecutive()
        assert [*(inks[inks > 0] - 1).tolist(), 10] == labels[labels >= 0].tolist()
        assert image.count_nonzero() == 400 * inks.count_nonzero()
    assert set(present(strings.y).sum(dim=1).tolist()) == {4, 5, 6}


def test_the_splits_of_a_text_in_any_script_spell_it_again(tmp_path, monkeypatch):
    monkeypatch.setattr(corpora, "PIECE", 7)
    content = "床前明月光 é 🙂\nx" * 9
    read = text(tmp_path, "\ufeff" + content.replace("\n", "\r\n").replace("é", "e\u0301"))
    assert (
        "".join(read.spec.spell(tokens_of(s)) for s in (read.train, read.val, read.test)) == content
    )


def test_the_vocabulary_of_words_comes_from_the_training_split(tmp_path, monkeypatch):
    monkeypatch.setattr(corpora, "PIECE", 5)
    read = text(tmp_path, "once the  cat the dog\n" + "the cat the dog\n" * 8 + "new " * 5, "words")
    assert read.spec.classes == ["<unk>", "the", "cat", "dog", "\n"]
    assert read.spec.spell(tokens_of(read.train)).startswith(" <unk> the cat the dog\nthe cat")
    assert tokens_of(read.test) == [0] * 5


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("", {}, "0 characters, too few for dataset.window=4"),
        ("abcdefghij" * 5, {"window": 45}, "training split has 41 characters, and needs 46"),
        ("é".encode("latin-1") * 50, {}, "not UTF-8"),
        (
            "".join(f"第{n}行没有空格\n" for n in range(50)),
            {"tokens": "words"},
            "tokens=characters",
        ),
    ],
)
def test_an_unfit_text_is_refused_with_the_mend(tmp_path, content, settings, message):
    with pytest.raises(DlzooError, match=message):
        text(tmp_path, content, **settings)


def test_the_chorales_have_the_published_sizes(real_data):
    jsb = data.jsb(real_data("jsb_chorales"), ["unused"])
    steps = [int(present(s.y).sum()) + len(s) for s in (jsb.train, jsb.val, jsb.test)]
    assert steps == [13_807, 4_602, 4_725]


def test_the_treebank_has_the_published_sizes(real_data):
    ptb = data.ptb(real_data("ptb"), ["unused"], 32, None)
    assert [len(tokens_of(s)) for s in (ptb.train, ptb.val, ptb.test)] == [929_589, 73_760, 82_430]
    assert ptb.spec.outputs == 10_000


def test_shakespeares_test_split_is_nanogpts_validation_split(real_data):
    plays = data.shakespeare(real_data("tinyshakespeare"), ["unused"], 64, 256, val_size=0)
    assert [len(tokens_of(s)) for s in (plays.train, plays.test)] == [1_003_854, 111_540]
