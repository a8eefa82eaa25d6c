"""The order in which a block's constraints are solved.

Solving a constraint is one long chain of arithmetic, and a CPU can overlap two such chains if they share no body.
Such constraints can also change places without changing the result. So each schedule here gives exactly what
Box2D's order does, with as few neighbours as possible that share a body.
"""

import numpy as np

from neatscope.engines.compiled.jit import Array, Record, inlined, kernel, struct
from neatscope.engines.compiled.lanes import clear
from neatscope.engines.compiled.physics.layout import MAX_BODIES, MAX_JOINTS, MAX_TOUCHING

MAX_TURNS = MAX_JOINTS + MAX_BODIES * MAX_TOUCHING

# The solving of one joint, or of one layer of a body's contacts.
TURN = struct(
    is_joint=np.bool_,
    index=np.uint8,  # of the joint, or of the layer
    body_a=np.uint8,
    body_b=np.uint8,  # for contacts, the same body again
    trailing=np.bool_,  # see `schedule_velocities`
)
SCHEDULE = struct(
    count=np.int64,
    turns=(TURN, MAX_TURNS + 1),  # the last is room for a turn that is being moved
    last_used=struct(places=(np.int64, MAX_BODIES)),  # one more than the place of each body's latest turn so far
)


@kernel
def schedule_positions(schedule: Record, model: Record, depths: Array) -> None:
    """The contacts and then the joints, as in a position iteration and in warm starting."""
    schedule.count = 0
    _add_contacts(schedule, model, depths, -1, False)
    _add_joints(schedule, model, 0, model.joint_count, False)
    _interleave(schedule)


@kernel
def schedule_velocities(schedule: Record, model: Record, depths: Array) -> None:
    """A velocity iteration is the joints and then the contacts, and each of its joints waits for the one before.

    So it is cut in two halves, about one for each leg. A round is the trailing half of one iteration together with
    the leading half of the next.
    """
    schedule.count, half = 0, model.joint_count // 2
    trailing_bodies = _add_joints(schedule, model, half, model.joint_count, True)
    _add_contacts(schedule, model, depths, trailing_bodies, True)
    _add_joints(schedule, model, 0, half, False)
    _add_contacts(schedule, model, depths, ~trailing_bodies, False)
    _interleave(schedule)


@inlined
def _add(schedule: Record, is_joint: bool, index: int, body_a: int, body_b: int, trailing: bool) -> None:
    turn = schedule.turns[schedule.count]
    turn.is_joint, turn.index, turn.body_a, turn.body_b, turn.trailing = is_joint, index, body_a, body_b, trailing
    schedule.count += 1


@kernel
def _add_joints(schedule: Record, model: Record, first: int, end: int, trailing: bool) -> int:
    """Adds a stretch of the solving order. Returns a bit for each of its bodies."""
    bodies = 0
    for place in range(first, end):
        joint = model.joints[model.solving_order[place]]
        _add(schedule, True, model.solving_order[place], joint.body_a, joint.body_b, trailing)
        bodies |= 1 << joint.body_a | 1 << joint.body_b
    return bodies


@kernel
def _add_contacts(schedule: Record, model: Record, depths: Array, bodies: int, trailing: bool) -> None:
    for b in range(model.body_count - 1, -1, -1):
        if bodies >> b & 1:
            for layer in range(depths[b]):
                _add(schedule, False, layer, b, b, trailing)


@kernel
def _interleave(schedule: Record) -> None:
    """Fills each place with the turn whose bodies have rested longest, of those that no earlier turn holds up."""
    turns, last_used = schedule.turns, schedule.last_used.places
    clear(schedule.last_used)
    for place in range(schedule.count):
        best, best_use, held = place, place + 1, 0
        for candidate in range(place, schedule.count):
            a, b = turns[candidate].body_a, turns[candidate].body_b
            bodies, use = 1 << a | 1 << b, max(last_used[a], last_used[b])
            if not held & bodies and use < best_use:
                best, best_use = candidate, use
            held |= bodies
        turns[MAX_TURNS] = turns[best]
        for later in range(best, place, -1):
            turns[later] = turns[later - 1]
        turns[place] = turns[MAX_TURNS]
        last_used[turns[place].body_a] = last_used[turns[place].body_b] = place + 1
