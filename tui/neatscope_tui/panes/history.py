"""What the monitor shows of a run's history: its graphs, its tables, and its verdict."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.text import Text

from neatscope.runs.events import Event, recent_gain
from neatscope.runs.reader import Run
from neatscope.runs.records import Row
from neatscope.tasks.score import Score
from neatscope_tui import phrases, wording
from neatscope_tui.palette import Palette
from neatscope_tui.panes.pane import RunState
from neatscope_tui.widgets.plot import Series
from neatscope_tui.widgets.table import Cells, Column
from neatscope_tui.widgets.text import BOLD, join, plain

UNITS: dict[str, Callable[[Row], float]] = {
    "steps": lambda row: row.steps,
    "minutes": lambda row: row.seconds / 60,
    "generations": lambda row: row.generation,
}


class Curve(NamedTuple):
    field: str  # of a `Row`
    label: str
    colour: int
    scale: float = 1.0


class Graph(NamedTuple):
    title: str
    curves: Sequence[Curve]
    climbs: bool = False  # whether its early rise would dwarf its late gains

    def series(self, rows: Sequence[Row], unit: str) -> list[Series]:
        x = [UNITS[unit](row) for row in rows]
        return [
            Series(
                label, colour, x, [None if (value := getattr(row, field)) is None else value * scale for row in rows]
            )
            for field, label, colour, scale in self.curves
        ]


def graphs_of(run: Run) -> list[Graph]:
    """Those of the measures that suit its method."""
    reward = run.task.reward_name
    graphs = [
        Graph(f"{reward} of the leader", [Curve("reward", "leader", 0)], climbs=True),
        Graph("coverage, % of cells", [Curve("coverage", "", 2, 100)]),
        Graph("QD-score", [Curve("qd_score", "", 1)], climbs=True),
        Graph("modularity of the leader", [Curve("q", "Q", 3), Curve("live_q", "live Q", 2)]),
        Graph(f"mean {reward} of those tried", [Curve("mean_reward", "mean", 5)], climbs=True),
        Graph("species", [Curve("species", "", 1)]),
        Graph("links of the leader", [Curve("connections", "", 4)]),
    ]
    return [graph for graph in graphs if any(curve.field in ("reward", *run.method.measures) for curve in graph.curves)]


class RowColumn(NamedTuple):
    """A column of the table of generations."""

    title: str
    field: str  # of a `Row`
    written: Callable[[float], str]
    spare: int  # as for a `Column`


ROW_COLUMNS = (
    RowColumn("steps", "steps", wording.count, 1),
    RowColumn("time", "seconds", wording.duration, 8),
    RowColumn("leader", "reward", phrases.number, 0),
    RowColumn("episodes", "episodes", "{:,}".format, 3),
    RowColumn("with Q", "fitness", phrases.number, 2),
    RowColumn("mean tried", "mean_reward", phrases.number, 4),
    RowColumn("coverage", "coverage", "{:.1%}".format, 2),
    RowColumn("QD-score", "qd_score", wording.number, 2),
    RowColumn("species", "species", str, 2),
    RowColumn("live Q", "live_q", "{:.2f}".format, 5),
    RowColumn("Q", "q", "{:.2f}".format, 6),
    RowColumn("links", "connections", "{:,}".format, 7),
    RowColumn("hidden", "hidden", str, 9),
)


def _row_columns(run: Run) -> list[RowColumn]:
    applies = {field: field in run.method.measures for field in ("coverage", "qd_score", "species")}
    applies |= {"episodes": run.task.noisy, "fitness": bool(run.settings["q_importance"])}
    return [column for column in ROW_COLUMNS if applies.get(column.field, True)]


def columns_of(run: Run) -> list[Column]:
    others = (Column(one.title, 4, right=True, spare=one.spare) for one in _row_columns(run))
    return [Column("gen", 6, right=True), *others]


def row_cells(run: Run, generation: int, row: Row | None) -> Cells:
    def cell(column: RowColumn) -> str:
        if row is None or (value := getattr(row, column.field)) is None:
            return ""
        if column.field == "reward":  # A reward has its error.
            return run.task.stated(Score(row.reward, row.deviation, row.episodes)).brief
        return column.written(value)

    return f"{generation:,}", *map(cell, _row_columns(run))


EVENT_COLUMNS = (
    Column("gen", 5, right=True),
    Column("steps", 5, right=True, spare=2),
    Column("time", 5, right=True, spare=3),
    Column("event", 12),
    Column("score", 6, right=True),
    Column("made by", 14, spare=1),
)


def event_cells(event: Event, palette: Palette) -> Cells:
    if len(event.cells) > 1:
        what = plain(f"{len(event.cells)} new cells")
    elif event.cells:
        what = plain("new cell {},{}".format(*event.cells[0]))
    else:
        what = plain(f"new {event.kind}", palette.accent if event.kind == "champion" else palette.good)
    when = f"{event.generation:,}", wording.count(event.steps), wording.duration(event.seconds)
    return *when, what, phrases.number(event.reward), phrases.origin(event.origin)


def vitals(run: Run, state: RunState, rows: Sequence[Row], palette: Palette, *, short: bool) -> list[Text]:
    assert state.status
    status, muted = state.status, palette.muted
    about = [plain(f"{run.task.name}, {run.method.label}", BOLD), plain(wording.work(status), muted)]
    if status.state == "running" and any(run.plan.limits.values()):
        about.append(plain(f"{status.progress:.0%} done", muted))
    lines = [join(about)]
    if champion := state.champion:
        score = champion.held_out or champion.score
        parts = [plain("champion", muted), plain(phrases.compact(score) if short else score)]
        parts += [plain("held out", muted)] if champion.held_out else []
        lines.append(join([join(parts, " "), plain(_last_improvements(run, state, rows, short=short), muted)]))
        verdict = _verdict(run, rows, palette)
        lines += verdict if short else [join(verdict)]
    lines += [plain(notice, palette.accent) for notice in status.notices]
    if status.error:
        lines.append(plain(f"It crashed: {status.error}. Press p to resume.", palette.bad))
    return lines


def _last_improvements(run: Run, state: RunState, rows: Sequence[Row], *, short: bool) -> str:
    """In the run's own time, which stands still while it is stopped."""
    assert state.status and state.champion
    now = state.status

    def ago(generation: int) -> str:
        then = next((row for row in rows if row.generation >= generation), None)
        return f"{wording.duration(now.seconds - then.seconds if then else 0)} ago"

    words = f"found {ago(state.champion.born)}"
    if run.method.keeps_map and state.elites and not short:
        words += f"; the newest elite {ago(max(elite.born for elite in state.elites.values()))}"
    return words


