"""How does this network work?"""

from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from neatscope.analysis.anatomy import Anatomy
from neatscope.analysis.lesions import Lesion, lesion_modules
from neatscope.errors import NeatscopeError
from neatscope.modularity.chance import Chance, against_chance
from neatscope_tui.panes.captions import ANCESTRY_COLUMNS, MODULE_COLUMNS, Captions, ancestry_row
from neatscope_tui.panes.pane import Pane, Selection
from neatscope_tui.widgets.diagram import Diagram
from neatscope_tui.widgets.drawing import Words, explorer_of, plain
from neatscope_tui.widgets.matrix import Matrix
from neatscope_tui.widgets.network import NetworkView
from neatscope_tui.widgets.table import Table


class InspectPane(Pane):
    HELP = (
        "Letters are modules. Dimmed parts are dead: no path from an input to an output runs through them. "
        "Chance is Q's mean over rewirings with the same degrees, and z is how many deviations above it this "
        "network lies. In the module table, own/cut counts the links inside a module and those that cross its "
        "edge; silenced is the change in reward with its neurons held at their means; and vs random is that "
        "change less the one for random neurons of the same kinds, so that below zero the module matters."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "next_view", "view", tooltip="network, weights, modules or ancestry", priority=True),
        Binding("down,j", "walk(1)", "neuron", key_display="↑↓", tooltip="select the next neuron or row"),
        Binding("up,k", "walk(-1)", "select the previous neuron or row", show=False),
        Binding("right,l", "cross(1)", "the next layer", show=False),
        Binding("left,h", "cross(-1)", "the previous layer", show=False),
        Binding("m", "next_module", "module", tooltip="select the next module"),
        Binding("enter", "screen.show_tab(4)", "replay", tooltip="watch this network play"),
        Binding("d", "toggle_dead", "modules with or without the dead links", show=False),
        Binding("a", "allow", "run the lesions, where that needs your consent", show=False),
    ]

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._facts, self._detail = Words(id="facts"), Words(id="detail")
        self._diagram, self._matrix = Diagram(id="diagram"), Matrix(id="matrix")
        self._modules = Table("modules", MODULE_COLUMNS, id="modules", empty="no connections, so no modules")
        self._ancestry = Table("ancestry", ANCESTRY_COLUMNS, id="ancestry", empty="a file has no ancestry")
        self._modules.can_focus = self._ancestry.can_focus = False
        self._views = (self._diagram, self._matrix, self._modules, self._ancestry)
        self._view = 0
        self._anatomy: Anatomy | None = None
        self._shown: tuple[int | None, bool] | None = None
        self._node: int | None = None
        self._chances: dict[object, Chance] = {}
        self._lesions: dict[object, list[Lesion] | str] = {}  # or why there are none

    def compose(self) -> ComposeResult:
        yield self._facts
        with Container(classes="row"):
            yield Container(self._diagram, self._modules, classes="column")
            yield Container(self._matrix, self._ancestry, classes="column")
        yield self._detail

    @property
    def _wide(self) -> bool:
        return self.app.size.width >= 150

    def on_resize(self) -> None:
        for index, view in enumerate(self._views):
            view.display = self._wide or index == self._view
        for index, column in enumerate(self.query(".column")):
            column.display = self._wide or index == self._view % 2
        few_columns = self._anatomy is not None and len(self._anatomy.wiring.neurons) <= 12
        self.query(".column").last().styles.width = 70 if self._wide and few_columns else "1fr"
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (action == "next_view" and self._wide)

    def action_next_view(self) -> None:
        self._view = (self._view + 1) % len(self._views)
        self.on_resize()

    def sync(self) -> None:
        wanted = self.selection.key, self.selection.live_modules
        if wanted != self._shown:
            self._shown, self._node, self._modules.cursor = wanted, None, None
            controller, elite = self.selection.controller(), self.selection.elite
            live = self.selection.live_modules
            self._anatomy = Anatomy(controller.network, controller.task, live=live) if controller else None
            self._ancestry.cursor = None
            self._ancestry.show_rows([ancestry_row(one) for one in elite.run.ancestry(elite.id)] if elite else [])
            self._analyse()
            self.on_resize()
        self._show()

    def _analyse(self) -> None:
        if self._anatomy and not isinstance(self._lesions.get(self._shown), list):
            self.run_worker(self._measure(self._anatomy, self._shown), exclusive=True)

    async def _measure(self, anatomy: Anatomy, key: object) -> None:
        explorer, elite = explorer_of(self), self.selection.elite
        self._lesions[key] = "silencing each module in turn…"
        try:
            self._chances[key] = await explorer.analyst.call(
                partial(against_chance, anatomy.network, live=anatomy.live)
            )
            self._show()
            if not explorer.trusts([anatomy.task.env_id]):
                self._lesions[key] = f"press a to allow lesions, which run {anatomy.task.env_id}"
            else:
                engine = elite.run.settings["engine"] if elite else None
                work = partial(lesion_modules, anatomy.network, anatomy.task, live=anatomy.live, engine=engine)
                self._lesions[key] = (await explorer.analyst.call(work))[1]
        except NeatscopeError as error:
            self._lesions[key] = f"no lesions: {error}"
        self._show()

    def action_allow(self) -> None:
        if self._anatomy:
            explorer_of(self).with_consent([self._anatomy.task.env_id], self._analyse)

    def action_toggle_dead(self) -> None:
        self.selection.live_modules = not self.selection.live_modules
        self.sync()

    def _show(self) -> None:
        anatomy, module = self._anatomy, self._modules.cursor
        chosen: frozenset[int] = frozenset()
        if anatomy is None:
            self._facts.show([plain("Nothing is selected. Press 2, and pick a filled cell.", self.palette.muted)])
            self._detail.show([])
            self._modules.show_rows([])
        else:
            if self._node is not None:
                chosen = frozenset([self._node])
            elif module is not None:
                chosen = frozenset(anatomy.modules[module].nodes)
            captions = Captions(anatomy, self.palette)
            self._facts.show(
                captions.summary(self.selection.elite, self._chances.get(self._shown), self.app.size.width)
            )
            self._detail.show(self._explain(captions))
            self._modules.show_rows([captions.module_row(i, self._lesion(i)) for i in range(len(anatomy.modules))])
        lesions = self._lesions.get(self._shown, "")
        self._modules.border_subtitle = plain(lesions if isinstance(lesions, str) else "")
        for view in (self._diagram, self._matrix):
            view.show(anatomy, chosen, self._node)

    def _lesion(self, index: int) -> Lesion | None:
        lesions = self._lesions.get(self._shown)
        return lesions[index] if isinstance(lesions, list) else None

    def _explain(self, captions: Captions) -> list[Text]:
        if self._node is not None:
            return captions.neuron(self._node)
        if (module := self._modules.cursor) is not None:
            return captions.module(module, self._lesion(module))
        tips = ["Arrows select a neuron. m selects a module, and says whether it matters."]
        if not self._wide:
            tips.append("Tab shows the weights, the module table and the ancestry.")
        return [plain(tip, self.palette.muted) for tip in tips]

    def _pick(self, node: int | None, module: int | None = None) -> None:
        self._node, self._modules.cursor = node, module
        self._show()

    def action_walk(self, step: int) -> None:
        view = self._views[self._view]
        if isinstance(view, Table) and not self._wide:
            view.action_move(step)
        elif self._anatomy:
            nodes = [node for column in self._anatomy.columns for node in column]
            self._pick(nodes[(nodes.index(self._node) + step if self._node is not None else min(step, 0)) % len(nodes)])

    def action_cross(self, step: int) -> None:
        if self._anatomy:
            columns, places = self._anatomy.columns, self._anatomy.positions()
            here = next((i for i, column in enumerate(columns) if self._node in column), 0 if step < 0 else -1)
            level = 0.0 if self._node is None else places[self._node][1]
            self._pick(min(columns[(here + step) % len(columns)], key=lambda node: abs(places[node][1] - level)))

    def action_next_module(self) -> None:
        following = 0 if self._modules.cursor is None else self._modules.cursor + 1
        self._pick(None, following if following < self._modules.count else None)

    def step_back(self) -> bool:
        selected = self._node is not None or self._modules.cursor is not None
        self._pick(None)
        return selected

    def on_network_view_picked(self, message: NetworkView.Picked) -> None:
        self._pick(None if message.node == self._node else message.node)

    def on_table_moved(self, message: Table.Moved) -> None:
        if message.table is self._modules:
            self._pick(None, self._modules.cursor)
