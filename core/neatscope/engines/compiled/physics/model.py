"""Describes a creature to the physics: its parts, with their masses, and the hinges between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neatscope.engines.compiled.jit import Array, Record, allocate
from neatscope.engines.compiled.physics.layout import MAX_CORNERS, MODEL

Point = tuple[float, float]


@dataclass(frozen=True)
class Part:
    corners: Sequence[Point]  # anticlockwise, starting where Box2D does
    position: Point
    angle: float = 0.0
    density: float = 1.0
    friction: float = 0.2


@dataclass(frozen=True)
class Hinge:
    parent: int
    child: int
    parent_anchor: Point
    child_anchor: Point
    limits: tuple[float, float]


def rectangle(half_width: float, half_height: float) -> list[Point]:
    return [(x * half_width, y * half_height) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]


def build_model(
    parts: Sequence[Part],
    hinges: Sequence[Hinge],
    *,
    solving_order: Sequence[int],
    edge_count: int,
    edge_width: float,
    ground_friction: float,
) -> Array:
    """`solving_order` is the order in which Box2D's walk from the last part meets the hinges."""
    models = allocate(MODEL)
    model = models[0]
    model["body_count"], model["joint_count"] = len(parts), len(hinges)
    model["edge_count"], model["edge_width"] = edge_count, edge_width
    model["solving_order"][: len(hinges)] = solving_order
    centres = []
    for part, shape, start in zip(parts, model["shapes"], model["starts"], strict=False):
        centres.append(_fill_shape(shape, part))
        shape["friction"] = math.sqrt(part.friction * ground_friction)
        centre = complex(*part.position) + complex(*centres[-1]) * np.exp(1j * part.angle)
        start["x"], start["y"], start["angle"] = centre.real, centre.imag, part.angle
    for hinge, record in zip(hinges, model["hinges"], strict=False):
        record["parent"], record["child"] = hinge.parent, hinge.child
        record["parent_anchor"] = tuple(hinge.parent_anchor - centres[hinge.parent])
        record["child_anchor"] = tuple(hinge.child_anchor - centres[hinge.child])
        record["lower"], record["upper"] = hinge.limits
        # The Python binding takes the reference angle from the starting angles.
        record["reference"] = parts[hinge.child].angle - parts[hinge.parent].angle
    return models


def _fill_shape(shape: Record, part: Part) -> Array:
    """Returns the centre of mass. Area and moments are summed over triangles that fan out from the origin."""
    corners = np.array(part.corners, np.float32).astype(float)
    following = np.roll(corners, -1, axis=0)
    areas = (corners[:, 0] * following[:, 1] - corners[:, 1] * following[:, 0]) / 2
    centre = areas @ (corners + following) / (3 * areas.sum())
    moment = areas @ (corners**2 + corners * following + following**2).sum(axis=1) / 6
    shape["inverse_mass"] = 1 / (part.density * areas.sum())
    shape["inverse_inertia"] = 1 / (part.density * (moment - areas.sum() * centre @ centre))
    shape["centre"], shape["corner_count"] = tuple(centre), len(corners)
    shape["reach"] = np.linalg.norm(corners - centre, axis=1).max()
    sides = following - corners
    normals = sides[:, ::-1] * (1, -1) / np.linalg.norm(sides, axis=1, keepdims=True)
    for name, points in (("corners", corners - centre), ("normals", normals)):
        shape[name]["x"], shape[name]["y"] = np.resize(points, (MAX_CORNERS, 2)).T
    return centre
