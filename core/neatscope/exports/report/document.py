"""One page, as Markdown and as HTML, with the tables and figures that go beside it."""

import base64
import html
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from importlib.resources import files

from markdown_it import MarkdownIt
from matplotlib.figure import Figure

from neatscope.exports.plotting import figure_bytes
from neatscope.exports.tables import csv_text
from neatscope.reading import printable

PAGE = "report.md"
WEB_PAGE = "report.html"
MARK = "<!-- Written by `neatscope report`, which replaces this page when it is run again. -->"


def escaped(words: object) -> str:
    """A user's words, so that Markdown shows them as they are."""
    return re.sub(r"([\\`*_\[\]<>|#&~$])", r"\\\1", printable(str(words)))


def quoted(name: str) -> str:
    """A condition's name in a sentence."""
    return f"“{escaped(name)}”"


class Document:
    """Text is Markdown, so whatever a user wrote goes through `escaped`. Table cells are escaped here."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._blocks = [f"# {escaped(title)}"]
        self._attached: dict[str, Callable[[], str | bytes]] = {}
        self._drawings: dict[str, Callable[[], bytes]] = {}  # as SVG, by the name of the PNG

    def section(self, heading: str, *paragraphs: str) -> None:
        self._blocks += [f"## {heading}", *paragraphs]

    def paragraph(self, text: str) -> None:
        self._blocks.append(text)

    def bullets(self, items: Iterable[str]) -> None:
        if text := "\n".join(f"- {item}" for item in items):
            self._blocks.append(text)

    def code(self, language: str, text: str) -> None:
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
        self._blocks.append("\n".join([fence + language, *map(printable, text.strip().split("\n")), fence]))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """None is shown as a dash, and a column that holds nothing else is left out."""
        columns = [column for column in zip(header, *rows, strict=True) if any(cell is not None for cell in column[1:])]
        lines = [[_cell(cell) for cell in line] for line in zip(*columns, strict=True)]
        if lines:
            lines.insert(1, ["---"] * len(columns))
            self._blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))

    def figure(self, name: str, figure: Figure, description: str) -> None:
        drawing = cache(partial(figure_bytes, figure, "svg"))
        self._attached |= {f"{name}.png": partial(figure_bytes, figure, "png"), f"{name}.svg": drawing}
        self._drawings[f"{name}.png"] = drawing
        self._blocks.append(f"![{description}]({name}.png)")

    def csv(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        cells = [[printable(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
        self._attached[f"{name}.csv"] = partial(csv_text, header, cells)

    def attach(self, name: str, text: str) -> None:
        self._attached[name] = lambda: text

    def files(self) -> dict[str, Callable[[], str | bytes]]:
        """What makes each file, by its name. The marked page is first, so that a report cut short can be replaced."""
        return {PAGE: lambda: "\n\n".join([MARK, *self._blocks]) + "\n", **self._attached, WEB_PAGE: self._html}

    def _html(self) -> str:
        """With its style and figures inside, so that it can be sent as one file."""
        body = MarkdownIt("commonmark", {"html": False}).enable("table").render("\n\n".join(self._blocks))
        for name, drawing in self._drawings.items():
            data = base64.b64encode(drawing()).decode()
            body = body.replace(f'<img src="{name}"', f'<img src="data:image/svg+xml;base64,{data}"')
        style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
        return (
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{html.escape(printable(self._title))}</title>\n<style>\n{style}</style>\n"
            f"</head>\n<body>\n{body}</body>\n</html>\n"
        )


def _cell(value: object) -> str:
    if value is None:
        return "–"
    return escaped(value) if isinstance(value, str) else str(value)
