"""What the runs of a report found: their champions, and their course."""

from collections.abc import Iterable
from typing import Any

from neatscope.exports.report import figures
from neatscope.exports.report.document import Document
from neatscope.runs.reader import Run
from neatscope.studies.curves import FIELDS, Against, Curves, mean_curves
from neatscope.studies.evidence import Evidence
from neatscope.studies.grouping import tasks_of
from neatscope.studies.inference import number
from neatscope.studies.measures import MEASURES, OF_CHAMPION, OF_LEADERS, champion_measures, held_out_score

CURVE_POINTS = 500
LISTED_RUNS = 200  # the most that the page lists one by one
_ABOUT_CHAMPION = ("state", "genome", "held_out_error", "held_out_episodes", "held_out_engine")  # in runs.csv


def add_means(page: Document, evidence: Evidence, measures: Iterable[str]) -> None:
    """A table of each condition's means. Of two measures with one title, it has the last that any run has."""
    known = [key for key in measures if any(key in found for found in evidence.estimates.values())]
    columns = {evidence.titles[key]: key for key in known}
    rows = [[name, *(_mean(evidence, name, key) for key in columns.values())] for name in evidence.groups]
    page.table(["condition", *columns], [row for row in rows if any(row[1:])])


def _mean(evidence: Evidence, condition: str, measure: str) -> object:
    """It says if some finished runs lack the measure."""
    found = evidence.estimates[condition].get(measure)
    finished = len(evidence.values[condition]["reward"])
    return f"{found} ({found.runs} of {finished} runs)" if found and found.runs < finished else found


def add_champions(page: Document, evidence: Evidence) -> None:
    means = [(name, key, *one.columns()) for name, row in evidence.estimates.items() for key, one in row.items()]
    page.csv("summary", ("condition", "measure", "mean", "low", "high", "runs"), means)
    if not means:
        return
    page.section(
        "Outcomes",
        "Means over finished runs. A run's *champion* is the one genome that it chose as its best, and every figure in "
        "this table is of that genome. Its *held-out reward* is from test episodes that had no part in evolving or "
        "choosing it; a task without noise needs none. Its *stored reward* is from the episodes that selected it, and "
        "so tends to be too high. A drift control, whose fitness is random, has no held-out reward.",
        "*Q* is Newman's modularity of the network's graph, and *live Q* counts only the links on a path from an input "
        "to an output. Sparse networks have a high Q by chance, so *z* gives live Q's distance above that of random "
        "wirings with the same degrees, in standard deviations. There is no z where they all have the same Q.",
    )
    add_means(page, evidence, OF_CHAMPION)
    tasks, families = tasks_of(evidence.groups), evidence.families
    tested = [(tasks[question.first], question.measure) for question in evidence.questions]
    wanted = dict.fromkeys([*tested, *((task, measure) for task in families for measure in ("held_out", "live_q"))])
    shown = [(task, key) for task, key in wanted if any(evidence.values[name][key] for name in families[task])]
    shown.sort(key=lambda subject: list(families).index(subject[0]))
    page.figure(
        "outcomes", figures.outcomes_figure(evidence.values, families, shown, evidence.titles), "Each run, by condition"
    )
    page.paragraph("Dots are runs. The bar beside them is their mean, with its interval.")


def add_scatter(page: Document, evidence: Evidence) -> None:
    champions = {name: [evidence.measures[run] for run in runs] for name, runs in evidence.groups.items()}
    reward = "held_out" if any(values["held_out"] for values in evidence.values.values()) else "reward"
    families = {
        task: scored
        for task, names in evidence.families.items()
        if (scored := [name for name in names if evidence.values[name][reward]])
    }
    if families:
        page.section(
            "Reward against Q", "Each mark is a run's champion. “×2” means that two of one condition coincide."
        )
        page.figure(
            "scatter",
            figures.scatter_figure(champions, families, reward, evidence.titles),
            "Reward against Q, live Q and z",
        )


def add_curves(page: Document, evidence: Evidence) -> None:
    page.section(
        "Over time",
        "A generation's *leader* is its fittest genome under NEAT, and the top of the map so far under MAP-Elites. "
        "Lines are means over runs, and are dashed where some runs have ended. Bands are one standard deviation "
        "between runs. Steps of the task compare methods fairly, since their generations differ in cost.",
    )
    _add_curves(page, evidence, "curves", "generations")
    if any(status.steps for status in evidence.statuses.values()):
        _add_curves(page, evidence, "curves-steps", "steps")
    if any(evidence.measures.values()):
        page.paragraph(
            "*Final Q* is the last leader's, and the *rise* is from the first leader's. *Late Q* is the mean over the "
            "leaders of the last tenth of the generations, which is steadier."
        )
        add_means(page, evidence, OF_LEADERS)


def _add_curves(page: Document, evidence: Evidence, file: str, against: Against) -> None:
    curves: dict[str, Curves] = {
        name: found for name, runs in evidence.groups.items() if (found := mean_curves(runs, CURVE_POINTS, against))
    }
    families = {
        task: drawn for task, names in evidence.families.items() if (drawn := [n for n in names if n in curves])
    }
    page.figure(file, figures.curves_figure(curves, families, against), f"Reward, Q and live Q against {against}")
    rows = []
    for name, one in curves.items():
        columns = [part[field] for field in FIELDS for part in (one.means, one.deviations)]
        rows += [(name, *values) for values in zip(one.at, one.counts, *columns, strict=True)]
    titles = [f"{field}_{part}" for field in FIELDS for part in ("mean", "sd")]
    page.csv(file, ("condition", "generation" if against == "generations" else against, "runs", *titles), rows)


def add_runs(page: Document, evidence: Evidence) -> None:
    records = [_record(name, run, evidence) for name, runs in evidence.groups.items() for run in runs]
    header = ("condition", "seed", "generations", "steps", *MEASURES, *_ABOUT_CHAMPION)
    page.csv("runs", header, [[record.get(key) for key in header] for record in records])
    if len(records) > LISTED_RUNS:
        return
    page.section("Each run", "The champion of each. `runs.csv` has every measure.")
    rows = [
        [
            *(record.get(key) for key in ("condition", "seed", "state", "generations", "genome", "held_out_score")),
            None if record.get("exact") else _number(record.get("reward")),
            *(_number(record.get(key)) for key in ("q", "live_q", "live_z")),
            record.get("connections"),
        ]
        for record in records
    ]
    page.table(
        ("condition", "seed", "state", "generations", "genome", *(evidence.titles[key] for key in OF_CHAMPION)), rows
    )


def _number(value: float | None) -> str | None:
    return None if value is None else number(value)


def _record(condition: str, run: Run, evidence: Evidence) -> dict[str, Any]:
    status = evidence.statuses[run]
    record = {
        "condition": condition,
        "seed": run.settings["seed"],
        "generations": status.generation,
        "steps": status.steps,
        "state": status.state,
    }
    if champion := status.best:
        record |= {"genome": champion.id, **champion_measures(champion)}
        if score := held_out_score(champion):
            record |= {
                "held_out_score": score,
                "exact": score.exact,
                "held_out_error": score.error,
                "held_out_episodes": score.episodes,
                "held_out_engine": champion.held_out_engine,
            }
    return record | evidence.measures[run]
