"""Tables and sentences for the terminal, as Markdown and as LaTeX. Users' text stays text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.table import Table as RichTable
from rich.text import Text

from dlzoo.reporting.console import console

LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    # At the start of a row, these would be read as part of the line break before it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


@dataclass(frozen=True)
class Table:
    """`numbers` are the places of the columns that are aligned on the right."""

    header: list[str]
    rows: list[list[str]]
    numbers: Sequence[int] = ()

    def show(self) -> None:
        table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for place, heading in enumerate(self.header):
            is_number = place in self.numbers
            table.add_column(Text(heading), justify="right" if is_number else "left", no_wrap=True)
        for row in self.rows:
            table.add_row(*map(Text, row))
        table.width = console.measure(table, options=console.options.update(width=10_000)).maximum
        console.print("", table, "", crop=False)

    def as_markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "".join(f"| {' | '.join(map(_for_markdown, cells))} |\n" for cells in lines)

    def as_latex(self) -> str:
        """It needs no package."""
        sides = "".join("r" if place in self.numbers else "l" for place in range(len(self.header)))
        header, *rows = (
            " & ".join(map(_for_latex, cells)) + r" \\" for cells in [self.header, *self.rows]
        )
        lines = [rf"\begin{{tabular}}{{{sides}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
        return "\n".join([*lines, "\\end{tabular}\n"])


def markdown(tables: list[Table], sentences: list[str]) -> str:
    paragraphs = (f"{_for_markdown(sentence)}\n" for sentence in sentences)
    return "\n".join([*(table.as_markdown() for table in tables), *paragraphs])


def latex(tables: list[Table], sentences: list[str]) -> str:
    paragraphs = (f"{_for_latex(sentence)}\n" for sentence in sentences)
    return "\n".join([*(table.as_latex() for table in tables), *paragraphs])


def _for_markdown(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&~$]|\b_|_\b)", r"\\\1", " ".join(text.split()))


def _for_latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(LATEX))
