"""dlzoo beside other work: in someone's program, in threads, and next to other commands."""

import logging
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure

import dlzoo
from dlzoo.config import paths
from dlzoo.reporting import console, pictures
from dlzoo.runs import building, recorder
from dlzoo.runtime import files
from dlzoo.runtime.files import atomic_write, write_bytes

MLP = ["model=mlp", "model.hidden=8", "trainer.epochs=1", "device=cpu"]


def test_the_first_fit_leaves_the_random_states_alone():
    script = (
        "import random, numpy, dlzoo\n"
        "random.seed(1); numpy.random.seed(1)\n"
        f"dlzoo.fit(*{MLP})\n"
        "print(random.random(), numpy.random.rand())"
    )
    last = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1]
    assert last == f"{random.Random(1).random()} {np.random.RandomState(1).rand()}"


def test_fits_in_threads_keep_their_own_logs(monkeypatch):
    both_training, finish = threading.Barrier(2, timeout=60), recorder.Recorder.finish

    def finish_together(self):
        both_training.wait()
        logging.getLogger("dlzoo").info(f"a word from {self.folder.path.name}")
        both_training.wait()
        return finish(self)

    monkeypatch.setattr(recorder.Recorder, "finish", finish_together)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: dlzoo.fit(*MLP, f"output_dir={name}"), ["first", "second"]))
    for name in ("first", "second"):
        text = Path(name, "train.log").read_text()
        assert text.count("a word from") == 1 and f"a word from {name}" in text


def test_every_log_has_what_was_said_while_reading_the_data(command, monkeypatch):
    call = building.targets.call

    def call_with_a_remark(section, kind, *arguments, **offers):
        if kind == "dataset":
            logging.getLogger("dlzoo.data").info("3 rows are odd")
        return call(section, kind, *arguments, **offers)

    monkeypatch.setattr(building.targets, "call", call_with_a_remark)
    command("train", *MLP, "output_dir=alone")
    assert command("train", "-m", *MLP, "seed=0,1", "output_dir=s").count("3 rows are odd") == 1
    for run in ("alone", "s/0", "s/1"):
        assert Path(run, "train.log").read_text().count("3 rows are odd") == 1


@pytest.mark.parametrize(
    ("second", "output"),
    [
        ("predict input=x.npy", "out.csv"),
        ("encode input=x.npy", "out.csv"),
        ("sample", "out.csv"),
        ("export", "out.onnx"),
    ],
)
def test_of_two_commands_with_one_output_the_second_is_refused(
    command, monkeypatch, dbn_run, second, output
):
    np.save("x.npy", np.zeros((3, 64)))
    words, load, refusals = [f"run={dbn_run.path}", f"output=to/{output}"], dlzoo.load, []

    def load_while_another_starts(*arguments, **options):
        monkeypatch.setattr(dlzoo, "load", load)
        with pytest.raises(SystemExit, match="Another command is writing") as refusal:
            command(*second.split(), *words)
        refusals.append(refusal)
        if output == "out.onnx":
            raise dlzoo.DlzooError("The first fails later.")
        return load(*arguments, **options)

    monkeypatch.setattr(dlzoo, "load", load_while_another_starts)
    if output == "out.onnx":
        with pytest.raises(SystemExit, match="fails later"):
            command("export", *words)
        assert refusals and not list(Path("to").iterdir())
    else:
        assert "Wrote 3 rows" in command("predict", "input=x.npy", *words)
        assert refusals and [file.name for file in Path("to").iterdir()] == [output]


def test_two_writers_never_share_a_partial_file(tmp_path):
    with atomic_write(path := tmp_path / "file") as first:
        first.write(b"first")
        write_bytes(path, b"second")
        assert path.read_bytes() == b"second"
    assert path.read_bytes() == b"first" and list(tmp_path.iterdir()) == [path]


def test_a_file_that_is_briefly_open_elsewhere_is_still_replaced(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError(), PermissionError()]

    def replace_as_on_windows(self, target):
        if refusals:
            raise refusals.pop()
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", replace_as_on_windows)
    monkeypatch.setattr(files, "PAUSES_FOR_OPEN_FILE", (0, 0))
    write_bytes(tmp_path / "file", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"


def test_printed_commands_are_quoted_for_windows_too(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        printed = paths.for_shell(r"resume=my runs\a", r"b\c")
    assert printed == r'"resume=my runs\a" b\c'


def drawn(*labels):
    """The pictures of some labels, and the messages about them."""
    with console.remembering() as messages, pictures.drawing_any_text():
        figures = [Figure((2, 1)) for _ in labels]
        for figure, label in zip(figures, labels, strict=True):
            figure.add_subplot().set_yticks([0.5], [label])
        return list(map(pictures.as_png, figures)), messages


@pytest.fixture
def installed(monkeypatch):
    """The system's fonts, as a list that starts empty."""
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: fonts)
    pictures._installed_fonts.cache_clear()
    yield (fonts := [])
    pictures._installed_fonts.cache_clear()


def test_a_label_is_drawn_with_an_installed_font_that_has_it(installed):
    boxes, messages = drawn("の", "の plain")  # STIX has this letter, and the usual font does not
    assert len(messages) == 1 and "No installed font has の" in messages[0].getMessage()

    Path("damaged.ttf").write_text("no font")
    installed += ["damaged.ttf", f"{matplotlib.get_data_path()}/fonts/ttf/STIXGeneral.ttf"]
    pictures._installed_fonts.cache_clear()
    letters, messages = drawn("の")
    assert letters[0] != boxes[0] and not messages
