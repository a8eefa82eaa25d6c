"""Values over time, one line high."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.segment import Segment

from neatscope.genomes.network import Floats
from neatscope_tui.widgets.drawing import Drawing, Line

LEVELS = "▁▂▃▄▅▆▇"


def sparkline(values: Sequence[float], low: float, high: float) -> str:
    steps = len(LEVELS) / (high - low or 1.0)
    return "".join(LEVELS[min(max(int((value - low) * steps), 0), len(LEVELS) - 1)] for value in values)


class Trace(NamedTuple):
    label: str
    module: int | None
    values: Floats
    low: float
    high: float


class Traces(Drawing):
    """Actions on the left and modules on the right. Each trace is swept from left to right, like a heart monitor."""

    def __init__(self) -> None:
        super().__init__(id="traces", classes="panel")
        self._sides: Sequence[Sequence[Trace]] = ((), ())
        self._step = 0

    def load(self, actions: Sequence[Trace], modules: Sequence[Trace]) -> None:
        self._sides = (actions, modules)
        self.refresh(layout=True)

    def show(self, step: int) -> None:
        self._step = step
        self.redraw()

    def get_content_height(self, *sizes: object) -> int:
        return max(*map(len, self._sides), 1)

    def draw(self, width: int, height: int) -> list[Line]:
        lines: list[Line] = [[] for _ in range(height)]
        margins = [min(max((len(one.label) for one in side), default=0), width // 6) for side in self._sides]
        span = max((width - sum(margins)) // 2 - 9, 1)
        start = self._step // span * span
        for traces, labels in zip(self._sides, margins, strict=True):
            for y, line in enumerate(lines):
                if y >= len(traces):
                    line.append(Segment(" " * (labels + span + 9)))
                    continue
                label, module, values, low, high = traces[y]
                style, recent = self.palette.module(module), values[start : self._step + 1].tolist()
                line += [
                    Segment(f"{label[:labels]:{labels}} ", style),
                    *(Segment(level, style) for level in _pieces(sparkline(recent, low, high).ljust(span))),
                    Segment(f"{recent[-1]:+6.2f}  "[:8]),
                ]
        return lines


def _pieces(text: str) -> list[str]:
    """Short segments, so that only the end of a trace is sent again."""
    return [text[start : start + 8] for start in range(0, len(text), 8)]
