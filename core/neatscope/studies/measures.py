"""The numbers that sum up one run."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from neatscope.analysis.chance_map import measure_chances
from neatscope.modularity.chance import BEYOND_CHANCE
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite
from neatscope.runs.run_file import RunFile
from neatscope.studies.equal_wiring import Point, wiring_effect
from neatscope.tasks.score import Score

OF_CHAMPION = {
    "held_out": "held-out reward",
    "reward": "stored reward",
    "q": "Q",
    "live_q": "live Q",
    "live_z": "z",
    "connections": "connections",
}
OF_LEADERS = {"final_q": "final Q", "q_rise": "rise in Q", "late_q": "late Q"}
CORRECTED = {"coverage": "corrected coverage", "qd_score": "corrected QD-score", "optimism": "optimism"}
OF_MAPS = CORRECTED | {"engine_gap": "engine gap", "beyond_chance": "share beyond chance"}
OF_ELITES = {
    "top_reward": "top stored reward",
    "top_optimism": "its optimism",
    "dead_share": "dead share of Q",
    "best_q_slope": "best Q per 10 neurons",
}
MEASURES = OF_CHAMPION | OF_LEADERS | OF_MAPS | OF_ELITES | {"wiring_effect": "effect of Q at equal wiring"}

LATE_SHARE = 0.1  # of the generations
LATE_POINTS = 50  # the most of those that are read
LEAST_SIZES = 3  # columns of a map, for a slope across them


def is_drift(run: RunFile) -> bool:
    return bool(run.settings["drift"])


def is_wiring_map(run: Run) -> bool:
    return {axis.name for axis in run.axes} == {"connections", "live-modularity"}


def current_verification(run: Run) -> dict[str, Any] | None:
    """What `verify` found, unless the run has gone on since."""
    found = run.verification()
    return found if found and found["generation"] == run.status().generation else None


def held_out_rewards(run: Run) -> dict[int, float]:
    """Of the map's elites, by genome. Empty for a noisy task until the run is verified as it stands."""
    if run.task.can_play and not run.task.noisy:
        return {elite.id: elite.reward for elite in run.elites().values()}
    return run.verified_rewards() if current_verification(run) else {}


def held_out_score(champion: Elite) -> Score | None:
    """Without noise, the stored score is the true one. A drift control has none, and nor has someone's own script."""
    if is_drift(champion.run) or not champion.run.task.can_play:
        return None
    return champion.held_out if champion.run.task.noisy else champion.score


def champion_measures(champion: Elite) -> dict[str, float]:
    held_out = held_out_score(champion)
    measures = {
        "held_out": held_out.reward if held_out else None,
        "reward": champion.reward,
        "q": champion.q,
        "live_q": champion.live_q,
        "live_z": champion.live_z,
        "connections": champion.connections,
    }
    return {name: value for name, value in measures.items() if value is not None}


def final_measures(run: Run) -> dict[str, float]:
    """The quick ones. Empty for a run that is not over."""
    status = run.status()
    if status.state != "finished" or not status.best:
        return {}
    late = _late_generations(status.generation)
    rows = run.rows([run.method.first_generation, *late])
    measures = champion_measures(status.best) | {
        "final_q": rows[-1].q,
        "q_rise": rows[-1].q - rows[0].q,
        "late_q": statistics.fmean(row.q for row in rows if row.generation in late),
    }
    if verified := current_verification(run):
        measures |= {key: verified[key] for key in CORRECTED if verified[key] is not None}
        if not run.task.noisy:
            del measures["optimism"]
        if gap := verified["gymnasium_gap"]:
            measures["engine_gap"] = gap["reward"]
    return measures


def _late_generations(last: int) -> range:
    """NEAT's leader changes with each generation, so one generation's Q is a noisy measure of a run."""
    count = max(round(LATE_SHARE * last), 1)
    return range(last, last - count, -math.ceil(count / LATE_POINTS))


def all_measures(run: Run) -> dict[str, float]:
    """`final_measures`, and the slower ones that rewire the champion or read a whole verified map."""
    measures = final_measures(run)
    if not measures:
        return measures
    champion = run.best()
    if (z := measure_chances([champion])[champion.id].z) is not None:
        measures["live_z"] = z
    if rewards := held_out_rewards(run):
        measures |= {name: value for name, value in _of_elites(run, rewards).items() if value is not None}
    return measures


def _of_elites(run: Run, rewards: Mapping[int, float]) -> dict[str, float | None]:
    elites = list(run.elites().values())
    measures: dict[str, float | None] = {}
    if run.task.noisy and not is_drift(run):
        top = max(elites, key=lambda elite: elite.reward)
        measures["top_reward"] = top.reward
        measures["top_optimism"] = top.reward - rewards[top.id] if top.id in rewards else None
    if total_q := sum(elite.q for elite in elites):
        measures["dead_share"] = 1 - sum(elite.live_q for elite in elites) / total_q
    if all(elite.live_chance is not None for elite in elites):
        measures["beyond_chance"] = statistics.fmean((elite.live_z or 0.0) >= BEYOND_CHANCE for elite in elites)
    if [axis.name for axis in run.axes] == ["neurons", "modularity"]:
        measures["best_q_slope"] = best_q_slope(elites, rewards)
    if is_wiring_map(run):
        measures["wiring_effect"] = wiring_effect(wiring_points(run))
    return measures


def wiring_points(run: Run) -> list[Point]:
    """Each elite that has a held-out reward, with its live links and their Q."""
    rewards = held_out_rewards(run)
    return [
        Point(len(elite.network.wiring.live_edges), elite.live_q, rewards[elite.id])
        for elite in run.elites().values()
        if elite.id in rewards
    ]


def best_q_slope(elites: Sequence[Elite], verified: Mapping[int, float]) -> float | None:
    """How the Q of each column's best elite, by held-out reward, changes with ten more hidden neurons."""
    best_of_column = {}
    for elite in sorted((elite for elite in elites if elite.id in verified), key=lambda elite: verified[elite.id]):
        if elite.cell:
            best_of_column[elite.cell[0]] = elite
    best = best_of_column.values()
    if len(best) < LEAST_SIZES:
        return None
    return 10 * statistics.linear_regression([elite.hidden for elite in best], [elite.q for elite in best]).slope
