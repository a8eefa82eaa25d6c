"""What has it found?"""

import math
import statistics
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.timer import Timer

from neatscope.analysis.anatomy import Anatomy
from neatscope.modularity.chance import Chance, against_chance
from neatscope.runs.records import Elite
from neatscope.search.grid import Cell
from neatscope_tui import wording
from neatscope_tui.panes.pane import Pane, Selection
from neatscope_tui.widgets.diagram import Diagram
from neatscope_tui.widgets.drawing import Words, explorer_of, join, plain, retitle
from neatscope_tui.widgets.heatmap import Heatmap
from neatscope_tui.widgets.plot import Plot, Series, round_ticks
from neatscope_tui.widgets.slider import Slider

COLOURINGS: dict[str, Callable[[Elite], float | None]] = {
    "reward": lambda elite: elite.reward,
    "held-out reward": lambda elite: elite.held_out.reward if elite.held_out else None,
    "spread": lambda elite: elite.score.deviation,
    "connections": lambda elite: elite.connections,
    "generation born": lambda elite: elite.born,
}
SHOWN_ANYWAY = ("modularity", "live-modularity", "neurons")
TIPS = (("r", "best from this row up"), ("z", "zoom the colours"), ("space", "mark for export"))
HISTORY_STOPS = 50
PROFILE_SECONDS = 3.0
SKETCH_SECONDS = 0.12  # The drawing and the null model wait until the cursor rests.


