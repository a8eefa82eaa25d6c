"""What a reader gets from a run file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from neatscope.runs.run_file import RunFile
from neatscope.tasks.score import Score

if TYPE_CHECKING:
    from neatscope.engines.policy import Policy
    from neatscope.genomes.network import Network


class ChanceLevel(NamedTuple):
    """The live Q of random rewirings of a network."""

    mean: float
    deviation: float
    z: float | None  # the network's own distance above them; None if they are all alike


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

    run: RunFile = field(repr=False, compare=False)
    id: int
    cell: tuple[int, int] | None  # where it belongs
    holds_cell: bool  # A champion may since have lost its cell to a luckier genome.
    shares: tuple[float, float] | None  # of each axis
    score: Score  # from the episodes that selected it
    held_out: Score | None  # from unseen ones
    held_out_engine: str | None
    born: int
    origin: str
    q: float
    live_q: float
    hidden: int
    connections: int
    live_chance: ChanceLevel | None  # None until it has been computed

    @property
    def reward(self) -> float:
        return self.score.reward

    @property
    def position(self) -> tuple[float, float] | None:
        """The values of the map's two descriptors."""
        if self.shares is None:
            return None
        across, up = self.run.axes
        return across.position_at(self.shares[0]), up.position_at(self.shares[1])

    @property
    def live_z(self) -> float | None:
        return self.live_chance.z if self.live_chance else None

    @property
    def address(self) -> str:
        """What `--from` takes, to start from this elite."""
        return f"{self.run.address}@genome-{self.id}"

    @cached_property
    def network(self) -> "Network":
        return self.run.network(self.id)

    def policy(self) -> "Policy":
        """A function from an observation to an action."""
        from neatscope.engines.policy import Policy

        return Policy(self.network, self.run.task)

    def summary(self) -> str:
        """How well it does in its task's own terms, if the task has any."""
        return self.policy().summary() if self.run.task.has_summary else ""

    def data(self) -> dict[str, Any]:
        return {
            "genome": self.id,
            "cell": self.cell,
            "position": self.position,
            **score_data(self.score),
            "held_out": self.held_out and score_data(self.held_out) | {"engine": self.held_out_engine},
            **{key: getattr(self, key) for key in ("q", "live_q", "live_z", "hidden", "connections", "born")},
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
    notices: tuple[str, ...] = ()  # what its user should know, in a line each

    def data(self) -> dict[str, Any]:
        return vars(self) | {"best": self.best and self.best.data()}


def work_done(point: Row | Status) -> dict[str, float]:
    """In the unit of each kind of limit."""
    return {"generations": point.generation, "steps": point.steps, "minutes": point.seconds / 60}


def share_done(point: Row | Status, limits: Mapping[str, Any]) -> float:
    """From 0 to 1, toward the nearest limit."""
    return min(max((done / limits[key] for key, done in work_done(point).items() if limits[key]), default=0.0), 1.0)
