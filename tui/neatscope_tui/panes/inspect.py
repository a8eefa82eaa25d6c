"""How does this network work?"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from neatscope.analysis.anatomy import Anatomy
from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Link
from neatscope.runs.events import lineage
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite
from neatscope_tui import jobs, wording
from neatscope_tui.background import WorkerProcess
from neatscope_tui.panes import captions, findings
from neatscope_tui.panes.findings import Findings
from neatscope_tui.panes.pane import NOT_TRUSTED, NOTHING_SELECTED, ROOMY, WIDE, Pane, Subject
from neatscope_tui.widgets.blocks import Blocks
from neatscope_tui.widgets.diagram import Diagram
from neatscope_tui.widgets.drawing import Words
from neatscope_tui.widgets.matrix import Matrix
from neatscope_tui.widgets.network_view import NetworkView
from neatscope_tui.widgets.strip import ViewStrip
from neatscope_tui.widgets.table import Table
from neatscope_tui.widgets.text import plain

MODULES, WEIGHTS, INPUTS, TESTS, NETWORK, ANCESTRY = ("Modules", "Weights", "Inputs", "Tests", "Network", "Ancestry")
DENSE_BELOW = 0.15  # the Q under which blocks would say little, so that a network opens on its weights
FEWEST_DENSE_LINKS = 16
MANY_NEURONS = 24  # from which the weights need a wide screen to themselves
TIPS = {
    WEIGHTS: "An effective weight is a weight times how much its source varies. ",
    ANCESTRY: "Enter opens an ancestor. ",
}


class InspectPane(Pane):
    HELP = (
        "Each block is a module. A number between two blocks counts the links from one to the other. The tests "
        "hold part of the network at its mean signal, and play unseen episodes: the links between modules, each "
        "input, and each module. Dimmed parts are dead: no path from an input to an output runs through them. "
        "An output's senses are the inputs' shares of the effective weight on all the paths to it."
    )
    TERMS = ("module", "Q", "live Q", "z", "held out", "effective", "±")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "turn(1)", "the next view", show=False, priority=True),
        Binding("shift+tab", "turn(-1)", "the previous view", show=False, priority=True),
        Binding("down,j", "walk(1)", "select", key_display="↑↓", tooltip="select the next neuron or row"),
        Binding("up,k", "walk(-1)", "select the previous neuron or row", show=False),
        Binding("right,l", "cross(1)", "the next layer", show=False),
        Binding("left,h", "cross(-1)", "the previous layer", show=False),
        Binding("m", "next_module", "module", tooltip="select the next module"),
        Binding("enter", "open", "open", tooltip="inspect the selected ancestor, or watch this network play"),
        Binding("d", "toggle_dead", "leave dead links out of the modules, or count them", show=False),
        Binding("y", "ask_for_trust", "allow", tooltip="allow the run's own code, which the tests need"),
    ]

    def __init__(self, run: Run | None, process: WorkerProcess) -> None:
        super().__init__()
        self._run, self._process = run, process
        self._findings: dict[int, Findings] = defaultdict(Findings)  # by genome
        self._shown: Subject | None = None
        self._measuring: object = None
        self._ancestors: Sequence[Elite] = ()
        self._node: int | None = None
        self._module: int | None = None
        self._facts, self._strip, self._detail = Words(id="facts"), ViewStrip(), Words(id="detail")
        self._blocks, self._matrix, self._diagram = Blocks(id="blocks"), Matrix(id="matrix"), Diagram(id="diagram")
        self._inputs = Table("the score, with each input held still", findings.INPUT_COLUMNS, id="inputs")
        self._tests = Table("the score, with parts held still", findings.TEST_COLUMNS, id="tests")
        self._ancestry = Table("ancestors, the latest first", findings.ANCESTRY_COLUMNS, id="ancestry")
        for table in (self._inputs, self._tests, self._ancestry):
            table.can_focus, table.cursor = False, None
        self._left = {MODULES: self._blocks, INPUTS: self._inputs, NETWORK: self._diagram}
        self._right = {WEIGHTS: self._matrix, TESTS: self._tests, ANCESTRY: self._ancestry}

    def compose(self) -> ComposeResult:
        yield from (self._facts, self._strip)
        with Container(classes="row"):
            yield Container(*self._left.values(), id="left", classes="column")
            yield Container(*self._right.values(), id="right", classes="column")
        yield self._detail

    def _pages(self, subject: Subject) -> dict[str, list[str]]:
        """The views that stand together, under the name that the strip gives them."""
        tests = [INPUTS, TESTS] if subject.anatomy.task.can_play else []
        ancestry = [ANCESTRY] if subject.elite else []
        if self.size.width >= WIDE and len(subject.anatomy.wiring.neurons) < MANY_NEURONS:
            return {MODULES: [MODULES, *tests, WEIGHTS], NETWORK: [NETWORK, *ancestry]}
        return {name: [name] for name in (MODULES, WEIGHTS, *tests, NETWORK, *ancestry)}

    def on_resize(self) -> None:
        self._arrange(self._strip.current)
        self._show()

    def _arrange(self, view: str) -> None:
        pages = self._pages(self._shown) if self._shown else {MODULES: [MODULES]}
        self._strip.current = next((page for page, views in pages.items() if view in views), MODULES)
        self._strip.names, visible = list(pages), pages[self._strip.current]
        for side, views in (("#left", self._left), ("#right", self._right)):
            self.query_one(side).display = any(name in visible for name in views)
            for name, widget in views.items():
                widget.display = name in visible
        self._tests.set_class(len(visible) > 1, "fitted")
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "open":
            return self._shown is not None and (self._ancestry.display or self._shown.anatomy.task.can_play)
        return super().check_action(action, parameters)

    def action_turn(self, step: int) -> None:
        self._arrange(self._strip.following(step))
        self._show()

    @on(ViewStrip.Picked)
    def _turn_to(self, message: ViewStrip.Picked) -> None:
        self._arrange(message.name)
        self._show()

    def restyle(self) -> None:
        subject = self.state.subject
        if (subject and subject.key) != (self._shown and self._shown.key):
            new_genome = not (subject and self._shown and subject.genome == self._shown.genome)
            self._shown, self._node = subject, None
            self._module = self._inputs.cursor = None
            if subject and new_genome:
                self._ancestors, self._ancestry.cursor = (), None
                self._arrange(_first_view(subject.anatomy, wide=self.screen.size.width >= WIDE))
                self._read_ancestors(subject)
        if subject and subject.anatomy.task.can_play and self.state.trusted and self._measuring != subject.key:
            self._measuring = subject.key
            self._measure(subject)
        self.refresh_bindings()
        self._show()

    @work(exclusive=True, exit_on_error=False, group="ancestors")
    async def _read_ancestors(self, subject: Subject) -> None:
        if self._run and subject.elite:
            self._ancestors = await asyncio.to_thread(lineage, self._run, subject.elite)
            self._show()

    @work(exclusive=True, exit_on_error=False)
    async def _measure(self, subject: Subject) -> None:
        """One experiment after another, each shown as it comes in."""
        found, controller, live = self._findings[subject.genome], subject.controller, subject.anatomy.live
        run, found.problem = self._process.run, ""
        try:
            signals = found.signals = found.signals or await run(partial(jobs.measure_signals, controller))
            found.weights = found.weights or signals.effective_weights(controller.network)
            found.compiling = await run(partial(jobs.must_compile, controller))
            self._show()
            found.isolation = found.isolation or await run(partial(jobs.isolate_modules, controller, signals))
            found.compiling = False
            self._show()
            found.inputs = found.inputs or await run(partial(jobs.rank_inputs, controller, signals))
            self._show()
            if live not in found.lesions:
                found.lesions[live] = await run(partial(jobs.silence_modules, controller, signals, live))
        except NeatscopeError as error:
            found.problem = f"It cannot be tested: {error}"
        self._show()

    def _waiting(self, subject: Subject, found: Findings) -> str:
        """Why a test has no result."""
        if not subject.anatomy.task.can_play:
            return "It has no task to play here, so it cannot be tested."
        if not self.state.trusted:
            return NOT_TRUSTED
        return found.problem or (f"Testing it, after {wording.COMPILING}…" if found.compiling else "Testing it…")

    def _show(self) -> None:
        subject, palette, module = self._shown, self.palette, self._module
        if subject is None:
            self._blocks.notice = NOTHING_SELECTED if self.state.selected is None else "reading…"
            self._blocks.show(None)
            self._facts.show([])
            self._detail.show([])
            self._arrange(MODULES)
            return
        anatomy, found = subject.anatomy, self._findings[subject.genome]
        self._facts.show(captions.summary(subject, self.state, palette, short=self.size.width < ROOMY))
        self._blocks.retitle("modules" if anatomy.live else "modules, with the dead links")
        self._blocks.show(anatomy, module if self._node is None else anatomy.module_of.get(self._node))
        chosen = [self._node] if self._node is not None else anatomy.modules[module].nodes if module is not None else []
        weights = found.weights or anatomy.weights
        self._matrix.retitle(f"{'effective ' if found.weights else ''}weights, from each row to each column")
        for view in (self._matrix, self._diagram):
            view.show(anatomy, weights, frozenset(chosen), self._node)
        self._inputs.empty = self._tests.empty = self._waiting(subject, found)
        self._inputs.show_rows(findings.input_rows(anatomy, found.inputs, palette) if found.inputs else [])
        self._tests.show_rows(findings.experiment_rows(anatomy, found, palette))
        self._ancestry.show_rows([findings.ancestor_cells(one) for one in self._ancestors])
        self._detail.show(self._explain(subject, found, weights))

    def _explain(self, subject: Subject, found: Findings, weights: Mapping[Link, float]) -> list[Text]:
        anatomy, palette, view = subject.anatomy, self.palette, self._strip.current
        if self._node is not None:
            return captions.describe_neuron(anatomy, self._node, weights, palette, self.size.width)
        if (module := self._module) is not None:
            lesion = found.lesion(anatomy, module)
            effect = f"silenced, it changes the score by {lesion}: {lesion.verdict}" if lesion else ""
            return captions.describe_module(anatomy, module, effect, palette)
        if view == INPUTS and found.inputs:
            return [findings.inputs_text(found.inputs)]
        if view in (MODULES, TESTS, INPUTS) and anatomy.task.can_play:
            isolation = found.isolation and findings.isolation_text(
                found.isolation, palette, short=self.size.width < ROOMY
            )
            return [isolation or plain(self._waiting(subject, found), palette.muted)]
        if view == WEIGHTS and not found.weights:
            return [plain(f"These are the plain weights. {self._waiting(subject, found)}", palette.muted)]
        return [plain(TIPS.get(view, "") + "Arrows select, and m picks out a module.", palette.muted)]

    def _pick(self, node: int | None, module: int | None = None) -> None:
        self._node, self._module = node, module
        self._show()

    def action_walk(self, step: int) -> None:
        if self._ancestry.display:
            self._ancestry.action_move(step)
        elif self._strip.current in (INPUTS, TESTS):
            (self._inputs if self._strip.current == INPUTS else self._tests).action_move(step)
        elif self._shown:
            nodes = self._nodes_in_order(self._shown.anatomy)
            self._pick(nodes[(nodes.index(self._node) + step if self._node in nodes else min(step, 0)) % len(nodes)])

    def _nodes_in_order(self, anatomy: Anatomy) -> Sequence[int]:
        """As the open view has them. Among the blocks, the outputs come first."""
        nodes = [node for column in anatomy.columns for node in column]
        if self._strip.current == MODULES:
            return [node for column in reversed(anatomy.columns) for node in column]
        return list(dict.fromkeys([*self._matrix.sources, *nodes])) if self._matrix.display else nodes

    def action_cross(self, step: int) -> None:
        if self._shown:
            columns, places = self._shown.anatomy.columns, self._shown.anatomy.positions()
            here = next((i for i, column in enumerate(columns) if self._node in column), 0 if step < 0 else -1)
            level = 0.0 if self._node is None else places[self._node][1]
            self._pick(min(columns[(here + step) % len(columns)], key=lambda node: abs(places[node][1] - level)))

    def action_next_module(self) -> None:
        self._pick(None, self._shown.module_after(self._module) if self._shown else None)

    def action_toggle_dead(self) -> None:
        self.post_message(self.DeadLinksToggled())

    @on(Table.Chosen, "#ancestry")
    def action_open(self) -> None:
        if self._ancestry.display and self._ancestry.cursor:
            self.post_message(self.Selected(self._ancestors[self._ancestry.cursor], inspect=True))
        else:
            self.post_message(self.ReplayWanted())

    def step_back(self) -> bool:
        selected = self._node is not None or self._module is not None
        self._inputs.cursor = None
        self._pick(None)
        return selected

    @on(NetworkView.Picked)
    def _pick_neuron(self, message: NetworkView.Picked) -> None:
        self._pick(None if message.node == self._node else message.node)

    @on(Blocks.Picked)
    def _pick_block(self, message: Blocks.Picked) -> None:
        self._pick(None, None if message.module == self._module else message.module)

    @on(Table.Moved, "#inputs")
    def _pick_input_row(self) -> None:
        if self._shown and (ranked := self._findings[self._shown.genome].inputs):
            self._pick(ranked[self._inputs.cursor or 0].node)


def _first_view(anatomy: Anatomy, *, wide: bool) -> str:
    if anatomy.partition.q < DENSE_BELOW and len(anatomy.links) >= FEWEST_DENSE_LINKS:
        return WEIGHTS
    return NETWORK if len(anatomy.modules) == 1 and not wide else MODULES
