"""What the inspector says about a network."""

from rich.style import Style
from rich.text import Text

from neatscope.analysis.anatomy import Anatomy, module_label
from neatscope.analysis.lesions import Lesion
from neatscope.modularity.chance import Chance
from neatscope.modularity.measures import live_partition, partition
from neatscope.runs.records import Ancestor, Elite
from neatscope_tui import wording
from neatscope_tui.palette import Palette
from neatscope_tui.widgets.drawing import join, plain
from neatscope_tui.widgets.table import Cells, Column

MODULE_COLUMNS = (
    Column("", 2),
    Column("drives", 21, stretch=True),
    Column("inputs", 6, right=True, spare=2),
    Column("hidden", 6, right=True, spare=3),
    Column("own/cut", 7, right=True, spare=1),
    Column("of Q", 5, right=True),
    Column("silenced", 9, right=True),
    Column("vs random", 10, right=True),
    Column("senses", 20, spare=4, stretch=True),
)
ANCESTRY_COLUMNS = (
    Column("born", 7, right=True),
    Column("made by", 21, stretch=True),
    Column("Q", 5, right=True),
    Column("live Q", 6, right=True),
    Column("hidden", 6, right=True),
    Column("links", 5, right=True),
)


def ancestry_row(one: Ancestor) -> Cells:
    return f"{one.born:,}", one.origin, f"{one.q:.3f}", f"{one.live_q:.3f}", str(one.hidden), str(one.connections)


def _silenced(lesion: Lesion) -> str:
    return f"{lesion.change.reward:+.0f} ± {lesion.change.error:.0f}"


class Captions:
    def __init__(self, anatomy: Anatomy, palette: Palette) -> None:
        self._anatomy, self._wiring, self._palette = anatomy, anatomy.wiring, palette

    def _names(self, module: int, kind: tuple[int, ...]) -> str:
        return ", ".join(self._anatomy.names[node] for node in self._anatomy.members(module, kind))

    def summary(self, elite: Elite | None, chance: Chance | None, width: int) -> list[Text]:
        """Where it is from and how it scores; how modular it is; and which module drives what."""
        anatomy, muted = self._anatomy, self._palette.muted
        where, scores = anatomy.task.name, []
        if elite:
            where = "cell {},{}".format(*elite.cell) if elite.cell else f"born in gen {elite.born:,}"
            scores = [plain(elite.score), plain(wording.fitted(f"held out {wording.held_out(elite)}", width), muted)]
        measures = [f"Q {partition(anatomy.network).q:.2f}", f"live Q {live_partition(anatomy.network).q:.2f}"]
        measures[anatomy.live] += f" ({wording.chance(chance) if chance else 'chance …'})"
        size = plain(wording.size(len(self._wiring.hidden), len(anatomy.weights)), muted)
        drives = [
            plain(f"{module_label(index)} → {outputs}", self._palette.module(index))
            for index in range(len(anatomy.modules))
            if (outputs := self._names(index, self._wiring.outputs))
        ]
        return [join([plain(where, Style(bold=True)), *scores]), join([*map(plain, measures), size]), join(drives)]

    def module_row(self, index: int, lesion: Lesion | None) -> Cells:
        module, wiring = self._anatomy.modules[index], self._wiring
        return (
            plain(module_label(index), self._palette.module(index) + Style(bold=True)),
            self._names(index, wiring.outputs) or "–",
            *(str(len(self._anatomy.members(index, kind))) for kind in (wiring.inputs, wiring.hidden)),
            f"{module.inner}/{module.outer}",
            f"{module.q_share:.2f}",
            _silenced(lesion) if lesion else "…",
            f"{lesion.excess:+.0f} ± {lesion.excess_error:.0f}" if lesion else "…",
            self._names(index, wiring.inputs) or "–",
        )

    def module(self, index: int, lesion: Lesion | None) -> list[Text]:
        head = plain(f"module {module_label(index)}", self._palette.module(index))
        effect = f"{lesion.verdict}; silenced {_silenced(lesion)}" if lesion else ""
        return [join([head, plain(effect)]), plain(f"senses {self._names(index, self._wiring.inputs) or 'nothing'}")]

    def neuron(self, node: int) -> list[Text]:
        """Its links in and out, the strongest first."""
        anatomy, names = self._anatomy, self._anatomy.names
        links = sorted(anatomy.weights.items(), key=lambda item: -abs(item[1]))
        sources = [f"{names[source]} {weight:+.2f}" for (source, target), weight in links if target == node]
        targets = [f"{names[target]} {weight:+.2f}" for (source, target), weight in links if source == node]
        sides = [f"{word} {', '.join(ends)}" for word, ends in (("from", sources), ("to", targets)) if ends]
        biases = dict(zip(self._wiring.neurons, anatomy.network.biases, strict=True))
        title = f"{names[node]} (node {node}" + (f", bias {biases[node]:+.2f})" if node in biases else ")")
        head = plain(title, self._palette.module(anatomy.module_of.get(node)))
        return [join([head, plain(sides[0] if sides else "has no links")]), *map(plain, sides[1:])]
