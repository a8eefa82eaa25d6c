"""Conditions side by side: a study, or runs marked for comparison."""

import asyncio
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widgets import Footer

from neatscope.analysis.anatomy import module_label
from neatscope.runs.reader import Run
from neatscope.runs.records import Status
from neatscope.studies import summary
from neatscope.studies.inference import Estimate
from neatscope.studies.measures import MEASURES
from neatscope.studies.study import Study
from neatscope_tui import chores, wording
from neatscope_tui.screens.session import SessionScreen
from neatscope_tui.widgets.banner import Banner, state_text
from neatscope_tui.widgets.drawing import plain, retitle
from neatscope_tui.widgets.plot import Plot, Series
from neatscope_tui.widgets.table import Cells, Column, Table

POINTS = 60
READING_SHARE = 0.02  # of the time, while the study runs
SHOWN = {"held_out": "held out", "q": "final Q", "live_q": "live Q", "reward": "final reward", "q_rise": "rise in Q"}
CONDITIONS = (
    Column("", 2),
    Column("condition", 16, stretch=True),
    Column("runs", 5, right=True),
    *(Column(title, 13, right=True, spare=max(spare - 1, 0)) for spare, title in enumerate(SHOWN.values())),
)
TESTS = (
    Column("measure", 15, stretch=True),
    Column("pair", 7),
    Column("difference", 16, right=True),
    Column("p", 7, right=True),
    Column("Holm's p", 8, right=True),
    Column("verdict", 11),
)
MEMBERS = (
    Column("run", 20, stretch=True),
    Column("state", 10),
    Column("gen", 7, right=True),
    Column("best", 13, right=True),
    Column("held out", 13, right=True),
)


@dataclass(frozen=True)
class Findings:
    groups: dict[str, list[Run]]
    statuses: dict[Run, Status]
    curves: dict[str, summary.Curves | None]
    values: summary.Values
    tests: list[summary.Comparison]
    estimates: dict[str, dict[str, Estimate]]


def _gather(groups: dict[str, list[Run]]) -> Findings:
    values = summary.collect(groups)
    return Findings(
        groups,
        {run: run.status() for runs in groups.values() for run in runs},
        {name: summary.mean_curves(runs, POINTS) for name, runs in groups.items()},
        values,
        summary.compare(values, summary.tasks_of(groups)),
        summary.estimates(values),
    )


