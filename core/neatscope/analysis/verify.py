"""Re-scores a whole archive on unseen episodes, as QDax's corrected metrics do."""

import math
import sqlite3
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from neatscope.engines.engine import Engine, Trial
from neatscope.errors import NeatscopeError
from neatscope.runs import database
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite, score_data
from neatscope.runs.referee import choose_best
from neatscope.runs.writer import store_champion, store_score
from neatscope.search.grid import Cell, cell_at, qd_score
from neatscope.search.seeds import choosing_seeds, held_out_seeds
from neatscope.settings import MAX_EPISODES
from neatscope.tasks.descriptors import find_descriptor
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.score import Score

MAP_EPISODES, CHAMPION_EPISODES = 32, 100
FINALISTS = 8
SAMPLE_CELLS, SAMPLE_EPISODES = 8, 8

Progress = Callable[[str, int, int], None]  # what is being done, and its episodes so far and in all


@dataclass(frozen=True)
class Verification:
    generation: int
    engine: str
    episodes: int
    coverage: float  # with each elite moved to the cell that its unseen episodes put it in
    qd_score: float | None
    optimism: float  # the mean of stored minus held-out reward
    best: float  # the champion's reward in Gymnasium
    champion: dict[str, Any]
    gymnasium_gap: dict[str, Any] | None  # compiled minus Gymnasium, over a sample of cells
    stored: bool = True


@dataclass(frozen=True)
class _Rescored:
    elite: Elite
    score: Score
    position: tuple[float, float]
    episodes: Episodes


def verify(
    run: Run,
    *,
    episodes: int | None = None,
    champion_episodes: int | None = None,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> Verification:
    """Stores the result in the run, live or not, unless it is read-only.

    The map is scored on seeds from 0. The champion is chosen from its best cells on other seeds, and is then
    scored in Gymnasium on the seeds that follow the map's, so that choosing is not reporting.
    """
    if any(count is not None and not 1 <= count <= MAX_EPISODES for count in (episodes, champion_episodes)):
        raise NeatscopeError(f"episodes must be from 1 to {MAX_EPISODES:,}")
    own, generation = run.best(), run.status().generation
    seeds = held_out_seeds(episodes or MAP_EPISODES)
    final_count = champion_episodes or CHAMPION_EPISODES
    with Engine(run.task, engine or run.settings["engine"], workers=workers, scheduler=scheduler) as player:
        stage = "compiling the simulator" if player.must_compile() else "scoring the map"
        progress(stage, 0, 1)
        rescored = _rescore(run, list(run.elites(generation).values()), player, seeds, progress)
        ranked = sorted(rescored, key=lambda one: -one.score.reward)
        finalists = list({one.id: one for one in (own, *(one.elite for one in ranked[:FINALISTS]))}.values())
        progress("choosing the champion", 0, 1)
        champion = finalists[choose_best(player, [one.network for one in finalists], choosing_seeds(final_count))[0]]

    sample = ranked[:: math.ceil(len(ranked) / SAMPLE_CELLS)] if player.name == "compiled" else []
    trials = [Trial(champion.network, range(len(seeds), len(seeds) + final_count))]
    trials += [Trial(one.elite.network, seeds[:SAMPLE_EPISODES]) for one in sample]
    with Engine(run.task, "gymnasium", workers=workers, scheduler=scheduler) as reference:
        final, *checks = reference.evaluate(trials, progress=lambda *done: progress("checking in Gymnasium", *done))
    best = final.tally().score
    if not math.isfinite(best.reward):
        raise NeatscopeError(f"the champion of {run.name} scores NaN in Gymnasium; check the environment")

    corrected: dict[Cell, float] = {}
    for one in ranked:
        corrected.setdefault(cell_at(one.position, run.grid), one.score.reward)
    result = Verification(
        generation,
        player.name,
        len(seeds),
        coverage=len(corrected) / math.prod(run.grid),
        qd_score=qd_score(corrected.values(), run.task.reward_bounds),
        optimism=statistics.fmean(one.elite.reward - one.score.reward for one in rescored),
        best=best.reward,
        champion={"genome": champion.id, "cell": champion.cell, "first_seed": len(seeds), **score_data(best)},
        gymnasium_gap=_gap(sample, checks),
    )
    try:
        with database.transaction(run.path, write=True) as connection:
            for one in rescored:
                store_score(connection, one.elite.id, "verify", player.name, 0, one.score, one.position)
            store_score(connection, champion.id, "held-out", "gymnasium", len(seeds), best)
            database.write_meta(connection, {"verification": asdict(result)})
            # The other searches already choose theirs on many episodes. The paper's takes the luckiest.
            if run.algorithm == "paper" and champion.position and _has_not_moved_on(connection, generation):
                store_champion(connection, champion.id, champion.score, champion.position)
    except database.ReadOnlyError:
        return replace(result, stored=False)
    return result


def _has_not_moved_on(connection: sqlite3.Connection, generation: int) -> bool:
    return not connection.execute("SELECT 1 FROM generations WHERE generation > ?", (generation,)).fetchone()


def _rescore(run: Run, elites: list[Elite], engine: Engine, seeds: range, progress: Progress) -> list[_Rescored]:
    across, up = (find_descriptor(axis.name, run.task) for axis in run.axes)
    trials = [Trial(elite.network, seeds) for elite in elites]
    played = engine.evaluate(trials, progress=lambda *done: progress("scoring the map", *done))
    rescored = []
    for elite, episodes in zip(elites, played, strict=True):
        if (tally := episodes.tally()).finite:
            position = across(elite.network, tally), up(elite.network, tally)
            rescored.append(_Rescored(elite, tally.score, position, episodes))
    if not rescored:
        raise NeatscopeError(f"every elite of {run.name} scored NaN; check the environment")
    return rescored


def _gap(sample: Sequence[_Rescored], checks: Sequence[Episodes]) -> dict[str, Any] | None:
    pairs = zip(sample, checks, strict=True)
    gaps = [gap for one, check in pairs for gap in (one.episodes.returns[: len(check)] - check.returns).tolist()]
    gaps = [gap for gap in gaps if math.isfinite(gap)]
    return score_data(Score.of(gaps)) | {"cells": len(sample)} if gaps else None
