"""What all the Matplotlib figures share."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from neatscope.reading import printable

PANEL_WIDTH = 3.0  # inches, without its labels
PANEL_HEIGHT = 2.3
GAP = 0.95  # inches around a panel, for its labels
DOTS_PER_INCH = 150
LONGEST_SIDE = 20_000  # pixels; a study of many conditions has tall figures


def panels(rows: int, columns: int, *, gap_across: float = GAP) -> tuple[Figure, Any]:
    """A figure and its rows × columns of axes. The gaps are fixed: a layout engine would draw it several times."""
    width = columns * PANEL_WIDTH + (columns - 1) * gap_across
    height = rows * PANEL_HEIGHT + (rows - 1) * GAP
    spacing = {"wspace": gap_across / PANEL_WIDTH, "hspace": GAP / PANEL_HEIGHT}
    figure = Figure(figsize=(width, height))
    axes = figure.subplots(rows, columns, squeeze=False, gridspec_kw=dict(left=0, right=1, bottom=0, top=1, **spacing))
    return figure, axes


def add_colour_bar(panel: Any, colours: Any, label: str, arrows: str = "neither") -> Any:
    """Beside the panel, which keeps its size. `arrows` says at which ends some values lie beyond the range."""
    return panel.figure.colorbar(colours, cax=panel.inset_axes((1.03, 0, 0.05, 1)), label=plain(label), extend=arrows)


def plain(text: str) -> str:
    """Matplotlib reads dollars as mathematics, and hides a label that starts with an underscore."""
    return " " * text.startswith("_") + printable(text).replace("$", r"\$")


def figure_bytes(figure: Figure, kind: str, dots_per_inch: int = DOTS_PER_INCH) -> bytes:
    """As `png` or `svg`. The same figure gives the same bytes, and an SVG's text can be edited."""
    data, density = io.BytesIO(), min(dots_per_inch, LONGEST_SIDE / max(figure.get_size_inches()))
    metadata = {"Date": None} if kind == "svg" else None
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "neatscope"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A name may be in any script.
        figure.savefig(data, format=kind, dpi=density, bbox_inches="tight", metadata=metadata)
    return data.getvalue()