def _verdict(run: Run, rows: Sequence[Row], palette: Palette) -> list[Text]:
    """Whether more work would pay, and the gains that say so."""
    whole, field = ("the map", "qd_score") if run.method.keeps_map else ("the population", "mean_reward")
    leader, rest = recent_gain(rows, "reward"), recent_gain(rows, field)
    if leader is None:
        return [plain("It is too early to tell if it is improving.", palette.muted)]
    if leader.pace == "improving":
        finding, advice, style = "Still improving", "worth extending", palette.good + BOLD
    elif rest and rest.pace == "improving":
        finding, advice, style = f"Only {whole} is still improving", "extend it for that", palette.accent
    elif "creeping" in (leader.pace, rest and rest.pace):
        finding, advice, style = "Improving slowly", "more would add little", palette.accent
    else:
        finding, advice, style = "Levelled off", "not worth extending", BOLD
    verdict = plain(f"{finding}: {advice}." if run.task.can_play else f"{finding}.", style)
    gains = f"leader {phrases.change(leader.now - leader.before)}"
    if rest and run.method.keeps_map and rest.before:
        gains += f", QD-score {rest.now / rest.before - 1:+.1%}"
    elif rest and not run.method.keeps_map:
        gains += f", mean {phrases.change(rest.now - rest.before)}"
    return [verdict, plain(f"Last quarter of its steps: {gains}", palette.muted)]
