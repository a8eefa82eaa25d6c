"""Which elites are worth a look?"""

import asyncio
import math
import time
from collections.abc import Iterable, Mapping
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from neatscope.analysis.chance_map import chance_curve
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite
from neatscope.search.grid import Cell, cell_at
from neatscope_tui import wording
from neatscope_tui.messages import Notice
from neatscope_tui.panes.elite_list import EliteList
from neatscope_tui.panes.map_side import CHAMPION, CHANCE, MARKED, MODULAR, MapSide
from neatscope_tui.panes.measures import Z, best_beyond_chance, best_first, measures_of
from neatscope_tui.panes.pane import Pane
from neatscope_tui.widgets.heatmap import UNKNOWN, Cells, Heatmap
from neatscope_tui.widgets.plot import Plot, Series
from neatscope_tui.widgets.scales import ColourScale
from neatscope_tui.widgets.slider import Slider
from neatscope_tui.widgets.themed import Themed

HISTORY_STOPS = 50  # presses of [ from the end of a run to its start
Z_SCALE = ColourScale((-2.0, 6.0))
CLEAR_MODULES = 0.3  # the Q that is usually taken to show modules
LEAST_PROFILE = 7  # lines
PROFILE_SECONDS = 5.0  # between two drawings of it, on a live run
FRAME = 3  # lines around the map's cells: two borders and an axis


