"""Lines in braille dots, with text on top."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rich.segment import Segment
from rich.style import Style

from neatscope_tui.widgets.drawing import Line

_DOT_VALUES = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])


class Canvas:
    """`width` × `height` characters, each 2 × 4 dots. A character takes the style drawn in it last."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self._dots = np.zeros((height * 4, width * 2), bool)
        self._inks = np.zeros((height, width), int)
        self._letters = np.zeros((height, width), int)
        self._styles: dict[Style | None, int] = {None: 0}

    def _ink(self, style: Style | None) -> int:
        return self._styles.setdefault(style, len(self._styles))

    def dots(self, x: NDArray[np.int_], y: NDArray[np.int_], style: Style | None) -> None:
        inside = (x >= 0) & (x < self.width * 2) & (y >= 0) & (y < self.height * 4)
        x, y = x[inside], y[inside]
        self._dots[y, x] = True
        self._inks[y // 4, x // 2] = self._ink(style)

    def path(self, points: ArrayLike, style: Style | None, *, dashed: bool = False) -> None:
        """Through points that are given in dots."""
        corners = np.asarray(points, float)
        reached = np.concatenate([[0.0], np.cumsum(np.abs(np.diff(corners, axis=0)).max(axis=1))])
        along = np.arange(0.0, min(reached[-1], 1e4) + 0.5)
        along = along[along % 5 < 2] if dashed else along
        x, y = (np.floor(np.interp(along, reached, axis) + 0.5).astype(int) for axis in corners.T)
        self.dots(x, y, style)

    def text(self, column: int, row: int, words: str, style: Style | None) -> None:
        """For letters that are one character wide."""
        start, end = max(column, 0), min(column + len(words), self.width)
        if 0 <= row < self.height and start < end:
            self._letters[row, start:end] = [ord(letter) for letter in words[start - column : end - column]]
            self._inks[row, start:end] = self._ink(style)

    def lines(self) -> Sequence[Line]:
        braille = np.einsum("rycx,yx->rc", self._dots.reshape(self.height, 4, self.width, 2), _DOT_VALUES)
        codes = np.where(self._letters, self._letters, np.where(braille, 0x2800 + braille, ord(" ")))
        styles, lines = list(self._styles), []
        for row, inks in zip(codes.astype("<u4"), self._inks.tolist(), strict=True):
            text, line, start = row.tobytes().decode("utf-32-le"), [], 0
            for ink, run in groupby(inks):
                end = start + len(list(run))
                line.append(Segment(text[start:end], styles[ink]))
                start = end
            lines.append(line)
        return lines
