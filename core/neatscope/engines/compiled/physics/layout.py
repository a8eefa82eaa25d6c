"""Box2D's settings, and the records that hold a world. Units are metres, seconds and radians."""

import math

import numpy as np

from neatscope.engines.compiled.jit import struct
from neatscope.engines.compiled.lanes import wide

# Box2D computes in float32, and a plain Python number would widen an expression to float64.
F32 = np.float32
ZERO = F32(0)
HALF = F32(0.5)
ONE = F32(1)
FAR = F32(1e30)  # where a search for the least distance starts

# What Gymnasium passes to `world.Step`.
TIME_STEP = F32(1 / 50)
VELOCITY_ITERATIONS = 180
POSITION_ITERATIONS = 60

LINEAR_SLOP = F32(0.005)  # an overlap or a gap that is left alone
ANGULAR_SLOP = F32(math.radians(2))  # the same, for a joint beyond its limit
POLYGON_RADIUS = F32(0.01)  # the skin around each shape
TOTAL_RADIUS = F32(0.02)  # two shapes touch when their skins do

MAX_BODIES = 5  # the walker's
MAX_JOINTS = 4
MAX_VERTICES = 8  # of one polygon
MAX_EDGES = 199  # the walker's ground
MAX_BOXES = 40  # Hardcore's obstacles are densest as pits: two boxes for ten edges
MAX_CONTACTS = 40  # of one body: more fixtures than its AABB can cover at the highest speed
MAX_TOUCHING = 8  # of one body: the longest spans six edges

POINT = struct("x", "y")
POSITION = struct("x", "y", "angle")  # of the centre of mass
ROTATION = struct("sin", "cos")  # of an angle
VELOCITY = struct("x", "y", "angular")
AABB = struct("left", "bottom", "right", "top")  # an axis-aligned bounding box
VERTICES = wide(POINT, MAX_VERTICES)  # one in each lane, anticlockwise; spare lanes repeat them

# What all worlds of a task share.
SHAPE = struct(
    "inverse_mass",
    "inverse_inertia",
    "friction",  # against the ground
    "reach",  # from the centre of mass to the furthest vertex
    local_centre=POINT,  # the centre of mass, from the body's origin
    vertices=VERTICES,  # from the centre of mass
    normals=VERTICES,  # of the face that starts at each vertex
    vertex_count=np.int64,
)
JOINT_DEF = struct(
    "reference_angle",  # the angle between the bodies that counts as 0
    "lower_angle",
    "upper_angle",
    "motor_mass",
    anchor_a=POINT,  # from each body's centre of mass
    anchor_b=POINT,
    body_a=np.uint32,
    body_b=np.uint32,
)
MODEL = struct(
    "gravity",
    "edge_width",  # edge k starts at x = k * edge_width
    shapes=(SHAPE, MAX_BODIES),
    starts=(POSITION, MAX_BODIES),
    joints=(JOINT_DEF, MAX_JOINTS),
    solving_order=(np.uint32, MAX_JOINTS),
    body_count=np.int64,
    joint_count=np.int64,
    edge_count=np.int64,
)

# One shape gives a reference face, and the other one or two points. What belongs to the body is in the body's
# frame, and what belongs to the ground in the world's. All fields are floats, so that they fit in lanes.
MANIFOLD = struct(
    "point_count",
    "face_is_ground",  # 1 for Box2D's e_faceA, and 0 for e_faceB
    local_normal=POINT,  # of the face
    local_point=POINT,  # on the face
    first=POINT,
    second=POINT,
)
POINT_IMPULSE = struct("normal", "tangent")
IMPULSES = struct(first=POINT_IMPULSE, second=POINT_IMPULSE)
CONTACT = struct(
    manifold=MANIFOLD,
    impulses=IMPULSES,  # kept from the last step, for warm starting
    first_feature=np.uint8,  # a point keeps its impulses while the same faces and vertices make it
    second_feature=np.uint8,
    fixture=np.uint8,  # its place in `world.ground`
    toi_count=np.uint8,  # the sub-steps that it has caused in this step
    enabled=np.bool_,  # false for the rest of a step once an impact has turned out to be none
)

# A piece of ground. An edge runs left to right, and its normal points up. A box is its top edge, and `bottom`.
FIXTURE = struct("x1", "y1", "x2", "y2", "nx", "ny", "length", "bottom", is_box=np.bool_)
FIRST_EDGE = MAX_BOXES  # in `world.ground`. Gymnasium makes the boxes first, which decides the order of contacts
MAX_FIXTURES = MAX_BOXES + MAX_EDGES

BODY = struct(
    position=POSITION,
    rotation=ROTATION,
    start_rotation=ROTATION,
    velocity=VELOCITY,
    start=POSITION,  # where the sweep of this step, or sub-step, began
    aabb=AABB,  # enlarged; it decides when contacts are made, and so their order
    aabb_moved=np.bool_,  # since the last step began
    ground_contact=np.bool_,  # Gymnasium's flag, which follows the events of beginning and ending to touch
    has_touched=np.bool_,
    contact_count=np.int16,
    touching_count=np.int16,
    touching=(np.uint8, MAX_TOUCHING),  # the places of the contacts that have points, newest first
    has_contact=(np.uint8, MAX_FIXTURES // 8 + 1),  # a bit for each fixture, set while it is in `contacts`
    vertices=VERTICES,  # in the world
    start_vertices=VERTICES,
    contacts=(CONTACT, MAX_CONTACTS),  # oldest first
)

JOINT = struct(
    "limit_state",  # -1 at the lower limit, 1 at the upper, and 0 between
    "impulse_x",  # the impulses are kept from the last step, for warm starting
    "impulse_y",
    "limit_impulse",
    "motor_impulse",
)
MOTOR = struct("speed", "max_impulse")

WORLD = struct(
    "sleep_time",  # for how long all bodies have been nearly still
    asleep=np.bool_,
    position_solved=np.bool_,  # whether this step's position iterations came within the slop
    box_count=np.int64,
    joints=(JOINT, MAX_JOINTS),
    motors=(MOTOR, MAX_JOINTS),
    bodies=(BODY, MAX_BODIES),
    ground=(FIXTURE, MAX_FIXTURES),
)
