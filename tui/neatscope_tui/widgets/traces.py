"""Values over time, one line high."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.segment import Segment

from neatscope.genomes.network import Floats
from neatscope_tui.widgets.drawing import Drawing
from neatscope_tui.widgets.text import Line, plain, segments

LEVELS = "▁▂▃▄▅▆▇"
CONTACT_LEVELS = "·■"
STEPS_PER_COLUMN = 2
VALUE_WIDTH = 7


def sparkline(values: Sequence[float], low: float, high: float, levels: str = LEVELS) -> str:
    steps = len(levels) / (high - low or 1.0)
    return "".join(levels[min(max(int((value - low) * steps), 0), len(levels) - 1)] for value in values)


class Trace(NamedTuple):
    label: str
    module: int | None  # gives its colour
    values: Floats  # one for each step
    low: float
    high: float
    is_contact: bool = False  # a line of a gait diagram


class Traces(Drawing):
    """The present is at the right."""

    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(id=id, classes="panel")
        self.retitle(title)
        self._traces: Sequence[Trace] = ()
        self._step = 0

    def load(self, traces: Sequence[Trace]) -> None:
        self._traces = traces
        self.show(min([self._step, *(len(trace.values) - 1 for trace in traces)]))

    def show(self, step: int) -> None:
        self._step = step
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        traces = self._traces[:height]
        margin = min(max((len(trace.label) for trace in traces), default=0), width // 2)
        span = max(width - margin - VALUE_WIDTH - 1, 1)
        self.caption(f"{len(traces)} of {len(self._traces)}" if len(traces) < len(self._traces) else "")
        lines = []
        for label, module, values, low, high, is_contact in traces:
            style = self.palette.muted if module is None else self.palette.module(module)
            recent = values[: self._step + 1 : STEPS_PER_COLUMN][-span:].tolist()
            curve = sparkline(recent, low, high, CONTACT_LEVELS if is_contact else LEVELS).rjust(span)
            name = plain(label, style)
            name.truncate(margin, overflow="ellipsis", pad=True)
            value = (
                ("down" if values[self._step] else "up")
                if is_contact
                else f"{values[self._step]:+.2f}"[: VALUE_WIDTH - 1]
            )
            lines.append([*segments(name), Segment(" "), Segment(curve, style), Segment(value.rjust(VALUE_WIDTH))])
        return lines
