"""From a figure to a file, with users' labels in any script."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

log = logging.getLogger(__name__)
_DRAWING = threading.RLock()  # matplotlib's settings are global, so threads take turns
_undrawn: set[str] = set()  # characters that no font had, in the pictures being drawn


@contextmanager
def drawing_any_text() -> Iterator[None]:
    """Dollar signs in labels are not mathematics, and missing characters get one message."""
    with _DRAWING, matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        _undrawn.clear()
        yield
        if _undrawn:
            log.warning(
                f"No installed font has {' '.join(sorted(_undrawn)[:5])}, so the pictures show "
                "boxes in their place. Install a font for that script, such as Noto Sans."
            )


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
