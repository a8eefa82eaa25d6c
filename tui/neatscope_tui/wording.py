"""How numbers and states are written, on the command line and on the screens."""

from typing import TYPE_CHECKING

from neatscope.runs.reader import Run
from neatscope.runs.records import Elite, Status
from neatscope.tasks.score import Score
from neatscope.tasks.task import GYMNASIUM

if TYPE_CHECKING:
    from neatscope.modularity.chance import Chance

COMPILING = "compiling the simulator (only on first use; about 20 s)"


def count(number: float) -> str:
    """412k, 1.3M."""
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= 0.9995 * size:
            return f"{number / size:.3g}{letter}"
    return f"{number:.0f}"


def number(value: float) -> str:
    """With about as many digits as its size calls for."""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.1f}" if abs(value) >= 1 else f"{value:.3g}"


def duration(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes}:{second:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def generation(run: Run, status: Status) -> str:
    limit = run.settings["generations"]
    return f"gen {status.generation:,}" + (f"/{limit:,}" if limit else "")


def work(status: Status) -> str:
    return f"{count(status.steps)} steps in {duration(status.seconds)}"


def pace(status: Status) -> str:
    left = "" if status.seconds_left is None else f"  {duration(status.seconds_left)} left"
    return f"{count(status.steps_per_second)} steps/s{left}"


def waiting(status: Status) -> str:
    """What a run is doing before its first generation."""
    return COMPILING if status.phase == "compiling" else "playing the first generation"


def progress_line(run: Run, status: Status) -> str:
    if status.best is None or status.phase == "compiling":
        return waiting(status) if status.state == "running" else status.state
    tail = pace(status) if status.state == "running" else status.state
    best = status.best.held_out or status.best.score
    return f"{generation(run, status)}  best {best}  coverage {status.coverage:.0%}  {tail}"


def held_out(elite: Elite) -> str:
    if elite.held_out is None:
        return "not scored yet"
    return f"{elite.held_out}{on_engine(elite.held_out_engine)}"


def on_engine(engine: str | None) -> str:
    return " in Gymnasium" if engine == GYMNASIUM else ""


def fitted(words: str, width: int) -> str:
    """Abbreviated on a narrow screen."""
    return words if width >= 150 else words.replace(" episodes", " ep.").replace(" in Gymnasium", " Gym")


def size(hidden: int, connections: int) -> str:
    return f"{hidden} hidden, {plural(connections, 'connection')}"


def chance(found: "Chance") -> str:
    z = "z undefined" if found.z is None else f"z {found.z:+.1f}"
    return f"chance {found.mean:.2f}, {z}"


def brief(score: Score | None) -> str:
    """For a table that gives the episode count elsewhere."""
    return "" if score is None else score.brief
