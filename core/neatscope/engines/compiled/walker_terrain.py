"""The ground of Gymnasium's BipedalWalker, from the same random numbers as its `_generate_terrain`.

It is a row of points, joined by edges. Stretches of grass alternate, in Hardcore, with obstacles made of boxes.
"""

import numpy as np

from neatscope.engines.compiled.jit import Record, inlined, kernel, struct
from neatscope.engines.compiled.physics.ground import add_box, set_edge
from neatscope.engines.compiled.seeding import integer, uniform

PIXELS = 30.0  # to the metre
EDGES = 199
EDGE_WIDTH = 14 / PIXELS  # also the unit in which obstacles are measured
GROUND_LEVEL = 400 / PIXELS / 4  # where the ground starts, and what it drifts back to
START_PAD = 20  # the flat points at the start
PIT_DEPTH = 4
STAIR_WIDTH = 4
CLOUD_DRAWS = 110  # the random numbers that Gymnasium spends on its sky

GRASS, STUMP, STAIRS, PIT = range(4)

# Where the ground has got to.
PEN = struct(point=int, height=float, slope=float)


@kernel
def make_terrain(world: Record, generator: Record, pen: Record, hardcore: bool) -> None:
    world.box_count = 0
    pen.point, pen.height, pen.slope = 0, GROUND_LEVEL, 0.0
    _grow_grass(world, generator, pen, START_PAD)
    kind = GRASS
    while pen.point <= EDGES + 1:  # Gymnasium also chooses a stretch that would start just beyond the end.
        length = integer(generator, 5, 10)
        kind = integer(generator, STUMP, PIT + 1) if hardcore and kind == GRASS else GRASS
        if pen.point > EDGES:
            break
        if kind == GRASS:
            _draw(world, pen, pen.height)
            _grow_grass(world, generator, pen, length - 1)
        elif kind == STUMP:
            _add_stump(world, generator, pen)
        elif kind == STAIRS:
            _add_stairs(world, generator, pen)
        else:
            _add_pit(world, generator, pen)
    for _ in range(CLOUD_DRAWS):
        uniform(generator, 0.0, 1.0)


@kernel
def _draw(world: Record, pen: Record, height: float) -> None:
    """Adds the next point, unless it is beyond the end."""
    if 0 < pen.point <= EDGES:
        set_edge(world, pen.point - 1, (pen.point - 1) * EDGE_WIDTH, pen.height, pen.point * EDGE_WIDTH, height)
    pen.point, pen.height = pen.point + 1, height


@kernel
def _grow_grass(world: Record, generator: Record, pen: Record, points: int) -> None:
    """A damped random walk."""
    for _ in range(points):
        pen.slope = 0.8 * pen.slope + 0.01 * np.sign(GROUND_LEVEL - pen.height)
        if START_PAD < pen.point <= EDGES:
            pen.slope += uniform(generator, -1.0, 1.0) / PIXELS
        _draw(world, pen, pen.height + pen.slope)


@inlined
def _add_stump(world: Record, generator: Record, pen: Record) -> None:
    x, y, size = pen.point * EDGE_WIDTH, pen.height, integer(generator, 1, 3)
    add_box(world, x, y, x + size * EDGE_WIDTH, y + size * EDGE_WIDTH)
    for _ in range(size):
        _draw(world, pen, y)


@inlined
def _add_stairs(world: Record, generator: Record, pen: Record) -> None:
    """The edges make a ramp under the steps."""
    x, y = pen.point * EDGE_WIDTH, pen.height
    rise = 1 if uniform(generator, 0.0, 1.0) > 0.5 else -1
    steps = integer(generator, 3, 5)
    for step in range(steps):
        left, right = x + step * STAIR_WIDTH * EDGE_WIDTH, x + (step + 1) * STAIR_WIDTH * EDGE_WIDTH
        add_box(world, left, y + (step * rise - 1) * EDGE_WIDTH, right, y + step * rise * EDGE_WIDTH)
    _draw(world, pen, y)
    for point in range(1, steps * STAIR_WIDTH):
        _draw(world, pen, y + (point - rise) / STAIR_WIDTH * rise * EDGE_WIDTH)


@inlined
def _add_pit(world: Record, generator: Record, pen: Record) -> None:
    """Two walls, which hide the steep edges into and out of the pit."""
    x, y, width = pen.point * EDGE_WIDTH, pen.height, integer(generator, 3, 5)
    floor = y - PIT_DEPTH * EDGE_WIDTH
    for offset in (0.0, width * EDGE_WIDTH):
        add_box(world, x + offset, floor, x + EDGE_WIDTH + offset, y)
    _draw(world, pen, y)
    for _ in range(width):
        _draw(world, pen, floor)
    _draw(world, pen, y)