class StudyScreen(SessionScreen):
    HELP = (
        "Curves are the mean over a condition's runs, dotted at one standard deviation, for the conditions on "
        "the selected one's task. The table gives means over finished runs, ± a 95% confidence interval. Tests "
        "are Welch's, second condition minus first, with Holm's correction for their number."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "next_view", "view", tooltip="curves, tests, or this condition's runs", priority=True),
        Binding("enter", "open", "open", tooltip="list this condition's runs, or open the selected run"),
        Binding("r", "report", "report", tooltip="write the report: Markdown, CSV and figures"),
        Binding("escape", "back", "go back", show=False),
    ]
    AUTO_FOCUS = "#conditions"

    def __init__(self, subject: Study | list[Path]) -> None:
        super().__init__()
        self._subject, self._view, self._due = subject, 0, 0.0
        self._heading = subject.name if isinstance(subject, Study) else "comparison"
        self._findings: Findings | None = None
        self._progress: object = None
        self._banner = Banner(self._heading)
        self._conditions = Table("conditions", CONDITIONS, id="conditions", empty="reading…")
        self._plots = {"reward": Plot("reward"), "q": Plot("Q"), "live_q": Plot("live Q")}
        self._curves = Container(*self._plots.values(), id="curves", classes="row")
        self._tests = Table(
            "tests", TESTS, id="tests", empty="tests need two conditions on one task, with two finished runs each"
        )
        self._members = Table("runs", MEMBERS, id="members", empty="none has begun")
        self._evidence = Container(self._tests, self._members, id="evidence", classes="row")

    def compose(self) -> ComposeResult:
        yield from (self._banner, self._conditions, self._curves, self._evidence)
        yield Footer(compact=True, show_command_palette=False)

    def target(self) -> Path | None:
        return self._subject.path if isinstance(self._subject, Study) else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "verify" and super().check_action(action, parameters)

    def on_resize(self) -> None:
        wide = self.size.width >= 150
        self._plots["live_q"].display = wide
        self._curves.display, self._evidence.display = wide or self._view == 0, wide or self._view > 0
        self._tests.display, self._members.display = wide or self._view == 1, wide or self._view == 2

    def _turn_to(self, view: int) -> None:
        self._view = view
        self.on_resize()
        (self._conditions, self._tests, self._members)[view].focus()

    def action_next_view(self) -> None:
        self._turn_to((self._view + 1) % 3)

    async def poll(self) -> None:
        if isinstance(subject := self._subject, Study):
            self._subject = subject = subject if subject.is_current() else Study(subject.path)
            status = await asyncio.to_thread(subject.status)
            self._banner.show(
                status.state, [f"{status.finished}/{status.runs} runs", f"{status.progress:.0%}", status.error]
            )
            self.set_state(status.state)
            progress: object = status
            read, urgent = subject.groups, status.state != "running"
        else:
            progress, urgent = [path.stat().st_mtime_ns for path in subject], False
            read = lambda: summary.group_runs([Run(path) for path in subject])  # noqa: E731
        if progress != self._progress and (urgent or time.monotonic() > self._due):
            started = time.monotonic()
            self._findings, self._progress = await asyncio.to_thread(lambda: _gather(read())), progress
            self._due = time.monotonic() + max((time.monotonic() - started) / READING_SHARE, 4.0)
            self.restyle()

    def restyle(self) -> None:
        if (found := self._findings) is None:
            return
        letters = {name: module_label(index) for index, name in enumerate(found.groups)}
        self._conditions.show_rows(
            [
                (
                    plain(letters[name], self.explorer.palette.module(index)),
                    name,
                    f"{len(found.values[name]['reward'])}/{len(runs)}",
                    *(_estimate(found.estimates[name].get(measure)) for measure in SHOWN),
                )
                for index, (name, runs) in enumerate(found.groups.items())
            ]
        )
        self._tests.show_rows([self._test(test, letters) for test in found.tests])
        self._show_condition()

    def _test(self, test: summary.Comparison, letters: dict[str, str]) -> Cells:
        pair = f"{letters[test.second]} − {letters[test.first]}"
        verdict = plain("differs", self.explorer.palette.accent) if test.corrected_p < 0.05 else "undecided"
        p_values = f"{test.effect.p:.2g}", f"{test.corrected_p:.2g}"
        return MEASURES[test.measure], pair, _estimate(test.effect.size), *p_values, verdict

    def _selected(self) -> tuple[str, list[Run]]:
        return list(self._findings.groups.items())[self._conditions.cursor or 0] if self._findings else ("", [])

    def _show_condition(self) -> None:
        if (found := self._findings) is None:
            return
        (selected, runs), tasks = self._selected(), summary.tasks_of(found.groups)
        for (field, plot), title in zip(self._plots.items(), ("reward", "Q", "live Q"), strict=True):
            series = [
                Series(
                    module_label(index),
                    index,
                    curves.generations,
                    curves.means[field].tolist(),
                    curves.deviations[field].tolist() if name == selected else None,
                )
                for index, (name, curves) in enumerate(found.curves.items())
                if curves and tasks[name] == tasks.get(selected)
            ]
            plot.show(series, legend=False)
            retitle(plot, f"{tasks.get(selected, '')} {title}".strip())
        retitle(self._members, f"runs of {selected}")
        self._members.show_rows([self._member(run, found.statuses[run]) for run in runs])

    def _member(self, run: Run, status: Status) -> Cells:
        scores = map(wording.brief, (status.best.score, status.best.held_out) if status.best else (None, None))
        return run.name, state_text(status.state, self.explorer.palette), f"{status.generation:,}", *scores

    def on_table_moved(self, message: Table.Moved) -> None:
        if message.table is self._conditions:
            self._show_condition()

    def on_table_chosen(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        if not self._members.has_focus:
            self._turn_to(2)
        elif runs := self._selected()[1]:
            self.explorer.open(runs[self._members.cursor or 0].path)

    def action_back(self) -> None:
        if self._view:
            self._turn_to(0)
        else:
            self.explorer.go_back()

    def action_report(self) -> None:
        async def write(findings: Findings) -> None:
            folder = path / "report" if (path := self.target()) else Path("comparison-report").absolute()
            page = await self.explorer.run_chore(
                "writing the report", partial(chores.write_report, self._heading, findings.groups, folder)
            )
            self.explorer.announce(str(page), title="Report written")

        if self._findings:
            self.explorer.attempt(write(self._findings))


def _estimate(found: Estimate | None) -> str:
    if found is None:
        return ""
    reach = None if found.high is None else found.high - found.mean
    digits = 2 if max(abs(found.mean), reach or 0) < 10 else 1 if (reach or 0) < 10 else 0
    return f"{found.mean:.{digits}f}" + ("" if reach is None else f" ± {reach:.{digits}f}")
