"""Commands about single networks."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from neatscope.errors import NeatscopeError
from neatscope.reading import blaming, printable
from neatscope.runs.folder import find_session
from neatscope.runs.reader import Run
from neatscope.runs.records import score_data
from neatscope_tui import wording
from neatscope_tui.cli import options as o
from neatscope_tui.cli.results import pick_elite
from neatscope_tui.cli.terminal import explore, print_json, print_table, progress_display

if TYPE_CHECKING:
    from neatscope.exports.controller import Controller
    from neatscope.modularity.chance import Chance

commands = typer.Typer()
Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="Controller files.")]


def _controllers(files: list[str], task: str | None, env_args: list[str] | None) -> list["Controller"]:
    from neatscope.exports.controller import Controller
    from neatscope.settings import parse_env_args
    from neatscope.tasks.environments import find_task

    if env_args and not task:
        raise NeatscopeError("--env-arg needs --task")
    found = find_task(task, parse_env_args(env_args)) if task else None
    return [Controller.of_file(Path(file), found) for file in files]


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
    from neatscope.tasks.descriptors import descriptors_for

    controllers = _controllers(files, task, env_args)
    with Engine(controllers[0].task, engine, workers=workers) as player, progress_display(quiet=True) as show:
        words = wording.COMPILING if player.must_compile() else "playing"
        trials = [Trial(controller.network, range(seed, seed + episodes)) for controller in controllers]
        played = player.evaluate(trials, progress=lambda done, total: show(words, done / total))
    results = [
        (file, one.network, result, result.tally())
        for file, one, result in zip(files, controllers, played, strict=True)
    ]
    if not as_json:
        rows = [
            (file, tally.score if tally.finite else "no score: it gave NaN or overflowed", f"{tally.steps:.0f}")
            for file, _, _, tally in results
        ]
        print_table([("file", f"reward ({player.name})", "mean steps"), *rows])
        return
    print_json(
        [
            {
                "file": file,
                "returns": result.returns.tolist(),
                "steps": result.steps.tolist(),
                "descriptors": {
                    d.name: d(network, tally) if tally.finite else None for d in descriptors_for(player.task)
                },
            }
            for file, network, result, tally in results
        ]
    )


@commands.command()
def modularity(files: Files, as_json: o.AsJson = False) -> None:
    """Print the Q-score and the modules of controller files."""
    from neatscope.genomes.controller_file import load_controller
    from neatscope.modularity.measures import live_partition, partition

    results = [
        (file, partition(network), live_partition(network)) for file in files for network in [load_controller(file)]
    ]
    if as_json:
        print_json(
            [{"file": file, "q": whole.q, "live_q": live.q, "modules": whole.modules} for file, whole, live in results]
        )
    else:
        rows = [
            (file, f"{whole.q:.4f}", f"{live.q:.4f}", " ".join(str(len(nodes)) for nodes in whole.modules))
            for file, whole, live in results
        ]
        print_table([("file", "Q", "live Q", "module sizes"), *rows])


@commands.command()
def analyse(
    name: Annotated[str | None, typer.Argument(metavar="[RUN|FILE]", help="A run's champion, or a .json file.")] = None,
    best: Annotated[bool, typer.Option("--best", help="The champion (the default).")] = False,
    cell: o.Cell = None,
    generation: o.Leader = None,
    task: o.TaskChoice = None,
    env_args: o.EnvArgs = None,
    live: Annotated[bool, typer.Option("--live", help="Silence the modules of the live connections.")] = False,
    episodes: Annotated[int | None, typer.Option(metavar="N", min=2, max=10_000, help="For each lesion.")] = None,
    engine: o.EngineChoice = None,
    workers: o.Workers = None,
    as_json: o.AsJson = False,
) -> None:
    """Is a network modular, and does it matter? Q against chance, and lesions."""
    from neatscope.analysis.lesions import lesion_modules
    from neatscope.exports.controller import Controller
    from neatscope.modularity.chance import against_chance
    from neatscope.modularity.measures import optimised_partition, weighted_partition

    if name and name.lower().endswith(".json"):
        controller = _controllers([name], task, env_args)[0]
    else:
        run = Run(find_session(name))
        controller = Controller.of_elite(pick_elite(run, cell, generation))
        engine = engine or run.settings["engine"]
    network = controller.network
    with progress_display(quiet=True) as show, blaming(controller.name):
        show("rewiring", 0.0)
        whole, alive = against_chance(network), against_chance(network, live=True)
        others = {"optimised_q": optimised_partition(network).q, "weighted_q": weighted_partition(network).q}
        show("silencing modules", 0.3)
        intact, lesions = lesion_modules(
            network, controller.task, live=live, episodes=episodes, engine=engine, workers=workers
        )
    if as_json:
        chances = {"q": whole.q, "live_q": alive.q, "chance": asdict(whole), "live_chance": asdict(alive)}
        effects = [
            asdict(lesion) | {"change": score_data(lesion.change), "verdict": lesion.verdict} for lesion in lesions
        ]
        print_json({"name": controller.name, **chances, **others, "intact": score_data(intact), "lesions": effects})
        return
    measures = [(label, f"{q:.3f}") for label, q in zip(("optimised Q", "weighted Q"), others.values(), strict=True)]
    print(printable(controller.name))
    print_table([("reward", intact), ("Q", _against(whole)), ("live Q", _against(alive)), *measures])
    print()
    rows = [
        (
            one.module,
            f"{one.change.reward:+.1f} ± {one.change.error:.1f}",
            f"{one.random_change:+.1f}",
            f"{one.excess:+.1f} ± {one.excess_error:.1f}",
            one.verdict,
            one.hidden,
            ", ".join(one.outputs) or "-",
            ", ".join(one.inputs) or "-",
        )
        for one in lesions
    ]
    print_table([("module", "silenced", "random set", "difference", "verdict", "hidden", "outputs", "inputs"), *rows])


def _against(chance: "Chance") -> str:
    return f"{chance.q:.3f} ({wording.chance(chance)})"


@commands.command()
def inspect(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="A controller file, or anyone's neat-python JSON.")],
    task: o.TaskChoice = None,
    env_args: o.EnvArgs = None,
    ascii_only: o.Ascii = False,
) -> None:
    """Open a controller file in the inspector."""
    explore(context, _controllers([file], task, env_args)[0], ascii_only=ascii_only)
