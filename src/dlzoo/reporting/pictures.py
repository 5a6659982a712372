"""From a figure to a file, with users' labels in any script."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from dlzoo.runtime.files import write_bytes

STYLE: Any = {
    "text.parse_math": False,
    "figure.dpi": 160,  # sharp enough to fill a slide
    "font.size": 11,
    "pdf.fonttype": 42,  # TrueType, since many publishers refuse the default Type 3
}
log = logging.getLogger(__name__)
_DRAWING = threading.RLock()  # matplotlib's settings are global, so threads take turns
_undrawn: set[str] = set()  # characters that no font had, in the pictures being drawn


@contextmanager
def drawing_any_text() -> Iterator[None]:
    """Dollar signs in labels are not mathematics, and missing characters get one message."""
    with _DRAWING, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        _undrawn.clear()
        yield
        if _undrawn:
            log.warning(
                f"No installed font has {' '.join(sorted(_undrawn)[:5])}, so the pictures show "
                "boxes in their place. Install a font for that script, such as Noto Sans."
            )


def write_figure(figure: Figure, stem: Path, figure_format: str) -> bytes:
    """Write STEM.png, and the other format beside it if one is asked for. Returns the PNG."""
    write_bytes(Path(f"{stem}.png"), png := as_png(figure))  # which also finds the fonts
    if figure_format != "png":
        figure.savefig(file := io.BytesIO(), format=figure_format)
        write_bytes(Path(f"{stem}.{figure_format}"), file.getvalue())
    return png


def as_png(figure: Figure) -> bytes:
    (canvas := FigureCanvasAgg(figure)).draw()  # which also makes the labels of the ticks
    texts = figure.findobj(Text)
    if families := _extra_families({letter for text in texts for letter in text.get_text()}):
        for text in texts:
            text.set_fontfamily([*text.get_fontfamily(), *families])
        canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.save(file := io.BytesIO(), "png", compress_level=3)
    return file.getvalue()


def _extra_families(characters: set[str]) -> list[str]:
    """Installed fonts for those characters that the usual font lacks."""
    usual = font_manager.findfont(font_manager.FontProperties())
    missing = _lacking(usual, set(filter(str.isprintable, characters)))
    families = []
    while missing and (fonts := _installed_fonts()):
        best = min(fonts, key=lambda font: len(_lacking(font.fname, missing)))
        if (left := _lacking(best.fname, missing)) == missing:
            break
        if best not in font_manager.fontManager.ttflist:
            font_manager.fontManager.addfont(best.fname)
        families.append(best.name)
        missing = left
    _undrawn.update(missing)
    return families


def _lacking(font_file: str, characters: set[str]) -> set[str]:
    font = font_manager.get_font(font_file)
    return {character for character in characters if not font.get_char_index(ord(character))}


@cache
def _installed_fonts() -> list[font_manager.FontEntry]:
    """Plain ones first. Matplotlib's own list lacks those installed since its first use."""
    fonts = []
    for file in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError):  # a damaged font, or one that holds only pictures
            fonts.append(font_manager.ttfFontProperty(font_manager.get_font(file)))
    return sorted(fonts, key=lambda font: (font.style != "normal", font.weight != 400))
