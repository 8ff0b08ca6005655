"""Plots for reports, as inline SVG. Importing this loads matplotlib."""

import io
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

ACCENT, MUTED = "#1f5fa8", "#8a93a0"

_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # A $ in a name is a dollar sign.
    "svg.fonttype": "none",  # Text stays text, which the browser can show in any script.
    "svg.hashsalt": "lacuna",  # The same plot gives the same bytes.
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.markersize": 4.5,
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
# matplotlib's settings are global, and a server draws in several threads.
_DRAWING = threading.RLock()


@contextmanager
def drawing(title: str, *, width: float, height: float = 2.9) -> Iterator[Axes]:
    """Axes to draw on, with sizes in inches. Call `as_svg` before leaving the block."""
    with _DRAWING, style.context(["default", _STYLE]):
        axes = Figure((width, height), layout="constrained").add_subplot()
        axes.set_title(title)
        yield axes


def as_svg(axes: Axes) -> Markup:
    """An `svg` element. matplotlib escapes the text in it."""
    text = io.StringIO()
    figure = axes.figure.figure
    with warnings.catch_warnings():
        # matplotlib's font only measures the text.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure.savefig(text, format="svg", metadata=_NO_METADATA)
    svg = text.getvalue()
    return Markup(svg[svg.index("<svg") :])


def tick_text(text: str) -> str:
    """A user's text on at most two short lines, so that it leaves room for the plot."""
    printable = "".join(character if character.isprintable() else " " for character in text[:200])
    return textwrap.fill(printable, 32, max_lines=2, placeholder="…")
