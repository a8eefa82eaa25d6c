"""The figures of a report."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from neatscope.exports.colours import GREY, series_colour
from neatscope.exports.map_figure import Layer, draw_chance, draw_map, reward_grids
from neatscope.exports.plotting import add_colour_bar, panels, plain
from neatscope.studies.curves import Against, Curves
from neatscope.studies.equal_wiring import Q_STEP, Point, matched, wiring_effect
from neatscope.studies.grouping import Groups
from neatscope.studies.inference import estimate
from neatscope.studies.summary import Values

CURVE_LABELS = {"reward": "leader's stored reward", "q": "leader's Q", "live_q": "leader's live Q"}
MARKERS = "os^Dv<>p"  # so that conditions differ by more than colour, and one cannot hide another
COLUMNS = 3  # the most panels in a row
NEAR = 0.04  # dots that are closer than this share of the range are moved apart
NAME_LENGTH = 24  # of a condition on an axis

Families = Mapping[str, Sequence[str]]  # the conditions on each task
Titles = Mapping[str, str]  # of the measures


def _grid(count: int) -> tuple[Figure, list[Any]]:
    columns = 2 if count == COLUMNS + 1 else min(count, COLUMNS)
    figure, grid = panels(math.ceil(count / columns), columns)
    for spare in grid.flat[count:]:
        spare.remove()
    return figure, list(grid.flat[:count])


def _legend(panel: Any) -> None:
    panel.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", frameon=False)


def curves_figure(curves: Mapping[str, Curves], families: Families, against: Against) -> Figure:
    """A row for each task. A line is dashed beyond the end of a condition's shortest run."""
    figure, grid = panels(len(families), len(CURVE_LABELS))
    for (task, names), row in zip(families.items(), grid, strict=True):
        for (field, label), panel in zip(CURVE_LABELS.items(), row, strict=True):
            for index, name in enumerate(names):
                one, colour = curves[name], series_colour(index)
                mean, deviation = one.means[field], one.deviations[field]
                whole = np.count_nonzero(one.counts == one.counts[0])
                style = {"color": colour, "marker": "o" if whole == 1 else ""}
                panel.plot(one.at[:whole], mean[:whole], label=plain(f"{name} (n = {one.counts[0]})"), **style)
                panel.plot(one.at[whole - 1 :], mean[whole - 1 :], color=colour, linestyle="--", linewidth=1)
                panel.fill_between(one.at, mean - deviation, mean + deviation, color=colour, alpha=0.15, linewidth=0)
            panel.set(title=plain(task), xlabel=against, ylabel=label)
            panel.xaxis.set(major_locator=MaxNLocator(5, integer=True), major_formatter=EngFormatter(sep=""))
        _legend(row[-1])
    return figure


def _dots(panel: Any, place: float, sample: Sequence[float], room: float, colour: str, near: float) -> None:
    """Each run as a dot, side by side where they would overlap; and the mean with its interval."""
    rows: list[list[float]] = []
    for value in sorted(sample):
        if rows and value - rows[-1][0] <= near:
            rows[-1].append(value)
        else:
            rows.append([value])
    step = room / max(5, *map(len, rows))
    across = [place + step * (index - (len(row) - 1) / 2) for row in rows for index in range(len(row))]
    panel.plot(across, sorted(sample), "o", color=colour, markersize=4, alpha=0.75, markeredgewidth=0)
    found = estimate(sample)
    reach = None if found.high is None else found.high - found.mean
    panel.errorbar(place + 0.6 * room, found.mean, reach, fmt="_", color="black", capsize=3, linewidth=1)


def _strips(panel: Any, values: Values, measure: str, places: Mapping[str, float]) -> None:
    everything = [value for name in places for value in values[name][measure]] or [0.0]
    gaps = np.diff(sorted(set(places.values())))
    room = 0.5 * (gaps.min() if len(gaps) else 1.0)
    for index, (name, place) in enumerate(places.items()):
        if sample := values[name][measure]:
            _dots(panel, place, sample, room, series_colour(index), NEAR * float(np.ptp(everything)))
    panel.set(xlim=(min(places.values()) - room, max(places.values()) + 1.2 * room))


