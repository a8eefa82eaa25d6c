"""Commands about controller files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neatscope_tui import wording
from neatscope_tui.cli import options as o
from neatscope_tui.cli.output import print_json, print_notices, print_table
from neatscope_tui.cli.terminal import explore, progress_display

if TYPE_CHECKING:
    from neatscope.analysis.controller import Controller
    from neatscope.tasks.episodes import Episodes
    from neatscope.tasks.task import Task

commands = typer.Typer()
Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="Controller files.")]


def load_controllers(files: list[str], task: str | None, env_args: list[str] | None) -> list["Controller"]:
    from neatscope.analysis.controller import Controller
    from neatscope.settings import parse_pairs

    return [Controller.of_file(Path(file), task, parse_pairs(env_args)) for file in files]


@commands.command()
def score(
    files: Files,
    task: o.TaskChoice = None,
    episodes: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="For each file.")] = 100,
    seed: Annotated[int, typer.Option(metavar="S", min=0, max=2**62, help="Episode k is reset(seed=S+k).")] = 0,
    engine: o.EngineChoice = None,
    workers: o.Workers = None,
    env_args: o.EnvArgs = None,
    as_json: o.AsJson = False,
) -> None:
    """Play controller files, and print their rewards."""
    from neatscope.engines.engine import Engine, Trial
    from neatscope.engines.policy import Policy

    controllers = load_controllers(files, task, env_args)
    tasks: list[Task] = []  # Each file is played on its own task, and files of one task together.
    for controller in controllers:
        if controller.require_task() not in tasks:
            tasks.append(controller.task)
    played: dict[int, tuple[Episodes, str]] = {}
    for own_task in tasks:
        places = [place for place, controller in enumerate(controllers) if controller.task == own_task]
        seeds = range(seed, seed + (episodes if own_task.noisy else 1))
        with Engine(own_task, engine, workers=workers) as player, progress_display(quiet=True) as show:
            words = wording.COMPILING if player.must_compile() else "playing"
            trials = [Trial(controllers[place].network, seeds) for place in places]
            results = player.evaluate(trials, progress=lambda done, total, words=words: show(words, done / total))  # type: ignore[misc]
        played |= {place: (result, player.name) for place, result in zip(places, results, strict=True)}

    scored = [(file, controllers[place], *played[place]) for place, file in enumerate(files)]
    if as_json:
        print_json([{"file": file, **_score_data(controller, result)} for file, controller, result, _ in scored])
        return
    rows = [("file", "reward", "engine", "mean steps", "")]
    for file, controller, result, engine_name in scored:
        tally = result.tally()
        reward = str(controller.task.stated(tally.score)) if tally.finite else "no score: it gave NaN or overflowed"
        rows.append(
            (file, reward, engine_name, f"{tally.steps:.0f}", Policy(controller.network, controller.task).summary())
        )
    print_table(rows)


def _score_data(controller: "Controller", result: "Episodes") -> dict[str, Any]:
    from neatscope.tasks.descriptors import descriptors_for

    tally, network = result.tally(), controller.network
    descriptors = {
        one.name: one.axis.position_at(one.share(network, tally)) if tally.finite else None
        for one in descriptors_for(controller.task)
    }
    return {"returns": result.returns.tolist(), "steps": result.steps.tolist(), "descriptors": descriptors}


@commands.command()
def modularity(files: Files, as_json: o.AsJson = False) -> None:
    """Print the Q-score and the modules of controller files."""
    from neatscope.genomes.controller_file import LACKS_DEAD_LINKS, lacks_dead_links, load_with_metadata
    from neatscope.modularity.measures import live_partition, partition

    results = []
    for file in files:
        network, metadata = load_with_metadata(Path(file).expanduser())
        whole, partial = partition(network), lacks_dead_links(metadata)
        found = {"file": file, "q": whole.q, "live_q": live_partition(network).q, "modules": whole.modules}
        results.append(found | {"lacks_dead_links": partial})
        print_notices([f"{file}: {LACKS_DEAD_LINKS}"] if partial else [])
    if as_json:
        print_json(results)
        return
    print_table([("file", "Q", "live Q", "module sizes"), *map(_modularity_row, results)])


def _modularity_row(found: dict[str, Any]) -> tuple[str, ...]:
    sizes = " ".join(str(len(nodes)) for nodes in found["modules"])
    return found["file"], f"{found['q']:.4f}", f"{found['live_q']:.4f}", sizes


@commands.command()
def inspect(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A controller file, or anyone's neat-python JSON.")],
    task: o.TaskChoice = None,
    env_args: o.EnvArgs = None,
    ascii_only: o.Ascii = False,
) -> None:
    """Open a controller file in the inspector."""
    explore(context, load_controllers([file], task, env_args)[0], ascii_only=ascii_only)
