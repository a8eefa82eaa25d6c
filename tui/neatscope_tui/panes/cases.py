"""What does it answer? This stands in for a replay where the task is a fitness function."""

from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from neatscope.analysis.anatomy import module_label
from neatscope.errors import NeatscopeError
from neatscope.tasks.retina import PATTERNS, Retina
from neatscope.tasks.task import Task
from neatscope_tui import jobs, phrases, wording
from neatscope_tui.background import WorkerProcess
from neatscope_tui.panes.pane import NOT_TRUSTED, NOTHING_SELECTED, Pane, Subject
from neatscope_tui.widgets.patterns import Patterns
from neatscope_tui.widgets.table import Cells, Column, Table
from neatscope_tui.widgets.text import plain
from neatscope_tui.widgets.themed import Themed


class CasesPane(Pane):
    HELP = (
        "What the fitness function gave the network, and what the network answered. The retina shows its 256 "
        "patterns: each half is four pixels, and the answer should be yes when both halves are objects, which are "
        "highlighted. A module that is switched off has its neurons held at their means."
    )
    TERMS = ("module", "Q", "live Q", "z")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "switch_off", "module off", tooltip="switch the next module off"),
        Binding("n", "next_seed", "seed", tooltip="the next seed"),
        Binding("y", "ask_for_trust", "allow", tooltip="allow the run's own code, which this needs"),
    ]

    def __init__(self, task: Task, process: WorkerProcess) -> None:
        super().__init__()
        self._noisy, self._process = task.noisy, process
        self._loaded: object = None
        self._subject: Subject | None = None
        self._seed = 0
        self._off: int | None = None
        columns = [
            Column("case", 4, right=True),
            *(Column(name, 6, right=True, spare=index + 1) for index, name in enumerate(task.inputs)),
            *(Column(f"→ {name}", 6, right=True, spare=index) for index, name in enumerate(task.outputs)),
        ]
        self._view = Patterns(id="patterns") if isinstance(task, Retina) else Table("", columns, id="cases")

    def compose(self) -> ComposeResult:
        yield self._view

    def focus_target(self) -> Themed:
        return self._view if self._view.can_focus else self

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._noisy if action == "next_seed" else super().check_action(action, parameters)

    def restyle(self) -> None:
        subject = self.state.subject
        if (subject and subject.key) != (self._subject and self._subject.key):
            self._subject, self._off = subject, None
        if (wanted := (subject and subject.key, self._seed, self._off, self.state.trusted)) != self._loaded:
            self._loaded = wanted
            self.refresh_bindings()
            if subject and self.state.trusted:
                self._try(subject)
            else:
                self._say(NOT_TRUSTED if subject else NOTHING_SELECTED)

    def _say(self, words: str) -> None:
        self._view.retitle("answers")
        if isinstance(self._view, Patterns):
            self._view.show({}, words)
        else:
            self._view.empty = words
            self._view.show_rows([])

    @work(exclusive=True, exit_on_error=False)
    async def _try(self, subject: Subject) -> None:
        self._say("scoring it…")
        task = subject.anatomy.task
        silenced = () if self._off is None else subject.anatomy.modules[self._off].nodes
        try:
            cases = await self._process.run(partial(jobs.try_cases, subject.controller, self._seed, silenced))
        except NeatscopeError as error:
            self._say(str(error))
            return

        def cells(row: int) -> Cells:
            answers = (plain(f"{value:.4g}", self.palette.accent) for value in cases.outputs[row])
            return str(row + 1), *(f"{value:.4g}" for value in cases.inputs[row]), *answers

        if isinstance(self._view, Patterns):
            self._view.show(dict(zip(PATTERNS, cases.right, strict=True)))
        else:
            self._view.empty = "The function gave the network nothing."
            self._view.show(len(cases.inputs), lambda rows: [cells(row) for row in rows])
        notes = [
            f"{task.reward_name} {phrases.number(cases.fitness)}",
            cases.summary or wording.plural(cases.count, "case"),
        ]
        notes += [f"seed {self._seed}"] if task.noisy else []
        notes += [] if self._off is None else [f"module {module_label(self._off)} off"]
        self._view.retitle(" · ".join(notes))

    def action_switch_off(self) -> None:
        self._off = self._subject.module_after(self._off) if self._subject else None
        self.restyle()

    def action_next_seed(self) -> None:
        self._seed += 1
        self.restyle()
