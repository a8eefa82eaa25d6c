"""Is my run healthy?"""

import time
from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from neatscope.runs.records import Row, Status
from neatscope.tasks.score import Score
from neatscope_tui import wording
from neatscope_tui.panes.pane import Pane, Selection
from neatscope_tui.widgets.drawing import Words, join, plain
from neatscope_tui.widgets.plot import Plot, Series
from neatscope_tui.widgets.table import Cells, Column, Table

POINTS = 160
PLOT_SECONDS = 8.0  # Plots are the dearest thing on the screen, and change the least.


class MonitorPane(Pane, can_focus=False):
    HELP = (
        "The table follows the newest generation until you move up; End follows again. Its reward, Q and size "
        "are those of the leader: NEAT's fittest of that generation, or MAP-Elites' champion so far. "
        "Live Q counts only connections on a path from an input to an output."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "inspect", tooltip="inspect this generation's leader"),
        Binding("g", "swap_plots", "graphs", tooltip="show the other two graphs"),
    ]

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._run = run = selection.run
        self._plots_due, self._swapped, self._plotted = 0.0, False, 0
        neat = run.algorithm == "neat"
        self._vitals = Words(id="vitals")
        self._plots = [Plot("reward"), Plot("modularity"), Plot("coverage, %"), Plot("species" if neat else "QD-score")]
        columns = [
            Column("gen", 7, right=True),
            Column("reward", 14, right=True),
            Column("episodes", 8, right=True, spare=1),
            Column("fitness", 8, right=True, spare=2 if run.settings["q_importance"] else 9),
            Column("mean", 7, right=True, spare=5),
            Column("sd", 6, right=True, spare=8),
            Column("Q", 5, right=True),
            Column("live Q", 6, right=True),
            Column("hidden", 6, right=True, spare=4),
            Column("links", 5, right=True, spare=6),
            Column("cover", 6, right=True, spare=7 if neat else 2),
            Column("species" if neat else "QD-score", 8, right=True, spare=3),
            Column("steps", 6, right=True, spare=7),
            Column("time", 8, right=True, spare=7),
        ]
        self._table = Table(
            "generations", [column._replace(stretch=True) for column in columns], id="generations", follows=True
        )

    def compose(self) -> ComposeResult:
        yield self._vitals
        yield Container(*self._plots, classes="row")
        yield self._table

    def take_focus(self) -> None:
        self.screen.set_focus(self._table)

    def leave(self) -> None:
        self._plots_due = 0.0

    def on_resize(self) -> None:
        for index, plot in enumerate(self._plots):
            plot.display = self.size.width >= 150 or (index >= 2) == self._swapped

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "swap_plots" or self.app.size.width < 150

    def action_swap_plots(self) -> None:
        self._swapped = not self._swapped
        self.on_resize()

    def sync(self) -> None:
        if (status := self.selection.status) is None:
            return
        self._vitals.show(self._describe(status))
        self._table.empty = wording.waiting(status) if status.state == "running" else "no generations"
        self._table.show(status.generation + 1 - self._run.first_generation if status.best else 0, self._fetch)
        young = status.generation > 1.5 * self._plotted
        if status.best and (status.state != "running" or young or time.monotonic() > self._plots_due):
            self._plots_due, self._plotted = time.monotonic() + PLOT_SECONDS, status.generation
            self._plot(self._run.spaced_rows(POINTS, status.generation))

    def _describe(self, status: Status) -> list[Text]:
        run, muted = self._run, self.palette.muted
        about = (
            f"{run.task.name}, {wording.METHODS[run.algorithm]}, {run.settings['engine']}, seed {run.settings['seed']}"
        )
        work = f"{status.progress:.0%} done: {wording.work(status)}"
        lines = [plain(about, muted), join([plain(work), plain(wording.pace(status))])]
        if best := status.best:
            held_out = wording.fitted(wording.held_out(best), self.app.size.width)
            lines.append(
                join([plain("best", muted), plain(best.score), plain(" held out", muted), plain(held_out)], " ")
            )
        if status.error:
            cause = plain(f"crashed: {status.error}. Press p to resume.", self.palette.bad)
            lines += cause.wrap(self.app.console, self.app.size.width - 2)
        return lines

    def _fetch(self, rows: range) -> list[Cells]:
        first = self._run.first_generation
        return [_cells(row) for row in self._run.rows(range(rows.start + first, rows.stop + first))]

    def _plot(self, rows: Sequence[Row]) -> None:
        x = [row.generation for row in rows]

        def series(label: str, colour: int, field: str, scale: float = 1.0) -> Series:
            return Series(
                label, colour, x, [None if (value := getattr(row, field)) is None else value * scale for row in rows]
            )

        reward, modularity, coverage, last = self._plots
        reward.show([series("best", 0, "reward"), series("mean", 1, "mean_reward")])
        modularity.show([series("Q", 3, "q"), series("live Q", 2, "live_q")])
        coverage.show([series("", 0, "coverage", 100)])
        last.show([series("", 1, "species" if self._run.algorithm == "neat" else "qd_score")])

    def on_table_moved(self) -> None:
        if self._table.count:
            self.selection.elite = self._run.leader((self._table.cursor or 0) + self._run.first_generation)

    async def on_table_chosen(self) -> None:
        await self.action_open()

    async def action_open(self) -> None:
        self.on_table_moved()
        await super().action_open()


def _cells(row: Row) -> Cells:
    error = Score(row.reward, row.deviation, row.episodes).error
    return (
        f"{row.generation:,}",
        f"{row.reward:.1f}" + ("" if error is None else f" ±{error:5.1f}"),
        f"{row.episodes:,}",
        *(f"{value:.1f}" for value in (row.fitness, row.mean_reward, row.reward_deviation)),
        *(f"{value:.3f}" for value in (row.q, row.live_q)),
        str(row.hidden),
        str(row.connections),
        f"{row.coverage:.1%}",
        str(row.species) if row.species is not None else "" if row.qd_score is None else f"{row.qd_score:,.0f}",
        wording.count(row.steps),
        wording.duration(row.seconds),
    )
