"""Makes a contact when a body's enlarged bounding box (AABB) meets a fixture's.

Its purpose is not speed: the moment at which a contact is made decides its place in the order of solving.
"""

from neatscope.engines.compiled.jit import Record, inlined, kernel
from neatscope.engines.compiled.lane_math import any_lane, greatest, larger, least, smaller
from neatscope.engines.compiled.lanes import clear, lanes
from neatscope.engines.compiled.physics.bodies import origin
from neatscope.engines.compiled.physics.ground import edges_between
from neatscope.engines.compiled.physics.layout import F32, MAX_CONTACTS, POLYGON_RADIUS, ZERO

AABB_EXTENSION = F32(0.1)  # the margin on each side
AABB_MULTIPLIER = F32(2)  # an AABB also reaches this many steps of motion ahead


@inlined
def _aabbs_overlap(aabb: Record, fixture: Record) -> bool:
    margin = POLYGON_RADIUS + AABB_EXTENSION
    overlap: bool = (
        (aabb.left <= fixture.x2 + margin)
        & (aabb.right >= fixture.x1 - margin)
        & (aabb.bottom <= larger(fixture.y1, fixture.y2) + margin)
        & (aabb.top >= fixture.bottom - margin)
    )
    return overlap


@inlined
def _lacks_contact(body: Record, fixture: int) -> bool:
    lacks: bool = body.has_contact[fixture >> 3] & (1 << (fixture & 7)) == 0
    return lacks


@inlined
def _toggle_contact(body: Record, fixture: int, wanted: bool) -> None:
    """If `wanted`, flips the fixture's bit."""
    body.has_contact[fixture >> 3] ^= wanted << (fixture & 7)


@inlined
def synchronize_aabb(world: Record, body: Record, shape: Record, model: Record) -> None:
    """An AABB stays as it is until its body's sweep leaves it."""
    start, end, aabb = lanes(body.start_vertices), lanes(body.vertices), body.aabb
    if any_lane(
        (smaller(start.x, end.x) - POLYGON_RADIUS < aabb.left)
        | (larger(start.x, end.x) + POLYGON_RADIUS > aabb.right)
        | (smaller(start.y, end.y) - POLYGON_RADIUS < aabb.bottom)
        | (larger(start.y, end.y) + POLYGON_RADIUS > aabb.top)
    ):
        move_aabb(world, body, shape, model)


@kernel
def move_aabb(world: Record, body: Record, shape: Record, model: Record) -> None:
    """Fits a new AABB around the body's sweep, and makes a contact with each fixture that it newly meets."""
    start, end, aabb = lanes(body.start_vertices), lanes(body.vertices), body.aabb
    x0, y0 = origin(body.start, body.start_rotation, shape)
    x1, y1 = origin(body.position, body.rotation, shape)
    ahead_x, ahead_y = AABB_MULTIPLIER * (x1 - x0), AABB_MULTIPLIER * (y1 - y0)
    aabb.left = least(smaller(start.x, end.x)) - POLYGON_RADIUS - AABB_EXTENSION + smaller(ahead_x, ZERO)
    aabb.right = greatest(larger(start.x, end.x)) + POLYGON_RADIUS + AABB_EXTENSION + larger(ahead_x, ZERO)
    aabb.bottom = least(smaller(start.y, end.y)) - POLYGON_RADIUS - AABB_EXTENSION + smaller(ahead_y, ZERO)
    aabb.top = greatest(larger(start.y, end.y)) + POLYGON_RADIUS + AABB_EXTENSION + larger(ahead_y, ZERO)
    body.aabb_moved = True

    margin = POLYGON_RADIUS + AABB_EXTENSION
    for first, stop in ((0, world.box_count), edges_between(model, aabb.left - margin, aabb.right + margin)):
        for fixture in range(first, stop):
            # The spare contact is filled in anyway, and counted if it is new, since a branch would be hard to predict.
            spare = body.contacts[body.contact_count]
            clear(spare)
            spare.fixture, spare.enabled = fixture, True
            has_room = body.contact_count < MAX_CONTACTS - 1
            is_new = _aabbs_overlap(aabb, world.ground[fixture]) & _lacks_contact(body, fixture) & has_room
            _toggle_contact(body, fixture, is_new)
            body.contact_count += is_new


@kernel
def drop_parted(world: Record, body: Record) -> None:
    """Drops the contacts whose fixtures the body's AABB no longer meets."""
    kept = 0
    for place in range(body.contact_count):
        fixture = body.contacts[place].fixture
        parted = not _aabbs_overlap(body.aabb, world.ground[fixture])
        _toggle_contact(body, fixture, parted)
        body.contacts[kept] = body.contacts[place]
        for k in range(body.touching_count):
            body.touching[k] = kept if body.touching[k] == place else body.touching[k]
        kept += not parted
    body.contact_count = kept
