"""What a reader gets from a run file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from neatscope.tasks.score import Score

if TYPE_CHECKING:
    from neatscope.engines.policy import Policy
    from neatscope.genomes.network import Network
    from neatscope.runs.reader import Run


class Axis(NamedTuple):
    name: str
    label: str
    top: float  # what 1 stands for


class Ancestor(NamedTuple):
    id: int
    born: int
    origin: str
    q: float
    live_q: float
    hidden: int
    connections: int


class Row(NamedTuple):
    """One generation. Its leader is NEAT's fittest of that generation, or the top of MAP-Elites' map so far."""

    generation: int
    seconds: float
    evaluations: int
    steps: int
    genome: int
    reward: float
    deviation: float | None
    episodes: int
    fitness: float
    mean_reward: float
    reward_deviation: float
    species: int | None
    coverage: float
    qd_score: float | None
    q: float
    live_q: float
    hidden: int
    connections: int


@dataclass(frozen=True)
class Elite:
    """A genome that held a cell or led a generation."""

    run: "Run" = field(repr=False, compare=False)
    id: int
    cell: tuple[int, int] | None
    position: tuple[float, float] | None
    score: Score  # from the episodes that selected it
    held_out: Score | None  # from unseen ones
    held_out_engine: str | None
    born: int
    origin: str
    q: float
    live_q: float
    hidden: int
    connections: int

    @property
    def reward(self) -> float:
        return self.score.reward

    @cached_property
    def network(self) -> "Network":
        return self.run.network(self.id)

    def policy(self) -> "Policy":
        """A function from an observation to an action."""
        from neatscope.engines.policy import Policy

        return Policy(self.network, self.run.task)

    def data(self) -> dict[str, Any]:
        return {
            "genome": self.id,
            "cell": self.cell,
            "position": self.position,
            **score_data(self.score),
            "held_out": self.held_out and score_data(self.held_out) | {"engine": self.held_out_engine},
            **{key: getattr(self, key) for key in ("q", "live_q", "hidden", "connections", "born")},
        }


def score_data(score: Score) -> dict[str, Any]:
    return asdict(score) | {"error": score.error}


@dataclass(frozen=True)
class Status:
    state: str  # running, paused, stopped, finished or crashed
    phase: str  # "starting" or "compiling", before the work begins
    error: str  # why it crashed
    generation: int
    evaluations: int
    steps: int
    seconds: float
    coverage: float
    qd_score: float | None
    best: Elite | None
    steps_per_second: float
    progress: float  # from 0 to 1, toward the nearest limit
    seconds_left: float | None

    def data(self) -> dict[str, Any]:
        return vars(self) | {"best": self.best and self.best.data()}


def work_done(point: Row | Status) -> dict[str, float]:
    """In the unit of each kind of limit."""
    return {"generations": point.generation, "steps": point.steps, "minutes": point.seconds / 60}


def share_done(point: Row | Status, limits: Mapping[str, Any]) -> float:
    """From 0 to 1, toward the nearest limit."""
    return min(max(done / limits[key] for key, done in work_done(point).items() if limits[key]), 1.0)
