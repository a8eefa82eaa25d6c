"""The numbers that sum up one finished run."""

import math
import statistics
from collections.abc import Mapping, Sequence

from neatscope.runs.reader import Run
from neatscope.runs.records import Elite

OUTCOMES = {
    "held_out": "held-out reward",
    "reward": "final reward",
    "q": "final Q",
    "live_q": "final live Q",
    "q_rise": "rise in Q",
    "late_q": "late Q",
}
CORRECTED = {"coverage": "corrected coverage", "qd_score": "corrected QD-score", "optimism": "optimism"}
OF_MAPS = CORRECTED | {"engine_gap": "engine gap"}
OF_ELITES = {
    "top_reward": "top stored reward",
    "top_optimism": "its optimism",
    "dead_share": "dead share of Q",
    "best_q_slope": "best Q per 10 neurons",
}
MEASURES = OUTCOMES | OF_MAPS | OF_ELITES

LATE_SHARE, LATE_POINTS = 0.1, 50  # of the generations; and the most of those that are read
LEAST_SIZES = 3  # columns of a map, for a slope across them


def final_measures(run: Run) -> dict[str, float]:
    """Empty for a run that is not over. Scores on unseen episodes are there once it has been verified."""
    status = run.status()
    if status.state != "finished":
        return {}
    late = _late_generations(status.generation)
    rows = run.rows([run.first_generation, *late])
    first, last = rows[0], rows[-1]
    measures = {"reward": last.reward, "q": last.q, "live_q": last.live_q, "q_rise": last.q - first.q}
    measures["late_q"] = statistics.fmean(row.q for row in rows if row.generation in late)
    if (verified := run.verification()) and verified["generation"] == status.generation:
        measures["held_out"] = verified["best"]
        measures |= {key: verified[key] for key in CORRECTED if verified[key] is not None}
        if gap := verified["gymnasium_gap"]:
            measures["engine_gap"] = gap["reward"]
    return measures


def _late_generations(last: int) -> range:
    """NEAT's leader changes with each generation, so one generation's Q is a noisy measure of a run."""
    count = max(round(LATE_SHARE * last), 1)
    return range(last, last - count, -math.ceil(count / LATE_POINTS))


def all_measures(run: Run) -> dict[str, float]:
    """`final_measures`, and for a verified run also the slower ones that read its whole map."""
    measures = final_measures(run)
    if "held_out" not in measures:
        return measures
    elites, verified = list(run.elites().values()), run.verified_rewards()
    top = max(elites, key=lambda elite: elite.reward)
    measures["top_reward"] = top.reward
    if top.id in verified:
        measures["top_optimism"] = top.reward - verified[top.id]
    if total_q := sum(elite.q for elite in elites):
        measures["dead_share"] = 1 - sum(elite.live_q for elite in elites) / total_q
    across, up = (axis.name for axis in run.axes)
    if (across, up) == ("neurons", "modularity") and (slope := best_q_slope(elites, verified)) is not None:
        measures["best_q_slope"] = slope
    return measures


def best_q_slope(elites: Sequence[Elite], verified: Mapping[int, float]) -> float | None:
    """How the Q of each column's best elite, by held-out reward, changes with ten more hidden neurons."""
    ranked = sorted((verified[elite.id], i) for i, elite in enumerate(elites) if elite.id in verified)
    best = {cell[0]: elites[i] for _, i in ranked if (cell := elites[i].cell)}.values()
    if len(best) < LEAST_SIZES:
        return None
    return 10 * statistics.linear_regression([elite.hidden for elite in best], [elite.q for elite in best]).slope
