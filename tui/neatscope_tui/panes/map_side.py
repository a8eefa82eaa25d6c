"""What stands beside the map: the selected elite, the timeline and the legend."""

from collections.abc import Collection, Mapping

from rich.text import Text
from textual.app import ComposeResult

from neatscope.runs.records import Elite
from neatscope_tui.panes import captions
from neatscope_tui.panes.pane import RunState
from neatscope_tui.widgets.blocks import Blocks
from neatscope_tui.widgets.drawing import Words
from neatscope_tui.widgets.heatmap import UNKNOWN
from neatscope_tui.widgets.key_bar import key_hint
from neatscope_tui.widgets.slider import Slider
from neatscope_tui.widgets.text import join, plain
from neatscope_tui.widgets.themed import Themed

# The signs in the map's cells.
CHAMPION = "★"
MODULAR = "◆"
CHANCE = "~"
MARKED = "X"

MEANINGS = {CHAMPION: "champion", MODULAR: "best beyond chance", CHANCE: "live Q by chance", UNKNOWN: "has no value"}
TIPS = {"c": "colour", "[ ]": "past", "space": "mark", "esc": "runs"}
ROOM_FOR_LABELS = 40  # columns, from which each figure stands beside its label
ROOM_FOR_LONG_WORDS = 60
ROOM_FOR_BLOCKS = 26  # lines
CARD_FRAME = 4  # columns of border and padding


class MapSide(Themed):
    def __init__(self) -> None:
        super().__init__(id="beside", classes="column")
        self._card, self._blocks = Words(id="card", classes="panel"), Blocks(id="sketch")
        self._timeline, self._legend = Slider(id="timeline", classes="panel"), Words(id="legend")

    def compose(self) -> ComposeResult:
        yield from (self._card, self._blocks, self._timeline, self._legend)

    @property
    def _narrow(self) -> bool:
        return self.size.width < ROOM_FOR_LABELS

    def show_elite(self, state: RunState, title: str, caption: str, *, if_none: str) -> None:
        self._card.retitle(title)
        self._card.caption(caption)
        self._card.show(self._lines(state.selected, state) if state.selected else [plain(if_none, self.palette.muted)])
        self._blocks.display = not self._narrow and self.size.height >= ROOM_FOR_BLOCKS
        self._blocks.show(state.subject.anatomy if state.selected and state.subject else None)

    def _lines(self, elite: Elite, state: RunState) -> list[Text]:
        palette = self.palette
        facts = captions.facts(elite, state, palette, short=self.size.width < ROOM_FOR_LONG_WORDS)
        if not self._narrow:
            return captions.labelled(facts, palette)
        lines = []
        for label in captions.scores(elite, short=True):
            lines += [plain(label, palette.muted), facts[label]]
        facts["live Q"] = join([plain("live Q", palette.muted), facts["live Q"]], " ")
        lines += [facts[label] for label in ("result", "live Q", "modular?", "size") if label in facts]
        if state.subject:
            lines += captions.who_drives_what(state.subject.anatomy, palette, self.size.width - CARD_FRAME)
        return lines

    def show_time(self, title: str, share: float) -> None:
        self._timeline.retitle(title)
        self._timeline.share = share

    def show_legend(self, signs: Collection[str]) -> None:
        def lines(hints: Mapping[str, str], in_a_line: int) -> list[Text]:
            texts = [key_hint(key, meaning, self.palette) for key, meaning in hints.items()]
            return [join(texts[first : first + in_a_line]) for first in range(0, len(texts), in_a_line)]

        meanings = {sign: meaning for sign, meaning in MEANINGS.items() if sign in signs}
        self._legend.show([*lines(meanings, 1 if self._narrow else 2), *lines(TIPS, 2 if self._narrow else 4)])