def outcomes_figure(values: Values, families: Families, subjects: Sequence[tuple[str, str]], titles: Titles) -> Figure:
    """A panel for each task and measure in `subjects`."""
    figure, grid = _grid(len(subjects))
    for (task, measure), panel in zip(subjects, grid, strict=True):
        names = families[task]
        _strips(panel, values, measure, {name: place for place, name in enumerate(names)})
        labels = [plain(name if len(name) <= NAME_LENGTH else f"{name[: NAME_LENGTH - 1]}…") for name in names]
        slant = {"rotation": 20, "ha": "right"} if len(labels) * max(map(len, labels)) > 36 else {}
        panel.set_xticks(range(len(names)), labels, fontsize="small", **slant)
        panel.set(title=plain(task), xlabel="condition", ylabel=plain(titles[measure]))
    figure.subplots_adjust(hspace=0.6)
    return figure


def importance_figure(values: Values, importances: Mapping[str, float], measures: Titles) -> Figure:
    figure, grid = _grid(len(measures))
    for measure, panel in zip(measures, grid, strict=True):
        _strips(panel, values, measure, importances)
        panel.set(xlabel="importance of Q", ylabel=plain(measures[measure]))
    return figure


def scatter_figure(
    champions: Mapping[str, Sequence[Mapping[str, float]]], families: Families, reward: str, titles: Titles
) -> Figure:
    """Each champion's `reward` against its modularity. Runs that coincide are counted beside their dot."""
    measures = [
        key for key in ("q", "live_q", "live_z") if any(key in run for own in champions.values() for run in own)
    ]
    figure, grid = panels(len(families), len(measures))
    for (task, names), row in zip(families.items(), grid, strict=True):
        for measure, panel in zip(measures, row, strict=True):
            for index, name in enumerate(names):
                runs = [run for run in champions[name] if measure in run and reward in run]
                counts = Counter((round(run[measure], 3), float(f"{run[reward]:.4g}")) for run in runs)
                pen = {"marker": MARKERS[index % len(MARKERS)], "color": series_colour(index), "fillstyle": "none"}
                panel.plot(
                    [run[measure] for run in runs], [run[reward] for run in runs], ls="", label=plain(name), **pen
                )
                for place, count in counts.items():
                    if count > 1:
                        offset = (5, 3 - 9 * (index % 3))
                        panel.annotate(f"×{count}", place, offset, textcoords="offset points", color=pen["color"])
            panel.set(title=plain(task), xlabel=f"champion's {titles[measure]}", ylabel=plain(titles[reward]))
            panel.locator_params(axis="x", nbins=5)
        _legend(row[-1])
    return figure


def maps_figure(groups: Groups) -> Figure:
    """A row for each condition: its mean map, how many runs filled each cell, and its elites' rewards against Q."""
    figure, grid = panels(len(groups), 3, gap_across=1.9)
    for (name, runs), (mean, counts, elites) in zip(groups.items(), grid, strict=True):
        grids, label = reward_grids(runs)
        rewards = np.ma.masked_invalid(list(grids.values()))
        draw_map(mean, runs[0].axes, Layer(rewards.mean(axis=0).filled(np.nan), label))
        filled = rewards.count(axis=0)
        replicates = Layer(np.where(filled, filled, np.nan), "runs that filled it", 0, len(grids), "Blues")
        draw_map(counts, runs[0].axes, replicates).set_ticks(MaxNLocator(5, integer=True))
        draw_chance(mean, list(grids))
        mean.set_title(plain(f"{name} (n = {len(grids)})"))

        archives = [run.archive() for run in grids]
        live_q, links = (np.ravel([archive[key] for archive in archives]) for key in ("live_q", "connections"))
        pen = {"s": 9, "cmap": "plasma", "alpha": 0.6, "linewidths": 0, "rasterized": True}
        dots = elites.scatter(live_q, rewards.filled(np.nan).ravel(), c=links, **pen)
        elites.set(xlabel="elite's live Q", ylabel=plain(label))
        add_colour_bar(elites, dots, "connections")
    return figure


def equal_wiring_figure(maps: Mapping[str, Sequence[Sequence[Point]]]) -> Figure:
    """For each condition, the matched elites of all its runs, and each run's line through its own."""
    figure, grid = _grid(len(maps))
    for (name, runs), panel in zip(maps.items(), grid, strict=True):
        for points in runs:
            if (effect := wiring_effect(points)) is not None:
                _, q, reward = np.transpose(matched(points))
                panel.plot(q, reward, ".", color=GREY, alpha=0.6, markeredgewidth=0, rasterized=True)
                ends = np.array([q.min(), q.max()])
                panel.plot(ends, ends * effect / Q_STEP, color=series_colour(0), linewidth=1, zorder=3)
        panel.set(title=plain(name), xlabel="live Q, less its peers' mean", ylabel="reward, less its peers' mean")
    return figure
