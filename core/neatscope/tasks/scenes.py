"""What a replay draws of a Gymnasium environment: lines in metres, with y up."""

import math
from abc import ABC, abstractmethod
from typing import Any, TypeAlias

Line: TypeAlias = list[tuple[float, float]]


class Scene(ABC):
    """Both methods are given the unwrapped environment."""

    @abstractmethod
    def ground(self, env: Any) -> Line:
        """What stays put during an episode."""

    @abstractmethod
    def shapes(self, env: Any) -> list[Line]:
        """What moves, as it stands now."""


def _outlines(*bodies: Any) -> list[Line]:
    outlines = [[tuple(body.transform * corner) for corner in body.fixtures[0].shape.vertices] for body in bodies]
    return [[*corners, corners[0]] for corners in outlines]


class WalkerScene(Scene):
    def ground(self, env: Any) -> Line:
        return [(float(x), float(y)) for x, y in zip(env.terrain_x, env.terrain_y, strict=True)]

    def shapes(self, env: Any) -> list[Line]:
        return _outlines(env.hull, *env.legs)


class LanderScene(Scene):
    def ground(self, env: Any) -> Line:
        return [(float(x), float(y)) for chunk in env.sky_polys for x, y in chunk[:2]]

    def shapes(self, env: Any) -> list[Line]:
        return _outlines(env.lander, *env.legs)


class AcrobotScene(Scene):
    def ground(self, env: Any) -> Line:
        return [(-2.2, 1.0), (2.2, 1.0)]  # the height that the tip must pass

    def shapes(self, env: Any) -> list[Line]:
        shoulder, elbow = float(env.state[0]), float(env.state[1])
        joint = (math.sin(shoulder), -math.cos(shoulder))
        tip = (joint[0] + math.sin(shoulder + elbow), joint[1] - math.cos(shoulder + elbow))
        return [[(0.0, 0.0), joint], [joint, tip]]
