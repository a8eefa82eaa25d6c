"""Styled text, and the lines of segments that widgets draw."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from neatscope.reading import printable

Line = list[Segment]
BOLD = Style(bold=True)

_CONSOLE = Console()  # Rich needs one to wrap and render text. Nothing is printed to it.


def plain(text: object, style: Style | str = "") -> Text:
    """Anyone's words as text: never markup, and never a command to the terminal."""
    return Text(printable(str(text)), style, end="")


def lines_of(text: str) -> Text:
    """As `plain`, but it keeps the line breaks."""
    return Text("\n").join(map(plain, text.splitlines()))


def join(parts: Iterable[Text], separator: str = "  ") -> Text:
    return Text(separator, end="").join(part for part in parts if part)


def segments(text: Text) -> Line:
    return list(Segment.apply_style(text.render(_CONSOLE), _CONSOLE.get_style(text.style)))


def wrapped(texts: Iterable[Text], width: int, height: int | None = None) -> list[Text]:
    """The texts as lines that fit. If there are more than `height`, the last ends in an ellipsis."""
    lines = [line for text in texts for line in text.wrap(_CONSOLE, max(width, 1))]
    for line in lines:
        line.rstrip()
    if height is not None and len(lines) > height > 0:
        lines[height - 1].truncate(width - 1)
        lines[height - 1].append("…")
    return lines[:height]


def listed(names: Sequence[str], width: int, height: int) -> list[str]:
    """Names with commas between, in lines that break only between names. Those with no room are counted."""
    separator = "; " if any("," in name for name in names) else ", "
    for kept in range(min(len(names), width * height // 3), 0, -1):
        lines: list[str] = []
        for name in [*names[:kept], *([f"+{len(names) - kept} more"] if kept < len(names) else [])]:
            if lines and len(lines[-1]) + len(name) + 2 <= width:
                lines[-1] += separator + name
            else:
                lines.append(name if len(name) <= width else name[: width - 1] + "…")
        if len(lines) <= height:
            return lines
    return [separator.join(names)[: width - 1] + "…"] if names else []
