"""A Markdown page with the tables and figures that go beside it."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from matplotlib.figure import Figure

from neatscope.exports.report.figures import figure_bytes
from neatscope.exports.tables import csv_text
from neatscope.reading import printable
from neatscope.studies.inference import Estimate

PAGE = "report.md"
MARK = "<!-- Written by `neatscope report`, which replaces this page when it is run again. -->"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.3f}"


def with_interval(found: Estimate | None) -> str:
    if found is None:
        return "–"
    if found.low is None or found.high is None:
        return number(found.mean)
    return f"{number(found.mean)} [{number(found.low)}, {number(found.high)}]"


def escaped(name: str) -> str:
    """A user's words, so that Markdown shows them as they are."""
    return re.sub(r"([\\`*_\[\]<>|#&])", r"\\\1", printable(name))


class Document:
    def __init__(self, title: str) -> None:
        self._lines = [MARK, "", f"# {escaped(title)}", ""]
        self._attached: dict[str, Callable[[], str | bytes]] = {}

    def section(self, heading: str, words: str) -> None:
        self._lines += [f"## {heading}", "", words, ""]

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        self._lines += [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
        self._lines.append("")

    def csv(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self._attached[f"{name}.csv"] = partial(csv_text, header, list(rows))

    def figure(self, name: str, figure: Figure) -> None:
        self._attached |= {f"{name}.{kind}": partial(figure_bytes, figure, kind) for kind in ("png", "svg")}
        self._lines += [f"![{name}]({name}.png)", ""]

    def files(self) -> dict[str, Callable[[], str | bytes]]:
        """What makes each file, by its name."""
        return self._attached | {PAGE: lambda: "\n".join(self._lines)}
