"""The manual's commands, examples and links work. Each stage is cut to two epochs."""

import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import matplotlib
import pytest

from dlzoo.config.compose import compose
from dlzoo.reporting.board import Board
from dlzoo.training.stage import Stage

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
NEEDS_MORE = re.compile(r"dataset=(?!digits|xor|flu)|--config-dir|^dlzoo search|workers=| -m ")


@pytest.fixture(autouse=True)
def short(monkeypatch):
    monkeypatch.setattr(
        Stage, "epochs", property(lambda s, whole=Stage.epochs: min(whole.fget(s), 2))
    )


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@each_page
def test_commands_run_or_at_least_have_valid_settings(page, command, monkeypatch):
    monkeypatch.setattr(Board, "add_figures", lambda *_: None)
    for block in blocks(page, "sh"):
        lines = [line for line in block.splitlines() if line.startswith("dlzoo ")]
        for words in (shlex.split(line, comments=True)[1:] for line in lines):
            runnable = not any(map(NEEDS_MORE.search, lines))
            folders = [word[4:] for word in words if word.startswith("run=")]
            if runnable and words[0] != "report" and all(Path(f).exists() for f in folders):
                command(*words)
            elif words[0] == "train" and not any(word.startswith("-") for word in words):
                assert compose(words[1:]).model.name


@each_page
def test_python_examples_run(page):
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg")
def test_the_tutorial_runs(monkeypatch, capsys):
    matplotlib.use("agg")
    monkeypatch.setitem(sys.modules, "__main__", notebook := type(sys)("__main__"))
    monkeypatch.setattr("logging.Logger.setLevel", lambda *_: None)
    for cell in json.loads((ROOT / "docs/tutorial.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), vars(notebook))
    assert "Delta rule: " in capsys.readouterr().out


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_list_of_settings_is_up_to_date():
    written = runpy.run_path(str(ROOT / "docs/write_settings.py"))["page"]()
    assert written == (ROOT / "docs/settings.md").read_text(encoding="utf-8")