class MapPane(Pane):
    HELP = (
        "Each cell holds the best network found with those two values. The colours are spread evenly over the "
        "elites, so read the numbers on the bar. A dot is an empty cell, and ? has no such value yet. On a map of "
        "links against live Q, ~ is the live Q of chance. For NEAT, the map shows the best of all that it tried."
    )
    TERMS = ("elite", "champion", "held out", "module", "Q", "live Q", "z", "±")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "inspect", "inspect", tooltip="inspect this elite"),
        Binding("b", "champion", "best", tooltip="go to the champion"),
        Binding("m", "modular", "modular", tooltip="go to the best elite that is modular beyond chance"),
        Binding("r", "row_best", "go to the best in this row or above", show=False),
        Binding("c", "colour(1)", "colour by the next measure: z, held out, size, a descriptor…", show=False),
        Binding("C", "colour(-1)", "colour by the previous measure", show=False),
        Binding("z", "zoom", "spend all the colours on the better half", show=False),
        Binding("tab", "swap", "table", tooltip="swap the map and the table of elites", priority=True),
        Binding("slash", "filter", "filter the table of elites", show=False),
        Binding("left_square_bracket", "scrub(-1)", "go back through history", show=False),
        Binding("right_square_bracket", "scrub(1)", "go forward through history", show=False),
        Binding("comma", "step(-1)", "one generation back", show=False),
        Binding("full_stop", "step(1)", "one generation forward", show=False),
        Binding("space", "mark", "mark this elite, to compare or export it", show=False),
        Binding("left,h", "move(-1, 0)", "left", show=False),
        Binding("right,l", "move(1, 0)", "right", show=False),
        Binding("up,k", "move(0, 1)", "up", show=False),
        Binding("down,j", "move(0, -1)", "down", show=False),
    ]

    def __init__(self, run: Run, *, seek_modular: bool) -> None:
        """With `seek_modular` the cursor goes to the best elite beyond chance, once that is known."""
        super().__init__()
        self._run, self._measures = run, measures_of(run)
        self._colouring, self._zoomed = 0, False
        self._scale: ColourScale | None = None
        self._past: int | None = None  # the generation shown, unless it is the latest
        self._past_elites: Mapping[Cell, Elite] = {}
        self._seeking, self._asked_to_seek = seek_modular, False
        self._placed = False
        self._profile_due = 0.0
        self._painted: object = None
        self._signs: set[str] = set()  # those on the map
        self._heatmap, self._list = Heatmap(run.grid, run.axes), EliteList(self._measures)
        self._profile = Plot(id="profile")  # It takes the lines that are left when the map's rows are all alike.
        self._side = MapSide()
        self._list.display = False

    def compose(self) -> ComposeResult:
        yield Container(self._heatmap, self._profile, self._list, classes="column")
        yield self._side

    def focus_target(self) -> Themed:
        return self._list.table if self._list.display else self

    def on_resize(self) -> None:
        room, rows = self.size.height - FRAME, self._run.grid[1]
        spare = room % rows if room > rows else 0
        self._profile.display = spare >= LEAST_PROFILE and not self._list.display
        self._profile.styles.height = spare
        self.restyle()

    @property
    def _elites(self) -> Mapping[Cell, Elite]:
        return self.state.elites if self._past is None else self._past_elites

    def restyle(self) -> None:
        state = self.state
        if state.status is None:
            return
        if not self._placed and state.selected and state.selected.cell:
            self._heatmap.cursor, self._placed = self._first_cell(state.selected.cell), True
        under_cursor = self._elites.get(self._heatmap.cursor)
        if self._placed and under_cursor != state.selected and not self._is_on_the_champion():
            self.post_message(self.Selected(under_cursor))
        choices = self._colouring, self._zoomed, self._list.display, self._seeking, self.palette, self._notice()
        if (painting := (self._elites, state.chances, state.marked, state.champion, choices)) != self._painted:
            self._painted = painting
            self._paint()
        if self._list.display:
            self._list.show(list(self._elites.values()), state.chances, state.selected, state.marked)
        self._show_side()

    def _first_cell(self, selected: Cell) -> Cell:
        """While z is being measured, an elite with a high live Q is a better guess than the champion."""
        likely = best_first(elite for elite in self.state.elites.values() if elite.live_q >= CLEAR_MODULES)
        return likely[0].cell if self._seeking and likely and likely[0].cell else selected

    def _is_on_the_champion(self) -> bool:
        """It stays selected even if a luckier elite has taken its cell."""
        champion = self.state.champion
        if champion is None or self._past is not None:
            return False
        return self.state.selected == champion and champion.cell == self._heatmap.cursor

    def _paint(self) -> None:
        state, measure, elites = self.state, self._measures[self._colouring], self._elites
        modular, unmeasured = best_beyond_chance(elites.values(), state.chances)
        signs = self._place_signs(None if unmeasured else modular)
        values = {cell: measure.value(elite, state.chances) for cell, elite in elites.items()}
        scale = Z_SCALE if measure.name == Z and not self._zoomed else self._scale_for(values.values())
        self._heatmap.show(Cells(values, scale, signs, self._notice()))
        across, up = (axis.label for axis in self._run.axes)
        self._heatmap.retitle(f"{measure.name}{', better half' if self._zoomed else ''}: ↑{up} →{across}")
        self._signs = {*signs.values(), *([UNKNOWN] if None in values.values() else [])}
        self._plot_profile()

        if measure.name == Z or self._list.display or (self._has_chance_curve and not self._is_live):
            self.post_message(self.ChancesWanted(best_first(elites.values())))
        else:
            self.post_message(self.ChancesWanted(unmeasured if self._seeking else []))
        if self._seeking and elites and not unmeasured:
            self._arrive(modular)

    def _place_signs(self, modular: Elite | None) -> dict[Cell, str]:
        champion = self.state.champion if self._past is None else None
        signed = [(modular, MODULAR), (champion, CHAMPION), *((elite, MARKED) for elite in self.state.marked)]
        return self._chance_curve() | {elite.cell: sign for elite, sign in signed if elite and elite.cell}

    def _scale_for(self, values: Iterable[float | None]) -> ColourScale:
        known = sorted(value for value in values if value is not None)
        known = known[len(known) // 2 :] if self._zoomed else known
        if self._scale is None or not (self._is_live and self._scale.suits(known)):
            self._scale = ColourScale.of(known)
        return self._scale

    @property
    def _is_live(self) -> bool:
        return self.state.status is not None and self.state.status.state == "running" and self._past is None

    def _notice(self) -> str:
        """For a map with no elites."""
        if (status := self.state.status) is None:
            return ""
        return wording.waiting(status) if status.state == "running" else status.error or "no elites"

    @property
    def _has_chance_curve(self) -> bool:
        return [axis.name for axis in self._run.axes] == ["connections", "live-modularity"]

    def _chance_curve(self) -> dict[Cell, str]:
        """The cells of the live Q that each number of links has by chance."""
        chances, (across, up) = self.state.chances, self._run.axes
        measured = [(elite, chances[elite.id]) for elite in self._elites.values() if elite.id in chances]
        curve = chance_curve(measured) if self._has_chance_curve else []
        return {cell_at((across.share_of(links), up.share_of(q)), self._run.grid): CHANCE for links, q in curve}

    def _plot_profile(self) -> None:
        if self._is_live and time.monotonic() < self._profile_due:
            return
        self._profile_due = time.monotonic() + (PROFILE_SECONDS if self._elites else 0)
        rows: dict[int, float] = {}
        for (_, y), elite in sorted(self._elites.items(), key=lambda item: item[0][1]):
            rows[y] = max(rows.get(y, elite.reward), elite.reward)
        axis = self._run.axes[1]
        heights = [axis.value_at((y + 0.5) / self._run.grid[1]) for y in rows]
        curve = Series("", 0, heights, [float(f"{reward:.4g}") for reward in rows.values()])
        self._profile.show(f"best {self._run.task.reward_name} in each row", axis.label, [curve])

    def _show_side(self) -> None:
        state, elite = self.state, self.state.selected
        title = state.name_of(elite) if elite and self._past is None else "cell {},{}".format(*self._heatmap.cursor)
        if elite and elite.id in [one.id for one in state.marked]:
            title += " · marked"
        if_none = "This cell is empty." if self._elites else "There is no elite yet."
        self._side.show_elite(state, title, "measuring z…" if self._seeking else "", if_none=if_none)
        self._side.show_legend(self._signs)
        # The coverage is here, not over the map, where each change of title would repaint every cell.
        filled = f"{len(self._elites) / math.prod(self._run.grid):.0%} filled"
        if self._past is None:
            self._side.show_time(f"latest: {filled}", 1.0)
        else:
            self._side.show_time(f"gen {self._past:,}: {filled}", self._past / self._latest())

    def _go(self, cell: Cell, *, inspect: bool = False) -> None:
        self._heatmap.cursor, self._placed, self._seeking = cell, True, False
        self.post_message(self.Selected(self._elites.get(cell), inspect))

    def _arrive(self, modular: Elite | None) -> None:
        self._seeking = False
        if modular and modular.cell:
            self._go(modular.cell)
        elif self._asked_to_seek:
            self.post_message(Notice("No elite of this map is modular beyond chance, which takes a z of 2."))

    def action_move(self, right: int, up: int) -> None:
        (x, y), (columns, rows) = self._heatmap.cursor, self._run.grid
        self._go((min(max(x + right, 0), columns - 1), min(max(y + up, 0), rows - 1)))

    def action_champion(self) -> None:
        champion = self.state.champion
        if champion and champion.cell and self._past is None:
            self._heatmap.cursor, self._seeking = champion.cell, False
            self.post_message(self.Selected(champion))
        else:
            self.action_row_best(0)

    def action_modular(self) -> None:
        self._seeking = self._asked_to_seek = True
        self._painted = None
        self.restyle()

    def action_row_best(self, lowest: int | None = None) -> None:
        lowest = self._heatmap.cursor[1] if lowest is None else lowest
        if cells := [cell for cell in self._elites if cell[1] >= lowest]:
            self._go(max(cells, key=lambda cell: self._elites[cell].reward))

    def action_colour(self, step: int) -> None:
        self._colouring, self._scale = (self._colouring + step) % len(self._measures), None
        self.restyle()

    def action_zoom(self) -> None:
        self._zoomed, self._scale = not self._zoomed, None
        self.restyle()

    def action_swap(self) -> None:
        self._list.display, self._heatmap.display = self._heatmap.display, self._list.display
        self.screen.set_focus(self.focus_target())
        self.on_resize()

    def action_filter(self) -> None:
        if not self._list.display:
            self.action_swap()
        self.screen.set_focus(self._list.filter)

    def action_mark(self) -> None:
        if self.state.selected:
            self.post_message(self.MarkToggled(self.state.selected))

    def action_inspect(self) -> None:
        self.post_message(self.Selected(self.state.selected, inspect=True))

    def _latest(self) -> int:
        return self.state.status.generation if self.state.status else 0

    def _travel(self, generation: int) -> None:
        self._past_elites = self._elites  # until the new ones have been read
        self._past = None if generation >= self._latest() else max(generation, self._run.first_generation)
        self._read_past()

    @work(exclusive=True, exit_on_error=False)
    async def _read_past(self) -> None:
        self._past_elites = (
            self.state.elites if self._past is None else await asyncio.to_thread(self._run.elites, self._past)
        )
        self.restyle()

    def action_step(self, generations: int) -> None:
        self._travel((self._latest() if self._past is None else self._past) + generations)

    def action_scrub(self, direction: int) -> None:
        self.action_step(direction * max(self._latest() // HISTORY_STOPS, 1))

    def leave(self) -> None:
        self._seeking, self._painted = False, None
        self.post_message(self.ChancesWanted([]))

    def step_back(self) -> bool:
        if self._list.filter.value or self._list.filter.has_focus:
            self._list.filter.value = ""
            self.screen.set_focus(self.focus_target())
        elif self._list.display:
            self.action_swap()
        elif self._past is not None:
            self._travel(self._latest())
        else:
            return False
        return True

    @on(Slider.Dragged)
    def _scrub_to(self, message: Slider.Dragged) -> None:
        self._travel(round(message.share * self._latest()))

    @on(Heatmap.Picked)
    def _pick_cell(self, message: Heatmap.Picked) -> None:
        self._go(message.cell, inspect=message.twice)

    @on(EliteList.Picked)
    def _pick_row(self, message: EliteList.Picked) -> None:
        if message.elite.cell:
            self._go(message.elite.cell, inspect=message.twice)
