"""Keeps a body's contacts up to date: which of them touch, and where."""

from neatscope.engines.compiled.jit import Record, inlined
from neatscope.engines.compiled.lane_math import highest_bit
from neatscope.engines.compiled.physics.broad_phase import drop_parted
from neatscope.engines.compiled.physics.collide_box import collide_box
from neatscope.engines.compiled.physics.collide_edge import collide_edge
from neatscope.engines.compiled.physics.ground import stays_clear
from neatscope.engines.compiled.physics.layout import MAX_TOUCHING, TOTAL_RADIUS, ZERO


@inlined
def update_contacts(world: Record, body: Record, shape: Record, polygons: Record) -> None:
    """Opens a step: updates the contacts, newest first, and drops those whose AABBs have parted."""
    body.touching_count = 0
    due = 0  # a bit for each contact that touched or may touch; a branch for each would be hard to predict
    for place in range(body.contact_count):
        contact = body.contacts[place]
        contact.toi_count, contact.enabled = 0, True
        clear_of_it = stays_clear(body.vertices, body.vertices, world.ground[contact.fixture], TOTAL_RADIUS)
        due |= ((contact.manifold.point_count > ZERO) | (not clear_of_it)) << place
    while due:
        place = highest_bit(due)
        due ^= 1 << place
        update_contact(world, body, shape, place, polygons)
    if body.aabb_moved and body.contact_count:
        drop_parted(world, body)
    body.aabb_moved = False


@inlined
def update_contact(world: Record, body: Record, shape: Record, place: int, polygons: Record) -> None:
    """Finds the manifold anew, and adds the contact to `body.touching` if it has points."""
    contact = body.contacts[place]
    fixture = world.ground[contact.fixture]
    contact.enabled = True
    was_touching = contact.manifold.point_count > ZERO
    if stays_clear(body.vertices, body.vertices, fixture, TOTAL_RADIUS):
        touching = False
    elif fixture.is_box:
        touching = collide_box(body, shape, fixture, contact, polygons)
    else:
        touching = collide_edge(body, shape, fixture, contact)

    if not touching:
        contact.manifold.point_count = ZERO
        # As in Gymnasium, leaving one fixture clears the flag even while another is touched.
        body.ground_contact &= not was_touching
        return
    body.ground_contact |= not was_touching
    body.has_touched = True
    if body.touching_count < MAX_TOUCHING:
        body.touching[body.touching_count] = place
        body.touching_count += 1
