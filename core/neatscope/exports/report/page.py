"""Puts a report together. Its tables hold no times, so the same study gives the same tables."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from neatscope.analysis.studies import summary
from neatscope.analysis.studies.entanglement import MIN_REPLICATES, entanglement
from neatscope.analysis.studies.summary import MEASURES, Estimate, Groups
from neatscope.errors import NeatscopeError
from neatscope.exports.formats import write_files
from neatscope.exports.report import figures
from neatscope.exports.tables import csv_text
from neatscope.reading import printable

CURVE_POINTS = 500
MARK = "<!-- Written by `neatscope report`, which replaces this page when it is run again. -->"


def write_report(title: str, groups: Groups, folder: Path, *, overwrite: bool = False) -> Path:
    """Returns the page's path. An earlier report in `folder` is replaced, but nothing else is."""
    report = _Report(title, {name: runs for name, runs in groups.items() if runs})
    page = folder / "report.md"
    ours = page.is_file() and page.read_bytes().startswith(MARK.encode())
    write_files({folder / name: make for name, make in report.files.items()}, overwrite=overwrite or ours)
    return page


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.3f}"


def format_estimate(found: Estimate | None) -> str:
    if found is None:
        return "–"
    if found.low is None or found.high is None:
        return _number(found.mean)
    return f"{_number(found.mean)} [{_number(found.low)}, {_number(found.high)}]"


def _text(name: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&])", r"\\\1", printable(name))


class _Report:
    def __init__(self, title: str, groups: Groups) -> None:
        self._groups, self._tasks, self._values = groups, summary.tasks_of(groups), summary.collect(groups)
        self._lines = [MARK, "", f"# {_text(title)}", ""]
        self.files: dict[str, Callable[[], str | bytes]] = {}
        curves = {name: found for name, runs in groups.items() if (found := summary.mean_curves(runs, CURVE_POINTS))}
        if not curves:
            raise NeatscopeError(f"{title} has no generations yet; there is nothing to report")
        self._outcomes()
        self._curves(curves)
        self._tests()
        self._maps()
        self.files["report.md"] = lambda: "\n".join(self._lines)

    def _section(self, heading: str, words: str) -> None:
        self._lines += [f"## {heading}", "", words, ""]

    def _table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self._lines += ["| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows)] + [
            ""
        ]

    def _csv(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.files[name] = partial(csv_text, header, list(rows))

    def _figure(self, name: str, figure: Figure) -> None:
        self.files |= {f"{name}.{kind}": partial(figures.figure_bytes, figure, kind) for kind in ("png", "svg")}
        self._lines += [f"![{name}]({name}.png)", ""]

    def _outcomes(self) -> None:
        self._section(
            "Outcomes",
            "Means over finished runs, with 95% confidence intervals. *Held-out reward* is the champion's, on unseen "
            "Gymnasium episodes; a run has it once it is verified. *Final* values are those of the last generation's "
            "best genome, whose reward is the one that selected it, and so is too high.",
        )
        found = summary.estimates(self._values)
        shown = list(MEASURES)[:5]
        rows = []
        for name, runs in self._groups.items():
            generations = sorted({run.status().generation for run in runs})
            scale = f"{generations[0]:,}" + (f"–{generations[-1]:,}" if len(generations) > 1 else "")
            done = f"{len(self._values[name]['reward'])} of {len(runs)}"
            rows.append([_text(name), done, scale, *(format_estimate(found[name].get(measure)) for measure in shown)])
        self._table(["condition", "runs", "generations", *(MEASURES[measure] for measure in shown)], rows)
        self._csv(
            "summary.csv",
            ("condition", "measure", "mean", "low", "high", "runs"),
            ((name, measure, *astuple(one)) for name, row in found.items() for measure, one in row.items()),
        )
        self._csv(
            "runs.csv",
            ("condition", "seed", "generations", "steps", *MEASURES),
            (
                (
                    name,
                    run.settings["seed"],
                    status.generation,
                    status.steps,
                    *map(summary.final_measures(run).get, MEASURES),
                )
                for name, runs in self._groups.items()
                for run, status in ((run, run.status()) for run in runs)
            ),
        )

    def _curves(self, curves: dict[str, summary.Curves]) -> None:
        self._section("Over generations", "The mean over runs, with a band of one standard deviation.")
        self._figure("curves", figures.curves_figure(curves, self._tasks))
        self._csv(
            "curves.csv",
            (
                "condition",
                "generation",
                "runs",
                *(f"{field}_{part}" for field in figures.CURVES for part in ("mean", "sd")),
            ),
            (
                (
                    name,
                    generation,
                    one.runs,
                    *(part[field][i] for field in figures.CURVES for part in (one.means, one.deviations)),
                )
                for name, one in curves.items()
                for i, generation in enumerate(one.generations)
            ),
        )
        settings = {name: runs[0].settings for name, runs in self._groups.items()}
        importances = {name: own["q_importance"] for name, own in settings.items() if not own["drift"]}
        if len(set(importances.values())) > 1:
            self._section("The modularity reward", "Dots are runs; bars are 95% confidence intervals.")
            self._figure("importance", figures.importance_figure(self._values, importances))

    def _tests(self) -> None:
        tests = summary.compare(self._values, self._tasks)
        self._csv(
            "tests.csv",
            ("measure", "first", "second", "difference", "low", "high", "runs", "p", "corrected_p"),
            ((one.measure, one.first, one.second, *astuple(one.difference), one.p, one.corrected_p) for one in tests),
        )
        if not tests:
            return
        self._section(
            "Tests between conditions",
            f"Welch's t-tests, with Holm's correction over all {len(tests)}. A difference is the second condition "
            "minus the first; its interval is not corrected.",
        )
        self._table(
            ("measure", "first", "second", "difference", "p", "corrected p"),
            (
                (
                    MEASURES[t.measure],
                    _text(t.first),
                    _text(t.second),
                    format_estimate(t.difference),
                    f"{t.p:.2g}",
                    f"{t.corrected_p:.2g}",
                )
                for t in tests
            ),
        )

    def _maps(self) -> None:
        maps, rows, numbers = {}, [], []
        for name, runs in self._groups.items():
            archives = [run.archive() for run in runs if run.algorithm != "neat"]
            verified = [
                one["held_out"]
                for one, run in zip(archives, runs, strict=False)
                if "held_out" in summary.final_measures(run)
            ]
            if grids := verified or [one["reward"] for one in archives if np.isfinite(one["reward"]).any()]:
                maps[name] = runs[0], grids, "held-out reward" if verified else "stored reward (not verified)"
                tangle, values = entanglement(verified), self._values[name]
                corrected = [summary.estimate(values[key]) if values[key] else None for key in list(MEASURES)[5:]]
                rows.append([_text(name), *map(format_estimate, (*corrected, tangle))])
                numbers += [(name, *astuple(tangle))] if tangle else []
        if not maps:
            return
        self._section(
            "Maps",
            "*Optimism* is stored minus held-out reward. *Entanglement* is the share of the squared error in "
            "predicting a left-out replicate's held-out rewards that is removed by using both axes together, in "
            f"place of the sum of their separate effects. It is about 0 for axes that act separately, and needs "
            f"{MIN_REPLICATES} verified replicates.",
        )
        self._figure("maps", figures.maps_figure(maps))
        self._table(["condition", *list(MEASURES.values())[5:], "entanglement"], rows)
        self._csv("entanglement.csv", ("condition", "entanglement", "low", "high", "runs"), numbers)
