"""Lines in braille dots, with text on top and shading behind."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from neatscope.reading import printable
from neatscope_tui.palette import Swatch
from neatscope_tui.widgets.text import Line

BRAILLE = 0x2800
DOT_VALUES = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
LONGEST_PATH = 10_000  # dots
NO_WIDTH = "\u200b"  # holds the second column of a wide letter


class Canvas:
    """`width` × `height` characters, each 2 × 4 dots. A character takes the style drawn in it last."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self._dots = np.zeros((height * 4, width * 2), bool)
        self._letters = np.zeros((height, width), int)
        self._inks = np.zeros((height, width), int)
        self._fills = np.full((height, width), ord(" "))
        self._papers = np.zeros((height, width), int)
        self._styles = {Style.null(): 0}

    def _number(self, style: Style) -> int:
        return self._styles.setdefault(style, len(self._styles))

    def path(self, points: ArrayLike, style: Style) -> None:
        """Through points that are given in dots."""
        corners = np.asarray(points, float)
        reached = np.concatenate([[0.0], np.cumsum(np.abs(np.diff(corners, axis=0)).max(axis=1))])
        along = np.arange(0.0, min(reached[-1], LONGEST_PATH) + 0.5, 0.5)
        x, y = (np.floor(np.interp(along, reached, axis) + 0.5).astype(int) for axis in corners.T)
        inside = (x >= 0) & (x < self.width * 2) & (y >= 0) & (y < self.height * 4)
        self._dots[y[inside], x[inside]] = True
        self._inks[y[inside] // 4, x[inside] // 2] = self._number(style)

    def text(self, column: int, row: int, words: str, style: Style) -> None:
        if cell_len(words) != len(words) or not words.isprintable():
            words = "".join((letter + NO_WIDTH)[: cell_len(letter)] for letter in printable(words))
        start, end = max(column, 0), min(column + len(words), self.width)
        if 0 <= row < self.height and start < end:
            self._letters[row, start:end] = [ord(letter) for letter in words[start - column : end - column]]
            self._inks[row, start:end] = self._number(style)

    def cells(self, column: int, row: int, swatches: Sequence[Swatch]) -> None:
        """Many short texts side by side, at one go. Their letters must be one column wide."""
        self.text(column, row, "".join(words for words, _ in swatches), Style.null())
        inks = [self._number(style) for words, style in swatches for _ in words][: max(self.width - column, 0)]
        if 0 <= row < self.height:
            self._inks[row, column : column + len(inks)] = inks

    def shade(self, columns: slice | int, rows: slice | int, swatch: Swatch) -> None:
        """Fills what is behind the dots and the text."""
        self._fills[rows, columns] = ord(swatch[0])
        self._papers[rows, columns] = self._number(swatch[1])

    def lines(self) -> Sequence[Line]:
        dots = np.einsum("rycx,yx->rc", self._dots.reshape(self.height, 4, self.width, 2), DOT_VALUES)
        codes = np.where(self._letters, self._letters, np.where(dots, BRAILLE + dots, self._fills))
        styles, lines = list(self._styles), []
        for row, inks, papers in zip(codes.astype("<u4"), self._inks.tolist(), self._papers.tolist(), strict=True):
            text, line, start = row.tobytes().decode("utf-32-le"), [], 0
            for (ink, paper), run in groupby(zip(inks, papers, strict=True)):
                end = start + len(list(run))
                style = styles[paper].background_style + styles[ink] if ink and paper else styles[ink or paper]
                line.append(Segment(text[start:end], style))
                start = end
            lines.append(line)
        return lines
