"""What a replay draws of a Gymnasium environment: shapes in metres, with y up."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]
Material: TypeAlias = Literal["soil", "ground", "obstacle", "marker", "flame", "far limb", "body", "near limb"]

DEPTH = -100.0  # the bottom of the soil, which no view reaches
FLAG_HEIGHT = 1.6
FLAG_SIZE = 0.6


class Shape(NamedTuple):
    material: Material  # whatever draws it picks the colour
    points: list[Point]
    filled: bool = True  # a polygon; otherwise a line through the points


class Bounds(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Scene(ABC):
    """Each method is given the unwrapped environment. Later shapes cover earlier ones."""

    least_view: ClassVar[float]  # the height that a small picture shows
    most_view: ClassVar[float]  # and a large one
    bounds: ClassVar[Bounds] = Bounds(-math.inf, -math.inf, math.inf, math.inf)  # of all that is worth seeing
    feet: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def scenery(self, env: Any) -> list[Shape]:
        """What stays put during an episode."""

    @abstractmethod
    def bodies(self, env: Any, action: Any) -> list[Shape]:
        """What moves, as it stands after a step with this action."""

    def contacts(self, env: Any) -> list[bool]:
        """Whether each of `feet` is on the ground."""
        return []


def _polygon(material: Material, body: Any) -> Shape:
    return Shape(material, [tuple(body.transform * corner) for corner in body.fixtures[0].shape.vertices])


def _land(surface: list[Point]) -> list[Shape]:
    under = [(surface[-1][0], DEPTH), (surface[0][0], DEPTH)]
    return [Shape("soil", surface + under), Shape("ground", surface, filled=False)]


def _flag(x: float, ground: float) -> list[Shape]:
    top = ground + FLAG_HEIGHT
    cloth = [(x, top), (x + FLAG_SIZE, top - FLAG_SIZE / 3), (x, top - 2 * FLAG_SIZE / 3)]
    return [Shape("marker", [(x, ground), (x, top)], filled=False), Shape("marker", cloth)]


class WalkerScene(Scene):
    least_view = 4.2
    most_view = 6.0
    bounds = Bounds(0.0, -math.inf, math.inf, math.inf)
    feet = ("left foot", "right foot")

    START = 3  # the points of the terrain at which the flags stand
    FINISH = 190

    def scenery(self, env: Any) -> list[Shape]:
        surface = [(float(x), float(y)) for x, y in zip(env.terrain_x, env.terrain_y, strict=True)]
        # The ground is made of edges, and Hardcore's stumps, stairs and the walls of its pits of boxes.
        obstacles = [_polygon("obstacle", body) for body in env.terrain if len(body.fixtures[0].shape.vertices) > 2]
        return [*_land(surface), *obstacles, *_flag(*surface[self.START]), *_flag(*surface[self.FINISH])]

    def bodies(self, env: Any, action: Any) -> list[Shape]:
        left = [_polygon("far limb", part) for part in env.legs[:2]]
        right = [_polygon("near limb", part) for part in env.legs[2:]]
        return [*left, _polygon("body", env.hull), *right]

    def contacts(self, env: Any) -> list[bool]:
        return [bool(env.legs[1].ground_contact), bool(env.legs[3].ground_contact)]


class LanderScene(Scene):
    least_view = 6.0
    most_view = 12.5
    bounds = Bounds(0.0, 1.5, 20.0, 14.5)
    feet = ("right leg", "left leg")

    def scenery(self, env: Any) -> list[Shape]:
        surface = [(float(x), float(y)) for chunk in env.sky_polys for x, y in chunk[:2]]
        return [*_land(surface), *_flag(env.helipad_x1, env.helipad_y), *_flag(env.helipad_x2, env.helipad_y)]

    def bodies(self, env: Any, action: Any) -> list[Shape]:
        main, side = self._throttles(env, action)
        flames = []
        if main:
            flames.append([(-0.25, -0.3), (0.25, -0.3), (0.0, -0.3 - 1.2 * main)])
        if side:  # A throttle above 0 fires the engine on the right.
            edge = math.copysign(0.5, side)
            flames.append([(edge, 0.55), (edge, 0.25), (edge + 0.8 * side, 0.4)])
        placed = [Shape("flame", [tuple(env.lander.transform * corner) for corner in flame]) for flame in flames]
        return [*placed, *(_polygon("near limb", leg) for leg in env.legs), _polygon("body", env.lander)]

    @staticmethod
    def _throttles(env: Any, action: Any) -> tuple[float, float]:
        """The main engine's, from 0 to 1, and the side engines', from -1 to 1, as Gymnasium reads an action."""
        if not env.continuous:
            return float(action == 2), {1: -1.0, 3: 1.0}.get(int(action), 0.0)
        main, side = (min(max(float(value), -1.0), 1.0) for value in action)
        return (main + 1) / 2 if main > 0 else 0.0, side if abs(side) > 0.5 else 0.0

    def contacts(self, env: Any) -> list[bool]:
        return [bool(leg.ground_contact) for leg in env.legs]


class AcrobotScene(Scene):
    least_view = most_view = 4.5
    bounds = Bounds(-2.25, -2.25, 2.25, 2.25)

    GOAL = 1.0  # the height that the tip must pass
    HALF_WIDTH = 0.1  # of a link

    def scenery(self, env: Any) -> list[Shape]:
        return [Shape("marker", [(self.bounds.left, self.GOAL), (self.bounds.right, self.GOAL)], filled=False)]

    def bodies(self, env: Any, action: Any) -> list[Shape]:
        shoulder, elbow = float(env.state[0]), float(env.state[1])
        joint = (math.sin(shoulder), -math.cos(shoulder))
        return [self._link("far limb", (0.0, 0.0), shoulder), self._link("near limb", joint, shoulder + elbow)]

    def _link(self, material: Material, start: Point, angle: float) -> Shape:
        """One metre long, at an angle from straight down."""
        sine, cosine, half = math.sin(angle), math.cos(angle), self.HALF_WIDTH
        corners = [(0, -half), (1, -half), (1, half), (0, half)]
        return Shape(
            material,
            [
                (start[0] + along * sine + off * cosine, start[1] - along * cosine + off * sine)
                for along, off in corners
            ],
        )
