"""The command that asks how one network works."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from neatscope.reading import blaming, printable
from neatscope.runs.folder import find_session
from neatscope.runs.reader import Run
from neatscope.runs.records import score_data
from neatscope_tui import wording
from neatscope_tui.cli import options as o
from neatscope_tui.cli.controllers import load_controllers
from neatscope_tui.cli.exporting import pick_elite
from neatscope_tui.cli.output import print_json, print_table
from neatscope_tui.cli.terminal import ask_for_trust, progress_display

if TYPE_CHECKING:
    from neatscope.modularity.chance import Chance

commands = typer.Typer()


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
    trust: o.Trust = False,
    as_json: o.AsJson = False,
) -> None:
    """Is a network modular, and does it matter? Q against chance, and lesions."""
    from neatscope.analysis.controller import Controller
    from neatscope.analysis.lesions import lesion_modules
    from neatscope.modularity.chance import against_chance
    from neatscope.modularity.measures import optimised_partition, weighted_partition

    if name and name.lower().endswith(".json"):
        controller = load_controllers([name], task, env_args)[0]
    else:
        run = Run(find_session(name))
        ask_for_trust(run, trust, connecting=False)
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
