"""One frame of a replay."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from rich.color import Color
from rich.segment import Segment

from neatscope.analysis.replay import Replay
from neatscope.tasks.scenes import Bounds, Scene, Shape
from neatscope_tui.widgets.drawing import Drawing
from neatscope_tui.widgets.pixels import in_quadrants
from neatscope_tui.widgets.text import Line

METRES_PER_LINE = 0.27  # between a scene's least and most view
FINE = 5  # Shapes are drawn so much finer than they are shown, or each would gain a pixel all round.
LEVELS = 6  # of red, green and blue, in an environment's own picture
LEAD = 0.12  # the share of the view that lies behind a body when a new page begins
BELOW = 0.4  # the share of the spare height that lies under it on a new page
MARGIN = 0.02  # the share of the view at each edge that a body may not enter


class Stage(Drawing):
    """The view turns a page when the body reaches its edge. One that scrolled would repaint it all in each frame."""

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, classes="panel")
        self._replay: Replay | None = None
        self._step, self._notice = 0, ""
        self._view: Bounds | None = None
        self._scenery: tuple[object, Image.Image] | None = None  # what it was drawn for, and the picture

    def show(self, replay: Replay | None, step: int = 0, notice: str = "") -> None:
        if replay is not self._replay or step == 0:
            self._view = self._scenery = None
        self._replay, self._step, self._notice = replay, min(step, len(replay) - 1) if replay else 0, notice
        self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        replay = self._replay
        if replay is None or not width or not height:
            return self.message(self._notice, width, height)
        if replay.scene:
            inks = self._draw_scene(replay, replay.scene, width, height)
            colours = [None, *self.palette.materials.values()]
        elif replay.pictures:
            inks, colours = _fitted(replay.pictures[self._step // replay.picture_stride], width, height)
        else:
            return self.message("This environment cannot draw itself.", width, height)
        lines = in_quadrants(inks, colours, backgrounds=self.palette.full_colour)
        so_far = f" step {self._step + 1:<5} return {replay.rewards[: self._step + 1].sum():<7.1f} "
        _, rest = Segment.divide(lines[0], [min(len(so_far), width), width])
        return [[Segment(so_far, self.palette.muted), *rest], *lines[1:]]

    def _draw_scene(self, replay: Replay, scene: Scene, width: int, height: int) -> NDArray[np.uint8]:
        tall = min(max(height * METRES_PER_LINE, scene.least_view), scene.most_view)
        wide = tall * width / (2 * height)  # A character is twice as high as it is wide.
        bodies = replay.bodies[self._step]
        view = self._view = _follow(self._view, bodies, scene.bounds, wide, tall)
        if self._scenery is None or self._scenery[0] != (view, width, height, self.palette):
            scenery = self._paint(Image.new("L", (2 * FINE * width, 2 * FINE * height)), replay.scenery, view)
            self._scenery = (view, width, height, self.palette), scenery
        return np.asarray(self._paint(self._scenery[1].copy(), bodies, view))[FINE // 2 :: FINE, FINE // 2 :: FINE]

    def _paint(self, image: Image.Image, shapes: Sequence[Shape], view: Bounds) -> Image.Image:
        pen, materials = ImageDraw.Draw(image), self.palette.materials
        across, up = image.width / (view.right - view.left), image.height / (view.top - view.bottom)
        for material, points, filled in shapes:
            if materials[material]:
                pixels = [((x - view.left) * across, (view.top - y) * up) for x, y in points]
                ink = list(materials).index(material) + 1
                if filled:
                    pen.polygon(pixels, fill=ink)
                # A line must be a whole pixel wide, and the edge keeps a thin limb from breaking up.
                pen.line([*pixels, pixels[0]] if filled else pixels, ink, FINE // 2 if filled else FINE + 1, "curve")
        return image


def _follow(view: Bounds | None, bodies: Sequence[Shape], world: Bounds, wide: float, tall: float) -> Bounds:
    """The same view while it holds the bodies; otherwise the next page in the direction that they left it."""
    corners = np.array([point for shape in bodies if shape.material != "flame" for point in shape.points])
    (left, bottom), (right, top) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    if view and not np.allclose((view.right - view.left, view.top - view.bottom), (wide, tall)):
        view = None  # The window has been resized.
    x = _turn(view.left, wide, left, right) if view else (left + right - wide) / 2
    x = _within(x, wide, world.left, world.right)
    y = _turn(view.bottom, tall, bottom, top) if view and x == view.left else bottom - BELOW * (tall - (top - bottom))
    y = _within(y, tall, world.bottom, world.top)
    return Bounds(x, y, x + wide, y + tall)


def _turn(start: float, span: float, low: float, high: float) -> float:
    lead = min(LEAD * span, (span - (high - low)) / 2)
    if high > start + span * (1 - MARGIN):
        return low - lead
    return high + lead - span if low < start + span * MARGIN else start


def _within(start: float, span: float, low: float, high: float) -> float:
    return (low + high - span) / 2 if span >= high - low else min(max(start, low), high - span)


def _fitted(picture: Image.Image, width: int, height: int) -> tuple[NDArray[np.uint8], list[Color | None]]:
    """An environment's own picture, in a few inks. Its commonest colour is left out, as the background."""
    scale = min(width / picture.width, 2 * height / picture.height)
    size = max(int(2 * picture.width * scale), 1), max(int(picture.height * scale), 1)
    coarse = np.asarray(picture.convert("RGB").resize(size, Image.Resampling.BOX)) // (256 // LEVELS + 1)
    shades, pixels, counts = np.unique(coarse @ (LEVELS**2, LEVELS, 1), return_inverse=True, return_counts=True)
    order = np.argsort(-counts)
    inks = np.zeros((2 * height, 2 * width), np.uint8)
    top, left = (2 * height - size[1]) // 2, (2 * width - size[0]) // 2
    inks[top : top + size[1], left : left + size[0]] = np.argsort(order)[pixels].reshape(size[::-1])
    return inks, [None, *map(_colour, shades[order[1:]].tolist())]


def _colour(shade: int) -> Color:
    """None is black or white, so that each shows on either background."""
    levels = shade // LEVELS**2, shade // LEVELS % LEVELS, shade % LEVELS
    return Color.from_rgb(*(80 + 150 * level // (LEVELS - 1) for level in levels))
