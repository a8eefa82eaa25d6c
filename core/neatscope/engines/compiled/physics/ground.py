"""The fixtures that never move: a line of edges, and boxes."""

from neatscope.engines.compiled.jit import Real, Record, inlined, kernel
from neatscope.engines.compiled.lane_math import all_lanes, larger, smaller, sqrt
from neatscope.engines.compiled.lanes import lanes
from neatscope.engines.compiled.physics.layout import F32, FIRST_EDGE, ONE, ZERO

ROUNDING_MARGIN = F32(0.01)  # in edge widths


@kernel
def set_edge(world: Record, index: int, x1: float, y1: float, x2: float, y2: float) -> None:
    edge = world.ground[FIRST_EDGE + index]
    edge.x1, edge.y1, edge.x2, edge.y2 = x1, y1, x2, y2
    dx, dy = edge.x2 - edge.x1, edge.y2 - edge.y1
    edge.length = sqrt(dx * dx + dy * dy)
    edge.nx, edge.ny = -dy / edge.length, dx / edge.length
    edge.bottom = smaller(edge.y1, edge.y2)


@kernel
def add_box(world: Record, left: float, bottom: float, right: float, top: float) -> None:
    box = world.ground[world.box_count]
    box.x1, box.y1, box.x2, box.y2, box.bottom = left, top, right, top, bottom
    box.nx, box.ny, box.length, box.is_box = ZERO, ONE, box.x2 - box.x1, True
    world.box_count += 1


@inlined
def edges_between(model: Record, left: Real, right: Real) -> tuple[int, int]:
    """A range of `world.ground` that holds all the edges between two x values."""
    first = larger(left / model.edge_width - ROUNDING_MARGIN, ZERO)
    end = larger(right / model.edge_width + (ONE + ROUNDING_MARGIN), ZERO)
    return FIRST_EDGE + int(smaller(first, model.edge_count)), FIRST_EDGE + int(smaller(end, model.edge_count))


@inlined
def stays_clear(start: Record, end: Record, fixture: Record, distance: Real) -> bool:
    """Whether two sets of vertices, and all between them, are further than `distance` above or beside a fixture."""
    x0, y0 = lanes(start).x - fixture.x1, lanes(start).y - fixture.y1
    x1, y1 = lanes(end).x - fixture.x1, lanes(end).y - fixture.y1
    height = smaller(x0 * fixture.nx + y0 * fixture.ny, x1 * fixture.nx + y1 * fixture.ny)
    along0, along1 = x0 * fixture.ny - y0 * fixture.nx, x1 * fixture.ny - y1 * fixture.nx
    above: bool = all_lanes(height > distance)
    before: bool = all_lanes(larger(along0, along1) < -distance)
    beyond: bool = all_lanes(smaller(along0, along1) > fixture.length + distance)
    return above | before | beyond
