"""The inspector's experiments on one network, and the tables that show them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rich.text import Text

from neatscope.analysis.anatomy import Anatomy, module_label
from neatscope.genomes.network import Link
from neatscope.runs.records import Elite
from neatscope_tui import phrases
from neatscope_tui.palette import Palette
from neatscope_tui.widgets.network_view import letter
from neatscope_tui.widgets.table import Cells, Column
from neatscope_tui.widgets.text import plain

if TYPE_CHECKING:
    from neatscope.analysis.inputs import InputEffect
    from neatscope.analysis.isolation import Isolation
    from neatscope.analysis.lesions import Lesion
    from neatscope.analysis.weights import NodeSignals

BAR = 14  # columns for the greatest loss
LOSSES = {"clear": "a clear loss", "negligible": "no loss", "uncertain": "no clear loss"}

INPUT_COLUMNS = (
    Column("input", 14),
    Column("", 1),
    Column("change", 9, right=True),
    Column("loss", BAR, spare=2),
    Column("verdict", 9),
    Column("reaches", 12, spare=1),
)
TEST_COLUMNS = (Column("test", 24), Column("change", 9, right=True), Column("verdict", 12))
ANCESTRY_COLUMNS = (
    Column("born", 6, right=True),
    Column("made by", 16),
    Column("score", 11, right=True),
    Column("episodes", 5, right=True, spare=3),
    Column("live Q", 5, right=True),
    Column("Q", 4, right=True, spare=2),
    Column("links", 5, right=True),
    Column("hidden", 5, right=True, spare=1),
)


@dataclass
class Findings:
    """Each is None until it has been measured."""

    signals: "NodeSignals | None" = None
    weights: Mapping[Link, float] | None = None  # effective ones
    isolation: "Isolation | None" = None
    inputs: "list[InputEffect] | None" = None
    lesions: "dict[bool, Sequence[Lesion]]" = field(default_factory=dict)  # for live modules, and for the paper's
    compiling: bool = False  # whether the tests wait for the simulator's first compilation
    problem: str = ""  # why the rest cannot be measured

    def lesion(self, anatomy: Anatomy, module: int) -> "Lesion | None":
        return self.lesions[anatomy.live][module] if anatomy.live in self.lesions else None


def input_rows(anatomy: Anatomy, ranked: "Sequence[InputEffect]", palette: Palette) -> list[Cells]:
    worst = max(-one.change.reward for one in ranked)

    def cells(one: "InputEffect") -> Cells:
        style = palette.module(anatomy.module_of.get(one.node)) if one.connected else palette.faint
        bar = "■" * round(BAR * -one.change.reward / worst) if worst > 0 else ""
        outputs = [anatomy.names[node] for node, upstream in anatomy.upstream.items() if one.node in upstream]
        reach = "every output" if len(outputs) == len(anatomy.wiring.outputs) > 2 else ", ".join(outputs)
        verdict = plain(one.verdict, "" if one.verdict == "needed" else palette.muted)
        change = str(one) if one.connected else ""
        return (
            plain(one.name, style),
            plain(letter(anatomy, one.node), style),
            change,
            plain(bar, style),
            verdict,
            reach,
        )

    return [cells(one) for one in ranked]


def experiment_rows(anatomy: Anatomy, findings: Findings, palette: Palette) -> list[Cells]:
    """The isolation test, and then each module silenced."""
    rows: list[Cells] = []
    if (isolation := findings.isolation) and isolation.cuts:
        for cut in reversed(isolation.cuts):
            test = "cut the modules apart" if cut.degree == 1 else f"cut them {cut.degree:.0%} apart"
            rows.append((test, str(cut), f"{LOSSES[cut.loss]}; random links {phrases.change(cut.random_change)}"))
        for one in isolation.single_links:
            test_text = plain(f"cut {one.name}", palette.module(anatomy.module_of.get(one.link[0])))
            rows.append((test_text, str(one), LOSSES[one.loss]))
    for index, lesion in enumerate(findings.lesions.get(anatomy.live, ())):
        rows.append(
            (plain(f"silence module {module_label(index)}", palette.module(index)), str(lesion), lesion.verdict)
        )
    return rows


def isolation_text(isolation: "Isolation", palette: Palette, *, short: bool) -> Text:
    """With its claim picked out."""
    first, stop, rest = str(isolation).partition(". ")
    text = plain(first + stop + ("" if short else rest))
    text.highlight_regex("^[^:]*:", palette.accent)
    return text


def inputs_text(ranked: "list[InputEffect]") -> Text:
    from neatscope.analysis.inputs import describe_inputs

    return plain(describe_inputs(ranked))


def ancestor_cells(elite: Elite) -> Cells:
    episodes = "" if elite.score.exact else f"{elite.score.episodes:,}"
    score = (elite.score.brief, episodes) if elite.score.episodes else ("not kept", "")
    return (
        *(f"{elite.born:,}", phrases.origin(elite.origin), *score),
        *(f"{elite.live_q:.2f}", f"{elite.q:.2f}", f"{elite.connections:,}", str(elite.hidden)),
    )
