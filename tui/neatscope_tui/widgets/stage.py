"""One frame of a replay."""

from collections.abc import Sequence

import numpy as np

from neatscope.analysis.replay import Replay
from neatscope.genomes.network import Floats
from neatscope_tui.widgets.canvas import Canvas
from neatscope_tui.widgets.drawing import Drawing, Line

# For each kind of body: the metres from the bottom of the view to its top, and where the bottom is.
VIEWS = {"walker": (4.6, None), "lander": (14.0, 0.0), "acrobot": (4.3, -2.15)}


class Stage(Drawing):
    def __init__(self, family: str) -> None:
        super().__init__(id="stage", classes="panel")
        self._family, self._step, self._notice = family, 0, ""
        self._replay: Replay | None = None

    def show(self, replay: Replay | None, step: int, notice: str = "") -> None:
        self._replay, self._step, self._notice = replay, step, notice
        self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        replay, canvas = self._replay, Canvas(width, height)
        if replay is None or not (replay.shapes or replay.pictures):
            return self.message(self._notice or "this environment cannot draw itself", width, height)
        if replay.shapes:
            self._draw_bodies(canvas, replay)
        else:
            self._draw_picture(canvas, replay)
        canvas.text(
            1, 0, f"step {self._step + 1:<5} return {replay.rewards[: self._step + 1].sum():.1f}", self.palette.muted
        )
        return canvas.lines()

    def _draw_bodies(self, canvas: Canvas, replay: Replay) -> None:
        shapes, ground = replay.shapes[self._step], np.array(replay.ground)
        (tall, bottom), (x, y) = VIEWS[self._family], np.mean(shapes[0], axis=0)
        if self._family == "lander" and canvas.height < 30:  # Too small to show it all: move in, and follow it.
            tall, bottom = 6.0, max(y - 3.5, 0.0)
        if self._family == "walker":
            tall = max(tall, canvas.height / 5)
        scale = canvas.height * 4 / tall
        wide = canvas.width * 2 / scale
        if bottom is None:
            # The walker crosses a page of ground at a time. A scrolling one would repaint it all in each frame.
            page = max(wide - 3.0, 1.0)
            left = x // page * page - 1.5
            bottom = float(np.interp(np.linspace(left, left + wide, 30), *ground.T).min()) - tall / 12
        else:
            left = (ground[0, 0] + ground[-1, 0] - wide) / 2 if wide > np.ptp(ground[:, 0]) - 2 else x - wide / 2

        def dots(points: "Floats | Sequence[tuple[float, float]]") -> Floats:
            return (np.array(points) - (left, bottom + tall)) * (scale, -scale)  # type: ignore[no-any-return]

        near = ground[(ground[:, 0] > left - 5) & (ground[:, 0] < left + wide + 5)]
        if len(near) > 1:
            canvas.path(dots(near), self.palette.good, dashed=self._family == "acrobot")
        for index, shape in enumerate(shapes):
            canvas.path(
                dots(shape),
                self.palette.accent if index > len(shapes) // 2 else None if index == 0 else self.palette.module(0),
            )

    def _draw_picture(self, canvas: Canvas, replay: Replay) -> None:
        """A dot for each pixel that is not the background."""
        picture = replay.pictures[min(self._step // replay.picture_stride, len(replay.pictures) - 1)]
        scale = min(canvas.width * 2 / picture.width, canvas.height * 4 / picture.height)
        grey = np.array(
            picture.convert("L").resize((max(int(picture.width * scale), 1), max(int(picture.height * scale), 1)))
        )
        y, x = np.nonzero(np.abs(grey - np.median(grey)) > 24)
        canvas.dots(x + canvas.width - grey.shape[1] // 2, y + canvas.height * 2 - grey.shape[0] // 2, None)
