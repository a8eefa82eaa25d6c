"""Arguments that several commands share. Settings arrive as text: the settings model alone checks them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from neatscope.errors import NeatscopeError
from neatscope_tui.cli.output import reserve_stdout_if

TASK_HELP = "walker, lander, acrobot, hardcore, retina, a Gymnasium id, or FILE.py:NAME."


def option(metavar: str, words: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=words, show_default=False)


def path_option(metavar: str, words: str) -> Any:
    """The shell leaves the `~` of `--out=~/x` alone."""
    return Option(metavar=metavar, help=words, show_default=False, parser=lambda text: Path(text).expanduser())


RunName = Annotated[str | None, Argument(metavar="[RUN]", help="A path or a name. The newest run if left out.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, and nothing else.", callback=reserve_stdout_if)]
Ascii = Annotated[bool, Option("--ascii", help="Draw without braille or block characters.")]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]
Trust = Annotated[bool, Option("--trust", help="Agree to the code and scheduler that someone else's file names.")]
AcceptChanges = Annotated[bool, Option("--accept-changes", help="Go on although the run's code has changed.")]
Headless = Annotated[bool, Option("--headless", help="Stay in the foreground, and print progress.")]
Detach = Annotated[bool, Option("--detach", help="Start in the background, and return at once.")]
Generations = Annotated[str | None, option("N", "Stop after this many generations in all.")]
Steps = Annotated[str | None, option("N", "Stop after this many steps in all, such as 500M.")]
Minutes = Annotated[str | None, option("N", "Stop at the first generation past this time in all.")]
Population = Annotated[str | None, option("N", "NEAT's population, or the random start of MAP-Elites (400).")]
EpisodesEach = Annotated[str | None, option("N", "Episodes for each new genome.")]
Grid = Annotated[str | None, option("WxH", "The map's cells (20x20).")]
EngineChoice = Annotated[str | None, option("NAME", "compiled or gymnasium; python for a fitness function.")]
Workers = Annotated[int | None, Option(metavar="N", min=1, max=1024, help="Cores to use (all of them).")]
Scheduler = Annotated[str | None, option("ADDRESS", "Send the work to this Dask scheduler.")]
TaskChoice = Annotated[str | None, option("TASK", TASK_HELP)]
EnvArgs = Annotated[list[str] | None, option("KEY=VALUE", "For gymnasium.make. May be repeated.", "--env-arg")]
Cell = Annotated[str | None, option("X,Y", "The elite of this cell; 0,0 is at the bottom left.")]
Leader = Annotated[int | None, option("N", "The best genome of this generation.")]


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None and value is not False}


def parse_cell(text: str) -> tuple[int, int]:
    try:
        x, y = map(int, text.split(","))
    except ValueError:
        raise NeatscopeError(f"a cell is X,Y, such as 11,7 (got {text!r})") from None
    return x, y
