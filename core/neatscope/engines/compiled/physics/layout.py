"""Box2D's constants, and the records that hold a world."""

import math

import numpy as np

from neatscope.engines.compiled.jit import struct
from neatscope.engines.compiled.lanes import wide

F32 = np.float32
ZERO, HALF, ONE = F32(0), F32(0.5), F32(1)
FAR = F32(1e30)  # where a search for the least distance starts

# What Gymnasium passes to `world.Step`.
TIME_STEP = F32(1 / 50)
GRAVITY = F32(-10)
VELOCITY_ITERATIONS = 180
POSITION_ITERATIONS = 60

SLOP = F32(0.005)
ANGULAR_SLOP = F32(math.radians(2))
SKIN = F32(0.01)  # around each shape; two shapes touch when their skins do
BOTH_SKINS = F32(0.02)
BOX_MARGIN = F32(0.1)

MAX_BODIES, MAX_JOINTS, MAX_EDGES = 5, 4, 199
MAX_CORNERS = 8
MAX_CONTACTS = 32  # for one body; more edges than its box can cover at the highest speed
MAX_TOUCHING = 8  # for one body; the longest spans six edges

POSE = struct("x", "y", "angle")  # of the centre of mass
MOTION = struct("vx", "vy", "spin")
BOX = struct("left", "bottom", "right", "top")
POINT = struct("x", "y")
OUTLINE = wide(POINT, MAX_CORNERS)  # spare lanes repeat a corner

# What all worlds of a task share.
SHAPE = struct(
    "inverse_mass", "inverse_inertia", "friction", "reach",
    centre=POINT, corners=OUTLINE, normals=OUTLINE, corner_count=np.int64,
)  # fmt: skip
HINGE = struct(
    "reference", "lower", "upper", parent_anchor=POINT, child_anchor=POINT, parent=np.uint32, child=np.uint32
)
MODEL = struct(
    "edge_width",
    shapes=(SHAPE, MAX_BODIES), hinges=(HINGE, MAX_JOINTS), solving_order=(np.uint32, MAX_JOINTS),
    starts=(POSE, MAX_BODIES), body_count=np.int64, joint_count=np.int64, edge_count=np.int64,
)  # fmt: skip

# One shape gives a face (`normal`, `anchor`) and the other one or two points. Whatever belongs to the body
# is in the body's frame. All fields are floats, so that they fit in lanes.
MANIFOLD = struct("points", "face_is_ground", normal=POINT, anchor=POINT, first=POINT, second=POINT)
POINT_IMPULSE = struct("push", "rub")
IMPULSES = struct(first=POINT_IMPULSE, second=POINT_IMPULSE)
CONTACT = struct(
    manifold=MANIFOLD, impulses=IMPULSES, first_feature=np.int16, second_feature=np.int16, impacts=np.int16,
    enabled=np.bool_,
)  # fmt: skip

BODY = struct(
    "sin", "cos",
    pose=POSE, motion=MOTION,
    start=POSE,  # where the motion of this step, or sub-step, began
    box=BOX,  # enlarged; it decides when contacts are made, and so their order
    grounded=np.bool_, has_touched=np.bool_, contact_count=np.int16, touching_count=np.int16,
    touching=(np.uint8, MAX_TOUCHING),  # places in `contacts`, newest first
    outline=OUTLINE, start_outline=OUTLINE,
    edges=(np.uint8, MAX_CONTACTS),  # of its contacts, oldest first
    contacts=(CONTACT, MAX_CONTACTS),  # an edge's contact is at `edge % MAX_CONTACTS`
)  # fmt: skip

# `stop` is -1 at the lower limit, 1 at the upper and 0 between. The rest are impulses kept from the last step.
JOINT = struct("stop", "x", "y", "limit", "motor")
MOTOR = struct("speed", "max_impulse")
EDGE = struct("x1", "y1", "x2", "y2", "nx", "ny", "length")  # left to right; the normal points up

WORLD = struct(
    "still_time",
    asleep=np.bool_, settled=np.bool_,
    joints=(JOINT, MAX_JOINTS), motors=(MOTOR, MAX_JOINTS), bodies=(BODY, MAX_BODIES), ground=(EDGE, MAX_EDGES),
)  # fmt: skip
