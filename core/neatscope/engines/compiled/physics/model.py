"""Describes a creature to the physics: its bodies, with their masses, and the joints between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neatscope.engines.compiled.jit import Array, Record, allocate
from neatscope.engines.compiled.physics.layout import MAX_VERTICES, MODEL

Point = tuple[float, float]


@dataclass(frozen=True)
class BodyDef:
    vertices: Sequence[Point]  # anticlockwise, starting where Box2D does
    position: Point
    angle: float = 0.0
    density: float = 1.0
    friction: float = 0.2


@dataclass(frozen=True)
class JointDef:
    """A revolute joint. Each anchor is measured from its body's origin."""

    body_a: int
    body_b: int
    anchor_a: Point
    anchor_b: Point
    limits: tuple[float, float]


def rectangle(half_width: float, half_height: float) -> list[Point]:
    return [(x * half_width, y * half_height) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]


def build_model(
    bodies: Sequence[BodyDef],
    joints: Sequence[JointDef],
    *,
    solving_order: Sequence[int],
    edge_count: int,
    edge_width: float,
    ground_friction: float,
    gravity: float = -10.0,
) -> Record:
    """`solving_order` is the order in which Box2D's walk from the last body meets the joints."""
    model = allocate(MODEL)[0]
    model["gravity"] = gravity
    model["body_count"], model["joint_count"] = len(bodies), len(joints)
    model["edge_count"], model["edge_width"] = edge_count, edge_width
    model["solving_order"][: len(joints)] = solving_order
    centres = []
    for body, shape, start in zip(bodies, model["shapes"], model["starts"], strict=False):
        centres.append(_fill_shape(shape, body))
        shape["friction"] = math.sqrt(body.friction * ground_friction)
        centre = complex(*body.position) + complex(*centres[-1]) * np.exp(1j * body.angle)
        start["x"], start["y"], start["angle"] = centre.real, centre.imag, body.angle
    for joint, record in zip(joints, model["joints"], strict=False):
        record["body_a"], record["body_b"] = joint.body_a, joint.body_b
        record["anchor_a"] = tuple(joint.anchor_a - centres[joint.body_a])
        record["anchor_b"] = tuple(joint.anchor_b - centres[joint.body_b])
        record["lower_angle"], record["upper_angle"] = joint.limits
        record["motor_mass"] = 1 / model["shapes"]["inverse_inertia"][[joint.body_a, joint.body_b]].sum()
        # The Python binding takes the reference angle from the starting angles.
        record["reference_angle"] = bodies[joint.body_b].angle - bodies[joint.body_a].angle
    return model


def _fill_shape(shape: Record, body: BodyDef) -> Array:
    """Returns the centre of mass. Area and moments are summed over triangles that fan out from the origin."""
    vertices = np.array(body.vertices, np.float32).astype(float)
    following = np.roll(vertices, -1, axis=0)
    areas = (vertices[:, 0] * following[:, 1] - vertices[:, 1] * following[:, 0]) / 2
    centre = areas @ (vertices + following) / (3 * areas.sum())
    moment = areas @ (vertices**2 + vertices * following + following**2).sum(axis=1) / 6
    shape["inverse_mass"] = 1 / (body.density * areas.sum())
    shape["inverse_inertia"] = 1 / (body.density * (moment - areas.sum() * centre @ centre))
    shape["local_centre"], shape["vertex_count"] = tuple(centre), len(vertices)
    shape["reach"] = np.linalg.norm(vertices - centre, axis=1).max()
    sides = following - vertices
    normals = sides[:, ::-1] * (1, -1) / np.linalg.norm(sides, axis=1, keepdims=True)
    for name, points in (("vertices", vertices - centre), ("normals", normals)):
        shape[name]["x"], shape[name]["y"] = np.resize(points, (MAX_VERTICES, 2)).T
    return centre
