"""The command that asks how one network works."""

import shutil
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from neatscope.errors import NeatscopeError
from neatscope.reading import blaming, printable
from neatscope.runs.folder import find_session
from neatscope.runs.reader import Run
from neatscope_tui.cli import options as o
from neatscope_tui.cli.controllers import load_controllers
from neatscope_tui.cli.exporting import pick_elite
from neatscope_tui.cli.output import print_json, print_notices, print_table, print_text
from neatscope_tui.cli.terminal import ask_for_trust, progress_display

if TYPE_CHECKING:
    from neatscope.analysis.analyse import Behaviour, Structure
    from neatscope.analysis.controller import Controller

LISTED = 10  # inputs or links; --json has them all
NAMED = 3  # of a module's inputs or outputs
WIDEST = 110  # columns of a sentence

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
    episodes: Annotated[int | None, typer.Option(metavar="N", min=2, max=10_000, help="For each change.")] = None,
    engine: o.EngineChoice = None,
    workers: o.Workers = None,
    trust: o.Trust = False,
    accept_changes: o.AcceptChanges = False,
    as_json: o.AsJson = False,
) -> None:
    """Is a network modular beyond chance, and does it work as modules? Which inputs and links does it need?"""
    from neatscope.analysis.analyse import Behaviour, Structure
    from neatscope.analysis.controller import Controller
    from neatscope.runs.readiness import check_ready

    if name and name.lower().endswith(".json"):
        if cell is not None or generation is not None:
            raise NeatscopeError("--cell and --generation pick from a run, and a controller file holds one network")
        (controller,) = load_controllers([name], task, env_args)
    else:
        run = Run(find_session(name))
        elite = pick_elite(run, cell, generation)
        if task or env_args:
            controller = _on_another_task(Controller.of_elite(elite), task, env_args)
        else:
            controller = Controller.of_elite(elite)
            if run.task.can_play:
                ask_for_trust(run, trust, connecting=False)
                check_ready(run.plan, accept_changes=accept_changes)
                engine = engine or run.settings["engine"]
    print_notices(controller.notices)

    behaviour = None
    with progress_display(quiet=True) as show, blaming(controller.name):
        show("rewiring", 0.0)
        structure = Structure.of(controller.network)
        if controller.task.can_play:
            behaviour = Behaviour.of(
                controller, live=live, progress=show, episodes=episodes, engine=engine, workers=workers
            )
    if as_json:
        print_json(
            {"name": controller.name, **structure.data(), **(behaviour.data() if behaviour else Behaviour.UNKNOWN)}
        )
        return
    _print_structure(controller, structure)
    if behaviour:
        _print_behaviour(controller, behaviour)
    else:
        _say("Isolation, inputs and lesions need episodes; say which task it is for, with --task.")


def _on_another_task(controller: "Controller", task: str | None, env_args: list[str] | None) -> "Controller":
    from neatscope.analysis.controller import as_controller
    from neatscope.settings import parse_pairs
    from neatscope.tasks.fitting import fit_task
    from neatscope.tasks.registry import find_task

    if not task:
        raise NeatscopeError("--env-arg needs --task")
    own = controller.task
    found = find_task(task, parse_pairs(env_args), shape=(own.inputs, own.outputs))
    return as_controller(controller, fit_task(found, controller.network, {"actions": own.data()["actions"]}))


def _say(sentence: str) -> None:
    print(f"\n{textwrap.fill(printable(sentence), min(shutil.get_terminal_size().columns, WIDEST))}")


def _print_structure(controller: "Controller", structure: "Structure") -> None:
    print_text(controller.name)
    _say(f"Live Q {structure.live_chance}")
    if structure.chance != structure.live_chance:
        _say(f"With its dead links, Q {structure.chance}")
    _say(f"Optimised Q is {structure.optimised_q:.3f}, and weighted Q is {structure.weighted_q:.3f}.")


def _print_behaviour(controller: "Controller", behaviour: "Behaviour") -> None:
    from neatscope.analysis.inputs import describe_inputs
    from neatscope.analysis.lesions import describe_lesions
    from neatscope.analysis.probe import NEGLIGIBLE_SHARE

    errors = "" if behaviour.intact.exact else " Each ± is a standard error, and every change is on these episodes."
    least = f"A loss counts from {NEGLIGIBLE_SHARE:.0%} of what it would lose without any of its inputs."
    _say(f"Its {controller.task.reward_name} is {behaviour.intact}.{errors} {least}")
    _say(str(behaviour.isolation))
    if cuts := behaviour.isolation.cuts:
        rows = [(f"{cut.degree:.0%}", cut, f"{cut.random_change:+.3g}") for cut in cuts]
        _table(("signal cut", "between modules", "random links"), rows)

    _say(describe_inputs(behaviour.inputs))
    _table(("input held still", "change", "verdict"), [(one.name, one, one.verdict) for one in behaviour.inputs])

    if links := behaviour.effective_weights:
        _say("Its links by effective weight, which is a weight times the standard deviation of its source:")
        names = controller.task.node_names(controller.network.wiring)
        _table(("link", "effective weight"), [(f"{names[a]} → {names[b]}", f"{w:+.3g}") for (a, b), w in links.items()])

    if len(behaviour.lesions) > 1:
        _say(describe_lesions(behaviour.lesions))
        modules = [
            (one.module, one, one.verdict, _some(one.outputs), _some(one.inputs), one.hidden)
            for one in behaviour.lesions
        ]
        _table(("module", "silenced", "verdict", "drives", "senses", "hidden"), modules)


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print_table([(f"  {first}", *rest) for first, *rest in (header, *rows[:LISTED])])
    if len(rows) > LISTED:
        print(f"  and {len(rows) - LISTED:,} more, which --json lists")


def _some(names: list[str]) -> str:
    more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
    return "; ".join(names[:NAMED]) + more or "-"
