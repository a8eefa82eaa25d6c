"""A map as a figure."""

import math
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from neatscope.analysis.chance_map import chance_curve, measure_chances
from neatscope.errors import NeatscopeError, unknown
from neatscope.exports.plotting import add_colour_bar, figure_bytes, panels, plain
from neatscope.genomes.network import Floats
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite
from neatscope.search.grid import Cell
from neatscope.studies.measures import held_out_rewards, is_wiring_map
from neatscope.tasks.axis import Axis

OUTLIERS = 10  # the percentage of lowest cells that share the darkest colour, so that they cannot flatten the rest
PRINT_DOTS_PER_INCH = 300
MARK_COLOUR = "#e41a1c"
COLOURS = ("reward", "z", "q", "live-q", "connections")  # what a map can show

_OUTLINED = [withStroke(linewidth=2.5, foreground="white")]


class Layer(NamedTuple):
    """What the colours of a map show."""

    values: Floats  # indexed [x, y], with NaN in empty cells
    label: str
    low: float | None = None  # the colour range, where it is not to follow the values
    high: float | None = None
    palette: str = "viridis"


def map_picture(
    run: Run,
    kind: str,
    *,
    marks: Sequence[Cell] = (),
    colour: str = "reward",
    colour_range: Sequence[float] | str | None = None,
) -> bytes:
    """One run's map, as `png` or `svg`. `colour` is one of `COLOURS`."""
    ends = None if colour_range is None else _ends(colour_range)
    marked = [run.elite(*cell) for cell in dict.fromkeys(marks)]
    layer = _layer(run, colour.strip().lower().replace("_", "-"))
    if ends:
        layer = layer._replace(low=ends[0], high=ends[1])
    figure, ((panel,),) = panels(1, 1)
    figure.set_size_inches(4.8, 4.0)
    draw_map(panel, run.axes, layer)
    draw_chance(panel, [run])
    for number, elite in enumerate(marked):
        _mark(panel, elite, ascii_lowercase[number % len(ascii_lowercase)], layer)
    if panel.get_legend_handles_labels()[0]:
        panel.legend(loc="upper left", bbox_to_anchor=(0, -0.14), frameon=False, fontsize="small")
    panel.set_title(plain(run.name))
    return figure_bytes(figure, kind, PRINT_DOTS_PER_INCH)


def _ends(given: Sequence[float] | str) -> tuple[float, float]:
    try:
        low, high = map(float, given.split(",") if isinstance(given, str) else given)
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise NeatscopeError(f"a colour range is two numbers from low to high, such as 250,330 (got {given!r:.40})")
    return low, high


def _layer(run: Run, colour: str) -> Layer:
    if colour not in COLOURS:
        raise unknown("colour", colour, COLOURS)
    run.best()  # It says so if there is no elite yet.
    if colour == "reward":
        grids, label = reward_grids([run])
        return Layer(grids[run], label)
    if colour != "z":
        label = {"q": "Q", "live-q": "live Q"}.get(colour, colour)
        return Layer(run.archive()[colour.replace("-", "_")], label)
    levels = measure_chances(list(run.elites().values()))
    values = _grid(run, {genome: level.z for genome, level in levels.items() if level.z is not None})
    reach = float(np.nanmax(np.abs(values), initial=1.0))
    return Layer(values, "z of live Q (blank where there is none)", -reach, reach, "RdYlBu_r")


def _grid(run: Run, by_genome: dict[int, float]) -> Floats:
    values = np.full(run.grid, np.nan)
    for cell, elite in run.elites().items():
        values[cell] = by_genome.get(elite.id, np.nan)
    return values


def reward_grids(runs: Sequence[Run]) -> tuple[dict[Run, Floats], str]:
    """The held-out rewards of the runs that have them, or else every run's stored ones; and which they are."""
    task = runs[0].task
    if grids := {run: _grid(run, rewards) for run in runs if (rewards := held_out_rewards(run))}:
        return grids, f"held-out {task.reward_name}" if task.noisy else task.reward_name
    return {run: run.archive()["reward"] for run in runs}, f"stored {task.reward_name} (not verified)"


