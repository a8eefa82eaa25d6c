"""What a report says. Its tables hold no times, so the same study gives the same tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from neatscope.errors import NeatscopeError
from neatscope.exports.formats import write_files
from neatscope.exports.report import figures
from neatscope.exports.report.document import MARK, PAGE, Document, escaped, number, with_interval
from neatscope.studies import summary
from neatscope.studies.entanglement import MIN_REPLICATES, entanglement
from neatscope.studies.measures import MEASURES, OF_ELITES, OF_MAPS, OUTCOMES, all_measures
from neatscope.studies.summary import Comparison, Curves, Groups

CURVE_POINTS = 500


def write_report(title: str, groups: Groups, folder: Path, *, overwrite: bool = False) -> Path:
    """Returns the page's path. An earlier report in `folder` is replaced, but nothing else is."""
    begun = {name: runs for name, runs in groups.items() if runs}
    curves = {name: found for name, runs in begun.items() if (found := summary.mean_curves(runs, CURVE_POINTS))}
    if not curves:
        raise NeatscopeError(f"{title} has no generations yet; there is nothing to report")
    report = _Report(title, begun)
    report.add_outcomes()
    report.add_curves(curves)
    report.add_importances()
    report.add_tests()
    report.add_maps()
    report.add_elites()
    page = folder / PAGE
    ours = page.is_file() and page.read_bytes().startswith(MARK.encode())
    write_files({folder / name: make for name, make in report.files().items()}, overwrite=overwrite or ours)
    return page


def _span(counts: Iterable[int]) -> str:
    low, *higher = sorted(set(counts))
    return f"{low:,}–{higher[-1]:,}" if higher else f"{low:,}"


