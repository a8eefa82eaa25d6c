"""The paper's figures."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neatscope.analysis.anatomy import module_colour
from neatscope.genomes.network import Floats
from neatscope.runs.reader import Run
from neatscope.studies.inference import estimate
from neatscope.studies.measures import MEASURES
from neatscope.studies.summary import TESTED, Curves, Values

CURVES = {"reward": "reward of the best genome", "q": "its Q", "live_q": "its live Q"}


def _panels(rows: int, columns: int, height: float = 3.1) -> tuple[Figure, Any]:
    # Fixed margins: a layout engine would draw every figure several times over.
    figure = Figure(figsize=(4.3 * columns, height * rows))
    margins = {"left": 0.18 / columns, "right": 1 - 0.12 / columns, "bottom": 0.17 / rows, "top": 1 - 0.11 / rows}
    return figure, figure.subplots(
        rows, columns, squeeze=False, gridspec_kw={**margins, "wspace": 0.36, "hspace": 0.42}
    )


def _plain(text: str) -> str:
    """Matplotlib reads dollars as mathematics, and hides a label that starts with an underscore."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def curves_figure(curves: Mapping[str, Curves], tasks: Mapping[str, str]) -> Figure:
    """A row for each task. Bands are one standard deviation over runs."""
    rows = list(dict.fromkeys(tasks[name] for name in curves))
    figure, panels = _panels(len(rows), len(CURVES))
    for task, row in zip(rows, panels, strict=True):
        names = [name for name in curves if tasks[name] == task]
        for (field, label), panel in zip(CURVES.items(), row, strict=True):
            for index, name in enumerate(names):
                x = curves[name].generations
                mean = curves[name].means[field]
                deviation = curves[name].deviations[field]
                panel.plot(x, mean, color=module_colour(index), label=_plain(f"{name} (n = {curves[name].runs})"))
                panel.fill_between(x, mean - deviation, mean + deviation, color=module_colour(index), alpha=0.15, lw=0)
            panel.set(title=_plain(f"{task}: {label}"), xlabel="generation")
            panel.locator_params(axis="x", integer=True, nbins=6)
        row[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", frameon=False)
    return figure


def importance_figure(values: Values, importances: Mapping[str, float]) -> Figure:
    """Each run as a dot, and each condition's mean with its confidence interval."""
    figure, panels = _panels(1, len(TESTED))
    for measure, panel in zip(TESTED, panels[0], strict=True):
        for name, importance in importances.items():
            if sample := values[name][measure]:
                found = estimate(sample)
                panel.plot([importance] * len(sample), sample, ".", color="#999999")
                reach = 0.0 if found.high is None else found.high - found.mean
                panel.errorbar(importance, found.mean, reach, fmt="o", color=module_colour(5), capsize=4)
        panel.set(title=MEASURES[measure], xlabel="importance of Q")
    return figure


def maps_figure(maps: Mapping[str, tuple[Run, Sequence[Floats], str]]) -> Figure:
    """For each condition, the mean over the replicates that filled a cell."""
    columns = min(len(maps), 3)
    figure, panels = _panels(math.ceil(len(maps) / columns), columns, height=3.6)
    for panel in panels.flat[len(maps) :]:
        panel.set_visible(False)
    for (name, (run, grids, label)), panel in zip(maps.items(), panels.flat, strict=False):
        mean, (across, up) = np.ma.masked_invalid(grids).mean(axis=0), run.axes
        image = panel.imshow(mean.T, origin="lower", extent=(0, across.top, 0, up.top), aspect="auto", cmap="viridis")
        panel.set(title=_plain(f"{name} (n = {len(grids)})"), xlabel=_plain(across.label), ylabel=_plain(up.label))
        figure.colorbar(image, label=label)
    return figure


def figure_bytes(figure: Figure, kind: str) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format=kind, dpi=130, bbox_inches="tight", metadata={"Date": None} if kind == "svg" else None)
    return data.getvalue()