class MapPane(Pane):
    HELP = (
        "Each cell holds the best network found with those two descriptor values; higher rows are more modular "
        "when Q is the vertical axis. A dot is an empty cell, and ? is one with no such value yet: v scores the "
        "whole map on unseen episodes. Click a cell to pick it, twice to inspect it. For NEAT, the map shows "
        "the best of all that it tried."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "inspect", tooltip="inspect this cell's elite"),
        Binding("b", "best", "best", tooltip="jump to the champion"),
        Binding("r", "row_best", "the best in this row or above", show=False),
        Binding("c", "colour", "colour", tooltip="colour by reward, held-out reward, spread, size or age"),
        Binding("z", "zoom", "spend all the colours on the better half", show=False),
        Binding("left_square_bracket", "scrub(-1)", "history", key_display="[ ]", tooltip="go back through history"),
        Binding("right_square_bracket", "scrub(1)", "go forward through history", show=False),
        Binding("comma", "step(-1)", "one generation back", show=False),
        Binding("full_stop", "step(1)", "one generation forward", show=False),
        Binding("space", "mark", "mark this cell for export", show=False),
        Binding("left,h", "move(-1, 0)", "left", show=False),
        Binding("right,l", "move(1, 0)", "right", show=False),
        Binding("up,k", "move(0, 1)", "up", show=False),
        Binding("down,j", "move(0, -1)", "down", show=False),
    ]

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._run = run = selection.run
        self._elites: dict[Cell, Elite] = {}
        self._past: int | None = None  # the generation shown, unless it is the latest
        self._colouring, self._zoomed, self._placed = 0, False, False
        self._heatmap = Heatmap(run.grid, run.axes)
        self._timeline = Slider(id="timeline", classes="panel")
        self._card, self._sketch = Words(id="card", classes="panel"), Diagram(id="sketch", sketch=True)
        self._profile = Plot("")  # It takes the lines that are left over when the map's rows are all alike.
        retitle(self._profile, f"best reward at each {run.axes[1].label}")
        self._tips = Words(id="tips")
        self._heatmap.marked = selection.marked
        self._sketched: object = None
        self._chances: dict[int, Chance] = {}
        self._measuring = False
        self._sketch_timer: Timer | None = None
        self._profile_timer: Timer | None = None
        self._profile_delay = SKETCH_SECONDS

    def compose(self) -> ComposeResult:
        yield Container(self._heatmap, self._profile, classes="column")
        yield Container(self._card, self._sketch, self._timeline, self._tips, id="beside", classes="column")

    def on_resize(self) -> None:
        self._sketch.display = self.size.height >= 28
        spare = (self.size.height - 2) % self._run.grid[1] if self.size.height - 2 > self._run.grid[1] else 0
        self._profile.display, self._profile.styles.height = spare >= 8, spare
        self._select()

    def sync(self) -> None:
        if (status := self.selection.status) is None:
            return
        self._elites = self._run.elites(self._past)
        if status.best and status.best.cell and not self._placed:
            self._heatmap.cursor, self._placed = status.best.cell, True
        shown = status.generation if self._past is None else self._past
        self._timeline.show(shown / status.generation if status.generation else 1.0)
        # The coverage is here, not over the map, where each change of title would repaint every cell.
        filled = f"{len(self._elites) / math.prod(self._run.grid):.0%} filled"
        retitle(self._timeline, f"latest: {filled}" if self._past is None else f"gen {shown:,}: {filled}")
        self._tips.show(
            [join([plain(key, self.palette.accent), plain(tip, self.palette.muted)], " ") for key, tip in TIPS]
        )
        self._heatmap.notice = wording.waiting(status) if status.state == "running" else status.error or "no elites"
        self._paint()
        self._select()
        if self._profile_timer is None:
            self._profile_timer = self.set_timer(self._profile_delay, self._draw_profile)

    def _draw_profile(self) -> None:
        rows: dict[int, float] = {}
        for (_, y), elite in self._elites.items():
            rows[y] = max(rows.get(y, elite.reward), elite.reward)
        step, heights = self._run.axes[1].top / self._run.grid[1], sorted(rows)
        self._profile.show([Series("", 0, [(y + 0.5) * step for y in heights], [round(rows[y], 1) for y in heights])])
        self._profile_timer = None
        self._profile_delay = PROFILE_SECONDS if self._past is None else SKETCH_SECONDS

    def _paint(self) -> None:
        name, measure = list(COLOURINGS.items())[self._colouring]
        values = {cell: measure(elite) for cell, elite in self._elites.items()}
        known = [value for value in values.values() if value is not None] or [0.0]
        bounds = self._run.task.reward_bounds if "reward" in name else None
        low = statistics.median(known) if self._zoomed else min(known)
        low = bounds[0] if bounds and low < bounds[0] < max(known) else low
        rungs = round_ticks(low, max(known), 12)  # Round ends change seldom, and with them all the colours.
        self._heatmap.show(values, (rungs[0], rungs[-1]))
        retitle(self._heatmap, f"↑ {self._run.axes[1].label} · {name}{' (top half)' * self._zoomed}")

    def _select(self) -> None:
        cell = self._heatmap.cursor
        self.selection.elite = elite = self._elites.get(cell)
        best = self.selection.status and self.selection.status.best
        notes = ["champion"] if elite and best and elite.id == best.id else []
        notes += ["marked"] if cell in self.selection.marked else []
        retitle(self._card, " · ".join(["cell {},{}".format(*cell), *notes]))
        self._card.show(self._facts(elite))
        if self._sketch_timer:
            self._sketch_timer.stop()
        self._sketch_timer = self.set_timer(SKETCH_SECONDS, self._at_rest)

    def _at_rest(self) -> None:
        elite, wanted = self.selection.elite, (self.selection.key, id(self.palette))
        if self._sketch.display and self._sketched != wanted:
            self._sketched = wanted
            self._sketch.show(Anatomy(elite.network, self._run.task) if elite else None)
        if elite and elite.id not in self._chances and not self._measuring:
            self._measuring = True
            explorer_of(self).attempt(self._measure_chance(elite))

    async def _measure_chance(self, elite: Elite) -> None:
        try:
            work = partial(against_chance, elite.network, live=True)
            self._chances[elite.id] = await explorer_of(self).analyst.call(work)
        finally:
            self._measuring = False
        if self.is_attached and self.display:
            self._select()

    def _facts(self, elite: Elite | None) -> list[Text]:
        """Always as many lines, so that nothing below them moves."""
        others = [axis.label for axis in self._run.axes if axis.name not in SHOWN_ANYWAY]
        unseen = "held out (Gymnasium)" if elite and elite.held_out_engine == "gymnasium" else "held out"
        facts = dict.fromkeys(("reward", unseen, *others, "modularity", "rewired live Q", "size", "made"), "")
        if elite:
            axes = zip(self._run.axes, elite.position or (0, 0), strict=True)
            facts |= {axis.label: f"{value * axis.top:.3g}" for axis, value in axes if axis.label in others}
            facts |= {
                "reward": str(elite.score),
                unseen: str(elite.held_out or "press v to verify"),
                "modularity": f"Q {elite.q:.2f}, live Q {elite.live_q:.2f}",
                "rewired live Q": wording.chance(chance) if (chance := self._chances.get(elite.id)) else "…",
                "size": f"{elite.hidden} hidden, {wording.plural(elite.connections, 'link')}",
                "made": f"gen {elite.born:,}, {elite.origin}",
            }
        else:
            facts["reward"] = "this cell is empty"
        labels = [plain(label, self.palette.muted) for label in facts]
        if self.size.width < 150:
            compact = [wording.fitted(text, self.size.width) for text in facts.values()]
            return [line for label, text in zip(labels, compact, strict=True) for line in (label, plain(text))]
        for label in labels:
            label.align("left", 22)
        return [join([label, plain(text)], "") for label, text in zip(labels, facts.values(), strict=True)]

    def _go(self, cell: Cell) -> None:
        self._heatmap.cursor, self._placed = cell, True
        self._heatmap.redraw()
        self._select()

    def action_move(self, right: int, up: int) -> None:
        (x, y), (columns, rows) = self._heatmap.cursor, self._run.grid
        self._go((min(max(x + right, 0), columns - 1), min(max(y + up, 0), rows - 1)))

    def action_best(self) -> None:
        best = self.selection.status and self.selection.status.best
        if best and best.cell and self._past is None:
            self._go(best.cell)
        else:
            self.action_row_best(0)

    def action_row_best(self, lowest: int | None = None) -> None:
        lowest = self._heatmap.cursor[1] if lowest is None else lowest
        if cells := [cell for cell in self._elites if cell[1] >= lowest]:
            self._go(max(cells, key=lambda cell: self._elites[cell].reward))

    def action_colour(self) -> None:
        self._colouring = (self._colouring + 1) % len(COLOURINGS)
        self._paint()

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._paint()

    def action_mark(self) -> None:
        if self._heatmap.cursor in self._elites:
            self.selection.marked ^= {self._heatmap.cursor}
            self._go(self._heatmap.cursor)

    def _latest(self) -> int:
        return self.selection.status.generation if self.selection.status else 0

    def _travel(self, generation: int) -> None:
        self._past = None if generation >= self._latest() else max(generation, self._run.first_generation)
        self.sync()

    def action_step(self, generations: int) -> None:
        self._travel((self._latest() if self._past is None else self._past) + generations)

    def action_scrub(self, direction: int) -> None:
        self.action_step(direction * max(self._latest() // HISTORY_STOPS, 1))

    def step_back(self) -> bool:
        if self._past is None:
            return False
        self._travel(self._latest())
        return True

    def on_slider_dragged(self, message: Slider.Dragged) -> None:
        self._travel(round(message.share * self._latest()))

    async def on_heatmap_picked(self, message: Heatmap.Picked) -> None:
        self._go(message.cell)
        if message.twice:
            await self.action_open()
