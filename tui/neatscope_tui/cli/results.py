"""Commands that show and check what runs have found."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Annotated

import typer

from neatscope import sessions
from neatscope.runs.folder import find_session, list_sessions, sessions_folder
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite
from neatscope.studies.study import Study
from neatscope.tasks.score import Score
from neatscope.trust import Permission
from neatscope_tui import wording
from neatscope_tui.cli import options as o
from neatscope_tui.cli.options import option
from neatscope_tui.cli.output import print_json, print_table, print_text
from neatscope_tui.cli.terminal import ask_for_trust, progress_display

commands = typer.Typer()
Rows = list[tuple[str, object]]


@commands.command("list")
def list_runs(as_json: o.AsJson = False) -> None:
    """List the runs and studies in the sessions folder."""
    found = [sessions.overview(path) for path in list_sessions()]
    if as_json:
        keys = ("name", "state", "task", "method", "progress", "error", "note")
        own = [{"path": str(one.path)} | (one.status.data() if one.status else {}) for one in found]
        print_json([data | {key: getattr(one, key) for key in keys} for one, data in zip(found, own, strict=True)])
        return
    if not found:
        print_text(f"no runs in {sessions_folder()}; start one with `neatscope run walker`")
        return
    rows = [("name", "state", "task", "method", "progress", "best", "note")]
    for one in found:
        best = one.status.best if one.status else None
        score = str(best.held_out or best.score) if best else ""
        remark = one.error if one.state == sessions.DAMAGED else one.note.partition("\n")[0][:60]
        rows.append((one.name, one.state, one.task, one.method, one.work, score, remark))
    print_table(rows)


@commands.command()
def status(name: o.RunName = None, as_json: o.AsJson = False) -> None:
    """Show how a run or a study stands."""
    session = sessions.open_session(find_session(name, studies=None))
    if isinstance(session, Study):
        print_study(session, as_json)
    elif as_json:
        found = session.status().data()
        identity = {"name": session.name, "path": str(session.path), "id": session.id, "note": session.note}
        untrusted = [str(permission) for permission in session.untrusted()]
        plan = {"task": session.task.name, "settings": dict(session.settings), "versions": session.versions}
        print_json(found | identity | plan | {"untrusted": untrusted})
    else:
        print_status(session)


def print_study(study: Study, as_json: bool = False) -> None:
    found = study.status()
    if as_json:
        about = {"note": study.note, "scheduler": study.data["scheduler"]}
        print_json(asdict(found) | about | {"untrusted": [str(permission) for permission in study.untrusted()]})
        return
    rows: Rows = [
        ("study", study.path),
        ("state", f"{found.state}: {found.error}" if found.error else found.state),
        ("runs", f"{found.finished} of {found.runs} finished"),
    ]
    print_table(rows + _permission_rows(study.permissions()) + _note_rows(study.note))


def print_status(run: Run, shown: Collection[str] = ()) -> None:
    """`shown` are notices that the user has just seen."""
    found = run.status()
    state = wording.waiting(found) if found.phase else wording.pace(found) if found.state == "running" else found.error
    seed = "" if run.settings["seed"] is None else f", seed {run.settings['seed']}"
    rows: Rows = [
        ("run", run.path),
        ("task", f"{run.task.name}, {run.method.label}{seed}"),
        ("state", f"{found.state}: {state}" if state else found.state),
        ("work", f"{wording.generation(run, found)}, {found.evaluations:,} genomes, {wording.work(found)}"),
    ]
    if found.best:
        qd_score = "" if found.qd_score is None else f", QD-score {wording.number(found.qd_score)}"
        rows += [("map", f"coverage {found.coverage:.1%}{qd_score}"), *_champion_rows(found.best)]
    rows += _permission_rows(run.plan.permissions())
    rows += [("notice", notice) for notice in found.notices if notice not in shown]
    print_table(rows + _note_rows(run.note))


def _champion_rows(best: Elite) -> Rows:
    task = best.run.task
    cell = ", in cell {},{}".format(*best.cell) if best.cell and best.holds_cell else ""
    rows: Rows = [("champion", f"genome {best.id}{cell}")]
    if task.noisy:
        rows += [("held out", wording.held_out(best)), ("evolving", best.score)]
    else:
        rows.append((task.reward_name, best.score))
    if summary := best.summary():
        rows.append(("result", summary))
    z = "" if best.live_z is None else f" (z {best.live_z:+.1f})"
    size = wording.size(best.hidden, best.connections)
    return [*rows, ("network", f"Q {best.q:.3f}, live Q {best.live_q:.3f}{z}, {size}")]


def _permission_rows(permissions: list[Permission]) -> Rows:
    refused = {str(one) for one in permissions if not one.is_granted}
    actions = dict.fromkeys(map(str, permissions))
    return [
        ("asks to", f"{action} (not trusted yet)") if action in refused else ("allowed to", action)
        for action in actions
    ]


def _note_rows(note: str) -> Rows:
    return [("note" if index == 0 else "", line) for index, line in enumerate(note.splitlines())]


@commands.command()
def verify(
    name: o.RunName = None,
    episodes: Annotated[int | None, option("N", "For each elite (32).")] = None,
    champion_episodes: Annotated[int | None, option("N", "For the champion, in Gymnasium (100).")] = None,
    engine: o.EngineChoice = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    trust: o.Trust = False,
    accept_changes: o.AcceptChanges = False,
    as_json: o.AsJson = False,
) -> None:
    """Re-score the map on unseen episodes, and the champion in Gymnasium."""
    from neatscope.analysis.verify import verify as verify_run

    run = Run(find_session(name))
    ask_for_trust(run, trust, connecting=False)
    with progress_display(quiet=as_json) as show:
        found = verify_run(
            run,
            episodes=episodes,
            champion_episodes=champion_episodes,
            engine=engine,
            workers=workers,
            scheduler=scheduler,
            accept_changes=accept_changes,
            progress=lambda stage, done, total: show(stage, done / total),
        )
    if as_json:
        print_json(asdict(found))
        return
    champion, gap = found.champion, found.gymnasium_gap
    rows: Rows = [
        ("map", f"generation {found.generation:,}, {wording.plural(found.episodes, 'episode')} a cell, {found.engine}"),
        ("coverage", f"{found.coverage:.1%}"),
        ("QD-score", "needs --reward-bounds" if found.qd_score is None else wording.number(found.qd_score)),
        ("optimism", f"{wording.number(found.optimism)} (stored minus held-out {run.task.reward_name})"),
        ("champion", "genome {}, of cell {},{}".format(champion["genome"], *champion["cell"])),
        ("best", f"{Score.from_data(champion)}{wording.on_engine(champion['engine'])}"),
    ]
    if (now := Score.from_data(found.reference)) != Score.from_data(champion):
        why = "too few episodes to replace that" if run.task.noisy else "so its function is random, or has changed"
        rows.append(("this check", f"{now}, {why}"))
    if gap:
        cells = wording.plural(gap["cells"], "cell")
        rows.append(("engine gap", f"{Score.from_data(gap)}, compiled minus Gymnasium in {cells}"))
    print_table(rows if found.stored else [*rows, ("note", "the run is read-only, so this was not stored")])
