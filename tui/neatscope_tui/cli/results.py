"""Commands that read, check and export what runs have found."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from neatscope.errors import NeatscopeError
from neatscope.runs.folder import find_session, list_sessions, sessions_folder
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite
from neatscope.studies.study import Study
from neatscope.tasks.score import Score
from neatscope_tui import sessions, wording
from neatscope_tui.cli import options as o
from neatscope_tui.cli.options import option
from neatscope_tui.cli.terminal import print_json, print_table, progress_display

commands = typer.Typer()


@commands.command("list")
def list_runs(as_json: o.AsJson = False) -> None:
    """List the runs and studies in the sessions folder."""
    found = [sessions.overview(path) for path in list_sessions()]
    if as_json:
        keys = ("name", "state", "task", "method", "progress", "error")
        print_json(
            [
                {"path": str(one.path)}
                | (one.status.data() if one.status else {})
                | {key: getattr(one, key) for key in keys}
                for one in found
            ]
        )
    elif not found:
        print(f"no runs in {sessions_folder()}; start one with `neatscope run walker`")
    else:
        rows = [
            (
                one.name,
                one.state,
                one.task,
                one.method,
                one.work,
                one.status.best.score if one.status and one.status.best else "",
            )
            for one in found
        ]
        print_table([("name", "state", "task", "method", "progress", "best"), *rows])


@commands.command()
def status(name: o.RunName = None, as_json: o.AsJson = False) -> None:
    """Show how a run or a study stands."""
    session = sessions.open_session(find_session(name, studies=None))
    if isinstance(session, Study):
        print_study(session, as_json)
    elif as_json:
        about = {
            "name": session.name,
            "path": str(session.path),
            "task": session.task.name,
            "settings": session.settings,
        }
        print_json(session.status().data() | about)
    else:
        print_status(session)


def print_study(study: Study, as_json: bool = False) -> None:
    found = study.status()
    if as_json:
        print_json(asdict(found))
    else:
        state = f"{found.state}: {found.error}" if found.error else found.state
        print_table([("study", study.path), ("state", state), ("runs", f"{found.finished} of {found.runs} finished")])


def print_status(run: Run) -> None:
    found = run.status()
    state = wording.waiting(found) if found.phase else wording.pace(found) if found.state == "running" else found.error
    rows = [
        ("run", run.path),
        ("task", f"{run.task.name}, {wording.METHODS[run.algorithm]}, seed {run.settings['seed']}"),
        ("state", f"{found.state}: {state}" if state else found.state),
        ("work", f"{wording.generation(run, found)}, {found.evaluations:,} genomes, {wording.work(found)}"),
    ]
    if best := found.best:
        rows += [
            (
                "map",
                f"coverage {found.coverage:.1%}"
                + ("" if found.qd_score is None else f", QD-score {found.qd_score:,.0f}"),
            ),
            ("best", f"{best.score}" + (" in cell {},{}".format(*best.cell) if best.cell else "")),
            ("held out", wording.held_out(best)),
            ("network", f"Q {best.q:.3f}, live Q {best.live_q:.3f}, {wording.size(best.hidden, best.connections)}"),
        ]
    print_table(rows)


def pick_elite(run: Run, cell: str | None, generation: int | None) -> Elite:
    if cell is not None and generation is not None:
        raise NeatscopeError("--cell and --generation each pick an elite; choose one")
    if cell is not None:
        return run.elite(*o.parse_cell(cell))
    return run.best() if generation is None else run.leader(generation)


@commands.command()
def export(
    name: o.RunName = None,
    best: Annotated[bool, typer.Option("--best", help="The champion (the default).")] = False,
    cell: o.Cell = None,
    generation: o.Leader = None,
    every: Annotated[bool, typer.Option("--all", help="Every elite: a folder of files, or one CSV table.")] = False,
    history: Annotated[bool, typer.Option("--history", help="A CSV table of the generations.")] = False,
    kind: Annotated[str | None, option("NAME", "json, python, graphml, svg, gif or csv.", "--format")] = None,
    out: Annotated[Path | None, option("PATH", "Where to write (a name in this folder).")] = None,
    force: o.Force = False,
) -> None:
    """Write elites, the archive or the history to files."""
    from neatscope.exports import formats

    run, chosen = Run(find_session(name)), formats.choose_format(kind, out)
    picks = sum((best, cell is not None, generation is not None, every, history))
    if picks > 1:
        raise NeatscopeError("choose one of --best, --cell, --generation, --all and --history")
    if history and kind and chosen != "csv":
        raise NeatscopeError("the history is a table; use --format csv")
    if history:
        files = formats.history_files(run, out)
    else:
        every = every or (chosen == "csv" and not picks)
        elites = list(run.elites().values()) if every else []
        files = formats.elite_files(elites or [pick_elite(run, cell, generation)], chosen, out, folder=every)
    try:
        with progress_display(quiet=True) as show:
            paths = formats.write_files(
                files, overwrite=force, progress=lambda done, total: show("exporting", done / total)
            )
    except formats.ExistsError as error:
        raise NeatscopeError(f"{error}; choose another --out, or add --force") from error
    print(paths[0] if len(paths) == 1 else f"{len(paths)} files in {paths[0].parent}")


@commands.command()
def verify(
    name: o.RunName = None,
    episodes: Annotated[int | None, option("N", "For each elite (32).")] = None,
    champion_episodes: Annotated[int | None, option("N", "For the champion, in Gymnasium (100).")] = None,
    engine: o.EngineChoice = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    as_json: o.AsJson = False,
) -> None:
    """Re-score the map on unseen episodes, and the champion in Gymnasium."""
    from neatscope.analysis.verify import verify as verify_run

    run = Run(find_session(name))
    with progress_display(quiet=as_json) as show:
        found = verify_run(
            run,
            episodes=episodes,
            champion_episodes=champion_episodes,
            engine=engine,
            workers=workers,
            scheduler=scheduler,
            progress=lambda stage, done, total: show(stage, done / total),
        )
    if as_json:
        print_json(asdict(found))
        return
    champion, gap = found.champion, found.gymnasium_gap
    rows = [
        ("map", f"generation {found.generation:,}, {wording.plural(found.episodes, 'episode')} a cell, {found.engine}"),
        ("coverage", f"{found.coverage:.1%}"),
        ("QD-score", "needs --reward-bounds" if found.qd_score is None else f"{found.qd_score:,.0f}"),
        ("optimism", f"{found.optimism:.1f} (stored minus held-out reward)"),
        ("best", "{} in Gymnasium, cell {},{}".format(Score.from_data(champion), *champion["cell"])),
    ]
    if gap:
        rows.append(
            (
                "engine gap",
                f"{Score.from_data(gap)}, compiled minus Gymnasium in {wording.plural(gap['cells'], 'cell')}",
            )
        )
    print_table(rows if found.stored else [*rows, ("note", "the run is read-only, so this was not stored")])