def draw_map(panel: Any, axes: Sequence[Axis], layer: Layer) -> Any:
    """Returns the colour bar."""
    across, up = (_edges(axis, bins) for axis, bins in zip(axes, layer.values.shape, strict=True))
    known = np.isfinite(layer.values)
    filled = layer.values[known] if known.any() else np.zeros(1)
    low = float(np.percentile(filled, OUTLIERS, method="lower")) if layer.low is None else layer.low
    high = float(filled.max()) if layer.high is None else layer.high
    if low == high:
        low = float(filled.min())
    mesh = panel.pcolormesh(across, up, layer.values.T, cmap=layer.palette, vmin=low, vmax=high, rasterized=True)
    panel.set(xlabel=plain(axes[0].label), ylabel=plain(axes[1].label), facecolor="#f3f3f3")
    for name, axis, edges, used in zip("xy", axes, (across, up), (known.any(axis=1), known.any(axis=0)), strict=True):
        if axis.log:
            _crop_log_axis(panel, name, edges, np.flatnonzero(used))
    arrows = ("neither", "min", "max", "both")[int(filled.min() < low) + 2 * int(filled.max() > high)]
    return add_colour_bar(panel, mesh, layer.label, arrows)


def _edges(axis: Axis, bins: int) -> list[float]:
    return [axis.value_at(edge / bins) for edge in range(bins + 1)]


def _crop_log_axis(panel: Any, name: str, edges: list[float], used: Any) -> None:
    """A logarithmic axis has room for far larger networks than most maps hold."""
    panel.set(**{f"{name}scale": "log"})
    if len(used):
        panel.set(**{f"{name}lim": (edges[max(used[0] - 1, 0)], edges[min(used[-1] + 2, len(edges) - 1)])})
    ticks = getattr(panel, f"{name}axis")
    ticks.set_major_locator(LogLocator(base=2))
    ticks.set_major_formatter(StrMethodFormatter("{x:g}"))
    ticks.set_minor_formatter(NullFormatter())


def draw_chance(panel: Any, runs: Sequence[Run]) -> None:
    """On a map of connections and live Q, the live Q that its elites would have by chance."""
    if not is_wiring_map(runs[0]):
        return
    measured = []
    for run in runs:
        elites = list(run.elites().values())
        levels = measure_chances(elites)
        measured += [(elite, levels[elite.id]) for elite in elites]
    axis = [axis.name for axis in runs[0].axes].index("connections")
    links, q = np.transpose(chance_curve(measured, axis))
    across, up = (q, links) if axis else (links, q)
    panel.plot(across, up, color="black", path_effects=_OUTLINED, label="live Q by chance", scalex=False, scaley=False)


def _mark(panel: Any, elite: Elite, letter: str, layer: Layer) -> None:
    assert elite.cell
    x, y = elite.cell
    across, up = (_edges(axis, bins) for axis, bins in zip(elite.run.axes, elite.run.grid, strict=True))
    value = "" if np.isnan(layer.values[x, y]) else f", {plain(layer.label)} {layer.values[x, y]:.4g}"
    size = across[x + 1] - across[x], up[y + 1] - up[y]
    pen: dict[str, Any] = {"edgecolor": MARK_COLOUR, "linewidth": 1.5, "fill": False, "clip_on": False, "zorder": 3}
    panel.add_patch(Rectangle((across[x], up[y]), *size, label=f"{letter}: cell {x},{y}{value}", **pen))
    panel.annotate(
        letter,
        (across[x + 1], up[y + 1]),
        (2, 2),
        textcoords="offset points",
        color=MARK_COLOUR,
        weight="bold",
        path_effects=_OUTLINED,
    )
