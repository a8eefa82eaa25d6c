"""What is the answer so far? Conditions side by side: a study, or runs marked for comparison."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from neatscope.analysis.anatomy import module_label
from neatscope.runs.reader import Run
from neatscope.runs.records import Status
from neatscope.studies import comparisons, grouping, summary
from neatscope.studies.curves import Against, Curves, mean_curves
from neatscope.studies.inference import Estimate
from neatscope.studies.measures import MEASURES
from neatscope.studies.study import Study, StudyStatus
from neatscope_tui import jobs, wording
from neatscope_tui.background import Background
from neatscope_tui.messages import Back, Open, StartJob
from neatscope_tui.panes.pane import ROOMY, WIDE
from neatscope_tui.screens.session import SessionScreen
from neatscope_tui.widgets.banner import Banner, state_text
from neatscope_tui.widgets.drawing import Words
from neatscope_tui.widgets.plot import Plot, Series
from neatscope_tui.widgets.strip import ViewStrip
from neatscope_tui.widgets.table import Cells, Column, Table
from neatscope_tui.widgets.text import plain

POINTS = 60  # of each curve
READING_SHARE = 0.02  # of the time, while the study runs
LEAST_PAUSE = 4.0  # seconds between two readings
CURVES, TESTS, SETTINGS, RUNS = "Curves", "Tests", "Settings", "Runs"
SHOWN = {"held_out": "held out", "live_q": "live Q", "q": "Q", "q_rise": "rise in Q"}
PLOTTED = {"reward": "reward", "live_q": "live Q", "q": "Q"}
CONDITION_COLUMNS = (
    Column("", 2),
    Column("condition", 14),
    Column("finished", 6, right=True),
    *(Column(title, 11, right=True, spare=spare) for spare, title in enumerate(SHOWN.values())),
)
TEST_COLUMNS = (
    Column("measure", 10),
    Column("pair", 7),
    Column("difference", 10, right=True),
    Column("p", 6, right=True, spare=1),
    Column("corrected p", 7, right=True),
    Column("verdict", 9),
)
RUN_COLUMNS = (
    Column("run", 14),
    Column("state", 10),
    Column("gen", 6, right=True, spare=1),
    Column("steps", 6, right=True, spare=2),
    Column("held out", 12, right=True),
)


@dataclass(frozen=True)
class Findings:
    groups: dict[str, list[Run]]
    statuses: dict[Run, Status]
    curves: dict[str, Curves | None]
    estimates: dict[str, dict[str, Estimate]]
    tests: list[comparisons.Comparison]
    differences: Mapping[str, Mapping[str, Any]]  # by setting and condition

    @staticmethod
    def gather(source: Study | Sequence[Path], against: Against) -> "Findings":
        groups = source.groups() if isinstance(source, Study) else grouping.group_runs([Run(path) for path in source])
        values = summary.collect(groups)
        questions = comparisons.questions_for(groups, (source.comparisons or ()) if isinstance(source, Study) else ())
        return Findings(
            groups,
            {run: run.status() for runs in groups.values() for run in runs},
            {name: mean_curves(runs, POINTS, against) for name, runs in groups.items()},
            summary.estimates(values),
            comparisons.compare(values, questions),
            grouping.differences(groups),
        )


class StudyScreen(SessionScreen):
    HELP = (
        "Curves are the mean over a condition's runs, for the conditions on the selected one's task; the band is "
        "one standard deviation between the selected one's runs. The table gives the champions' means over "
        "finished runs, or a lone run's champion so far. "
        "Tests are Welch's, the second condition minus the first, with Holm's correction."
    )
    TERMS = ("champion", "leader", "held out", "steps", "Q", "live Q", "z", "±")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "turn(1)", "the next view", show=False, priority=True),
        Binding("shift+tab", "turn(-1)", "the previous view", show=False, priority=True),
        Binding("enter", "open", "open", tooltip="list this condition's runs, or open the selected run"),
        Binding("u", "swap_unit", "axis", tooltip="plot against steps or generations"),
        Binding("r", "report", "report", tooltip="write the report: Markdown, CSV and figures"),
        Binding("escape", "back", "go back", show=False),
    ]
    AUTO_FOCUS = "#conditions"

    def __init__(self, source: Study | list[Path], background: Background) -> None:
        super().__init__(Banner(source.name if isinstance(source, Study) else "comparison"), background)
        self._source, self._due = source, 0.0
        self._against: Against = "generations" if isinstance(source, Study) else "steps"
        self._findings: Findings | None = None
        self._read_at: object = None  # how far things had got when the findings were gathered
        self._first_seen: tuple[float, float] | None = None  # a time, and the study's progress then
        self._conditions = Table("conditions", CONDITION_COLUMNS, id="conditions", empty="reading…")
        self._strip, self._answer = ViewStrip(), Words(id="answer")
        self._strip.names = CURVES, TESTS, SETTINGS, RUNS
        self._strip.current = CURVES
        self._plots = {field: Plot() for field in PLOTTED}
        self._curves = Container(*self._plots.values(), id="curves", classes="row")
        self._tables = {
            TESTS: Table(
                "tests",
                TEST_COLUMNS,
                id="tests",
                empty="A test needs two conditions on one task, with two finished runs each.",
            ),
            SETTINGS: Table("settings that differ", (), id="settings", empty="They differ in nothing but their seeds."),
            RUNS: Table("runs", RUN_COLUMNS, id="members", empty="None has begun."),
        }
        self._evidence = Container(*self._tables.values(), id="evidence", classes="row")

    def compose(self) -> ComposeResult:
        yield from (
            self.banner,
            self._conditions,
            self._strip,
            self._curves,
            self._evidence,
            self._answer,
            self.key_bar,
        )

    def on_resize(self) -> None:
        wide, view = self.size.width >= WIDE, self._strip.current
        self._plots["q"].display = self.size.width >= ROOMY
        self._strip.display = not wide
        self._curves.display, self._evidence.display = wide or view == CURVES, wide or view != CURVES
        for name, table in self._tables.items():
            table.display = wide or name == view

    def _turn_to(self, view: str) -> None:
        self._strip.current = view
        self.on_resize()
        self.set_focus(self._tables.get(view, self._conditions))

    def action_turn(self, step: int) -> None:
        self._turn_to(self._strip.following(step))

    @on(ViewStrip.Picked)
    def _pick_view(self, message: ViewStrip.Picked) -> None:
        self._turn_to(message.name)

    def action_swap_unit(self) -> None:
        self._against, self._due = "steps" if self._against == "generations" else "generations", 0.0
        self.poll_now()

    async def poll(self) -> None:
        progress: object
        if isinstance(source := self._source, Study):
            self._source = source = source if source.is_current() else Study(source.path)
            progress = status = await asyncio.to_thread(source.status)
            self.banner.show(status.state, self._details(status))
            self.aim_at(source, status.state)
            urgent = status.state != "running"
        else:
            progress, urgent = [path.stat().st_mtime_ns for path in source], False
            self.banner.show("", [wording.plural(len(source), "run")])
        if (wanted := (progress, self._against)) != self._read_at and (urgent or time.monotonic() > self._due):
            started = time.monotonic()
            self._findings, self._read_at = await asyncio.to_thread(Findings.gather, source, self._against), wanted
            self._due = time.monotonic() + max((time.monotonic() - started) / READING_SHARE, LEAST_PAUSE)
            self.restyle()

    def _details(self, status: StudyStatus) -> list[str]:
        """The time left is at the pace since this screen first saw the study running."""
        details = [f"{status.finished} of {status.runs} runs finished"]
        if status.state != "running":
            self._first_seen = None
            return [*details, status.error]
        then, progress = self._first_seen = self._first_seen or (time.monotonic(), status.progress)
        if status.progress > progress:
            left = (time.monotonic() - then) * (1 - status.progress) / (status.progress - progress)
            details.append(f"about {wording.duration(left)} left")
        return [*details, f"{status.progress:.0%} done"]

    def restyle(self) -> None:
        if (found := self._findings) is None:
            return
        letters = {name: module_label(index) for index, name in enumerate(found.groups)}
        self._conditions.show_rows([self._condition(found, *numbered) for numbered in enumerate(found.groups)])
        self._tables[TESTS].show_rows([self._test(test, letters) for test in found.tests])
        self._tables[SETTINGS].columns = [Column("setting", 10), *(Column(letter, 4) for letter in letters.values())]
        self._tables[SETTINGS].show_rows(
            [(key, *(_setting(values.get(name)) for name in letters)) for key, values in found.differences.items()]
        )
        self._show_condition()
        self._show_answer()

    def _condition(self, found: Findings, index: int, name: str) -> Cells:
        runs, source = found.groups[name], self._source
        planned = sum(member.condition == name for member in source.members) if isinstance(source, Study) else len(runs)
        finished = sum(found.statuses[run].state == "finished" for run in runs)
        estimates = {measure: _estimate(found.estimates[name].get(measure)) for measure in SHOWN}
        if planned == len(runs) == 1 and (champion := found.statuses[runs[0]].best):  # finished or not
            held_out = wording.brief(champion.held_out)
            estimates |= {"held_out": held_out, "live_q": f"{champion.live_q:.2f}", "q": f"{champion.q:.2f}"}
        return (
            plain(module_label(index), self.palette.module(index)),
            name,
            f"{finished} of {planned}",
            *estimates.values(),
        )

    def _test(self, test: comparisons.Comparison, letters: Mapping[str, str]) -> Cells:
        pair = f"{letters[test.second]} − {letters[test.first]}"
        verdict = plain("differs", self.palette.accent) if test.differs else "undecided"
        p_values = f"{test.effect.p:.2g}", f"{test.corrected_p:.2g}"
        return MEASURES[test.measure], pair, _estimate(test.effect.size), *p_values, verdict

    @on(Table.Moved, "#tests")
    def _show_answer(self) -> None:
        if not (found := self._findings):
            return
        if found.tests:
            test = found.tests[self._tables[TESTS].cursor or 0]
            size = f"{_estimate(test.effect.size)}, corrected p {test.corrected_p:.2g}"
            relation = (
                f"is {'above' if test.effect.size.mean > 0 else 'below'}"
                if test.differs
                else "is not yet told apart from"
            )
            self._answer.show([plain(f"In {MEASURES[test.measure]}, {test.second} {relation} {test.first}: {size}.")])
        else:
            self._answer.show([plain(f"They differ in: {', '.join(found.differences)}." * bool(found.differences))])

    def _selected(self) -> tuple[str, list[Run]]:
        return list(self._findings.groups.items())[self._conditions.cursor or 0] if self._findings else ("", [])

    @on(Table.Moved, "#conditions")
    def _show_condition(self) -> None:
        if (found := self._findings) is None:
            return
        (selected, runs), tasks = self._selected(), grouping.tasks_of(found.groups)
        for field, plot in self._plots.items():
            series = [
                Series(
                    module_label(index),
                    index,
                    curves.at.tolist(),
                    curves.means[field].tolist(),
                    curves.deviations[field].tolist() if name == selected else None,
                )
                for index, (name, curves) in enumerate(found.curves.items())
                if curves and tasks[name] == tasks.get(selected)
            ]
            plot.show(f"{PLOTTED[field]} of the leader", self._against, series)
        self._tables[RUNS].retitle(f"runs of {selected}")
        self._tables[RUNS].show_rows([self._member(run, found.statuses[run]) for run in runs])

    def _member(self, run: Run, status: Status) -> Cells:
        work = f"{status.generation:,}", wording.count(status.steps)
        return (
            run.name,
            state_text(status.state, self.palette),
            *work,
            wording.brief(status.best.held_out if status.best else None),
        )

    @on(Table.Chosen)
    def action_open(self) -> None:
        if not self._tables[RUNS].has_focus:
            self._turn_to(RUNS)
        elif runs := self._selected()[1]:
            self.post_message(Open(runs[self._tables[RUNS].cursor or 0].path))

    def action_back(self) -> None:
        if self._strip.current != CURVES:
            self._turn_to(CURVES)
        else:
            self.post_message(Back())

    def action_report(self) -> None:
        if isinstance(self._source, Study):
            job = partial(jobs.write_report, [self._source.path], None)
        else:
            job = partial(jobs.write_report, self._source, Path("comparison-report").absolute())
        self.post_message(StartJob("writing the report", job, "Report written"))


def _setting(value: object) -> str:
    return "–" if value is None else ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _estimate(found: Estimate | None) -> str:
    """With its standard error, as everywhere."""
    if found is None:
        return ""
    digits = 2 if abs(found.mean) < 10 and (found.error or 0) < 10 else 1
    return f"{found.mean:.{digits}f}" + ("" if found.error is None else f" ± {found.error:.{digits}f}")
