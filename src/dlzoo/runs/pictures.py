"""From a figure to a file."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image


@contextmanager
def drawing_any_text() -> Iterator[None]:
    """Users' labels may be in any script, and their dollar signs are not mathematics."""
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def as_png(figure: Figure) -> bytes:
    (canvas := FigureCanvasAgg(figure)).draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.save(file := io.BytesIO(), "png", compress_level=3)
    return file.getvalue()
