"""What a report says of maps and their elites."""

from collections.abc import Sequence

from neatscope.exports.map_figure import reward_grids
from neatscope.exports.report import figures
from neatscope.exports.report.document import Document
from neatscope.exports.report.outcomes import add_means
from neatscope.modularity.chance import BEYOND_CHANCE
from neatscope.studies import inference
from neatscope.studies.comparisons import wiring_tests
from neatscope.studies.entanglement import MIN_REPLICATES, entanglement
from neatscope.studies.equal_wiring import Q_STEP, matched
from neatscope.studies.evidence import Evidence
from neatscope.studies.measures import OF_ELITES, OF_MAPS, held_out_rewards, is_wiring_map, wiring_points


def add_maps(page: Document, evidence: Evidence) -> None:
    groups = {
        name: begun
        for name, runs in evidence.groups.items()
        if (begun := [run for run in runs if run.method.keeps_map and evidence.statuses[run].best])
    }
    if not groups:
        return
    chance = " The black line is the live Q that a column's elites would have by chance."
    page.section(
        "Maps",
        "A map keeps the best genome, or *elite*, of each cell. On the left is each cell's mean over the runs that "
        "filled it. Cells that few runs fill are hard to reach, so their means are less sure."
        + (chance if any(is_wiring_map(runs[0]) for runs in groups.values()) else ""),
    )
    page.figure("maps", figures.maps_figure(groups), "Mean maps, how many runs filled each cell, and their elites")

    tangles = {}
    for name, runs in groups.items():
        verified = [run for run in runs if evidence.measures[run] and held_out_rewards(run)]
        tangles[name] = entanglement(list(reward_grids(verified)[0].values())) if verified else None
    numbers = [(name, *tangle.columns()) for name, tangle in tangles.items() if tangle]
    page.csv("entanglement", ("condition", "entanglement", "low", "high", "runs"), numbers)
    rows = [[name, *map(evidence.estimates[name].get, OF_MAPS), tangle] for name, tangle in tangles.items()]
    if any(any(row[1:]) for row in rows):
        page.table(["condition", *OF_MAPS.values(), "entanglement"], rows)
        page.paragraph(
            "*Corrected* figures are of the map with each elite scored and placed again on test episodes: the share of "
            "cells that are filled, and the sum of their rewards above the task's floor. *Optimism* is stored minus "
            "held-out reward. The *engine gap* is compiled minus Gymnasium reward, in a sample of cells. An elite is "
            f"*beyond chance* from a z of {BEYOND_CHANCE:g}. *Entanglement* is the share of the squared error in "
            "predicting a left-out run's map that is removed by using both axes together, in place of the sum of their "
            f"effects. It is about 0 for axes that act separately, and needs {MIN_REPLICATES} verified runs."
        )


def add_equal_wiring(page: Document, evidence: Evidence) -> None:
    maps = {
        name: [wiring_points(run) for run in runs if "wiring_effect" in evidence.measures[run]]
        for name, runs in evidence.groups.items()
        if evidence.values[name]["wiring_effect"]
    }
    if not maps:
        return
    page.section(
        "Modularity at equal wiring",
        "Sparser networks have a higher Q, so a link between Q and reward may only be one between size and reward. "
        "Here an elite is compared only with its *peers*: those of its run with exactly as many live links. Each run "
        f"gives one line, whose slope is the change in held-out reward for {Q_STEP} more live Q. The test is "
        "Student's, over runs, with Holm's correction over these conditions. Beside it is Wilcoxon's rank test, which "
        "needs six runs to reach 5%. This shows what the search found: a Q that is harder to reach may also have been "
        "tuned less.",
    )
    page.figure("equal-wiring", figures.equal_wiring_figure(maps), "Reward against live Q at equal numbers of links")
    tests = wiring_tests(evidence.values)
    rows, numbers = [], []
    for name, runs in maps.items():
        slopes, size = evidence.values[name]["wiring_effect"], evidence.estimates[name]["wiring_effect"]
        p_values: Sequence[float | None] = [None] * 3
        if name in tests:
            effect, corrected_p = tests[name]
            p_values = [effect.p, corrected_p, inference.signed_rank_p(slopes)]
        compared = sum(len(matched(points)) for points in runs)
        shown = [None if p is None else f"{p:.2g}" for p in p_values]
        rows.append([name, size, *shown, size.runs, f"{compared:,} of {sum(map(len, runs)):,}"])
        numbers.append((name, *size.columns(), *p_values, compared))
    page.table(
        ("condition", f"change for {Q_STEP} more live Q", "p", "corrected p", "rank p", "runs", "elites with peers"),
        rows,
    )
    page.csv(
        "equal-wiring", ("condition", "effect", "low", "high", "runs", "p", "corrected_p", "rank_p", "elites"), numbers
    )


def add_elites(page: Document, evidence: Evidence) -> None:
    if any(measure in found for found in evidence.estimates.values() for measure in OF_ELITES):
        page.section(
            "Luck and dead structure",
            "The *top stored reward* is the highest that any elite scored while it evolved, and *its optimism* is how "
            "far that genome falls short on test episodes. The *dead share* is the part of the elites' total Q that is "
            "gone when only live links count. On a map of neurons and Q, *best Q per 10 neurons* is how the Q of each "
            "size's best elite changes with size.",
        )
        add_means(page, evidence, OF_ELITES)