class _Report(Document):
    def __init__(self, title: str, groups: Groups) -> None:
        super().__init__(title)
        self._groups, self._tasks = groups, summary.tasks_of(groups)
        self._measures = {run: all_measures(run) for runs in groups.values() for run in runs}
        self._values = summary.collect(groups, self._measures.__getitem__)
        self._estimates = summary.estimates(self._values)

    def _means(self, condition: str, measures: Iterable[str]) -> list[str]:
        return [with_interval(self._estimates[condition].get(measure)) for measure in measures]

    def add_outcomes(self) -> None:
        self.section(
            "Outcomes",
            "Means over finished runs, with 95% confidence intervals. *Held-out reward* is the champion's, on unseen "
            "Gymnasium episodes; a run has it once it is verified. *Final* values are those of the last generation's "
            "best genome, whose reward is the one that selected it, and so is too high. *Late Q* is the mean over "
            "the best genomes of the last tenth of the generations.",
        )
        rows, each_run = [], []
        for name, runs in self._groups.items():
            statuses = [run.status() for run in runs]
            done = f"{len(self._values[name]['reward'])} of {len(runs)}"
            generations = _span(status.generation for status in statuses)
            rows.append([escaped(name), done, generations, *self._means(name, OUTCOMES)])
            for run, status in zip(runs, statuses, strict=True):
                measures = map(self._measures[run].get, MEASURES)
                each_run.append((name, run.settings["seed"], status.generation, status.steps, *measures))
        self.table(["condition", "runs", "generations", *OUTCOMES.values()], rows)
        self.csv("runs", ("condition", "seed", "generations", "steps", *MEASURES), each_run)
        means = [(name, key, *astuple(one)) for name, row in self._estimates.items() for key, one in row.items()]
        self.csv("summary", ("condition", "measure", "mean", "low", "high", "runs"), means)

    def add_curves(self, curves: Mapping[str, Curves]) -> None:
        self.section("Over generations", "The mean over runs, with a band of one standard deviation.")
        self.figure("curves", figures.curves_figure(curves, self._tasks))
        rows = []
        for name, one in curves.items():
            columns = [part[field] for field in figures.CURVES for part in (one.means, one.deviations)]
            rows += [(name, at, one.runs, *values) for at, *values in zip(one.generations, *columns, strict=True)]
        titles = [f"{field}_{part}" for field in figures.CURVES for part in ("mean", "sd")]
        self.csv("curves", ("condition", "generation", "runs", *titles), rows)

    def add_importances(self) -> None:
        if not (importances := summary.importances_of(self._groups)):
            return
        self.section(
            "The modularity reward",
            "Dots are runs; bars are 95% confidence intervals. The table fits a straight line through all the runs, "
            "and gives its rise from the lowest importance to the highest.",
        )
        self.figure("importance", figures.importance_figure(self._values, importances))
        self._add_comparisons("trends", summary.trends(self._values, importances))

    def add_tests(self) -> None:
        if tests := summary.compare(self._values, self._tasks):
            self.section(
                "Tests between conditions",
                f"Welch's t-tests, with Holm's correction over all {len(tests)}. A difference is the second condition "
                "minus the first. *Detectable* is the least true difference that this many runs would show in four "
                "studies of five. Neither it nor the interval is corrected.",
            )
        self._add_comparisons("tests", tests)

    def _add_comparisons(self, name: str, comparisons: Sequence[Comparison]) -> None:
        numbers, rows = [], []
        for one in comparisons:
            size, p, detectable = one.effect.size, one.effect.p, one.effect.detectable
            numbers.append((one.measure, one.first, one.second, *astuple(size), p, one.corrected_p, detectable))
            subject = MEASURES[one.measure], escaped(one.first), escaped(one.second)
            rows.append((*subject, with_interval(size), f"{p:.2g}", f"{one.corrected_p:.2g}", number(detectable)))
        subjects = ("measure", "first", "second", "difference")
        self.csv(name, (*subjects, "low", "high", "runs", "p", "corrected_p", "detectable"), numbers)
        if rows:
            self.table((*subjects, "p", "corrected p", "detectable"), rows)

    def add_maps(self) -> None:
        maps, rows, numbers = {}, [], []
        for name, runs in self._groups.items():
            archives = {run: run.archive() for run in runs if run.algorithm != "neat"}
            verified = [one["verified"] for run, one in archives.items() if "held_out" in self._measures[run]]
            if grids := verified or [one["reward"] for one in archives.values() if np.isfinite(one["reward"]).any()]:
                maps[name] = runs[0], grids, "held-out reward" if verified else "stored reward (not verified)"
                tangle = entanglement(verified)
                rows.append([escaped(name), *self._means(name, OF_MAPS), with_interval(tangle)])
                numbers += [(name, *astuple(tangle))] if tangle else []
        if not maps:
            return
        self.section(
            "Maps",
            "*Optimism* is stored minus held-out reward. The *engine gap* is compiled minus Gymnasium reward, in a "
            "sample of each map's cells. *Entanglement* is the share of the squared error in "
            "predicting a left-out replicate's held-out rewards that is removed by using both axes together, in "
            "place of the sum of their separate effects. It is about 0 for axes that act separately, and needs "
            f"{MIN_REPLICATES} verified replicates.",
        )
        self.figure("maps", figures.maps_figure(maps))
        self.table(["condition", *OF_MAPS.values(), "entanglement"], rows)
        self.csv("entanglement", ("condition", "entanglement", "low", "high", "runs"), numbers)

    def add_elites(self) -> None:
        if verified := [name for name, found in self._estimates.items() if "top_reward" in found]:
            self.section(
                "Elites",
                "The *top stored reward* is the highest that any genome scored while it evolved, which is how the "
                "paper scores a run. The *dead share* is the part of the elites' total Q that is gone when only live "
                "connections count. For a map of neurons and Q, the last column is how the Q of each size's best "
                "elite changes with size.",
            )
            rows = [[escaped(name), *self._means(name, OF_ELITES)] for name in verified]
            self.table(["condition", *OF_ELITES.values()], rows)
