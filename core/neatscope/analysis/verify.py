"""Re-scores a whole archive on unseen episodes, as QDax's corrected metrics do, and reviews the champion."""

import math
import sqlite3
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from neatscope.analysis.chance_map import fill_chances
from neatscope.engines.engine import Engine, Trial, choose_engine
from neatscope.errors import NeatscopeError
from neatscope.runs import database, reviews
from neatscope.runs.champion import Finalist, Referee
from neatscope.runs.folder import find_session
from neatscope.runs.reader import Run
from neatscope.runs.readiness import check_ready
from neatscope.runs.records import Elite, score_data
from neatscope.runs.reviews import CELL_SCORE, CHAMPION_SCORE, VERIFY, Review, UnseenScore
from neatscope.search.grid import Cell, cell_at, qd_score
from neatscope.search.placing import Placer
from neatscope.search.seeds import held_out_seeds
from neatscope.settings import MAX_EPISODES
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.score import Score
from neatscope.tasks.task import COMPILED

MAP_EPISODES = 32  # for each elite
CHAMPION_EPISODES = 100
FINALISTS = 8  # of the best cells
SAMPLE_CELLS = 8  # that are also played on the reference engine
SAMPLE_EPISODES = 8

Progress = Callable[[str, int, int], None]  # what is being done, and how much of it so far and in all


@dataclass(frozen=True)
class Verification:
    generation: int
    engine: str
    episodes: int  # for each elite
    asked_episodes: int | None  # None for the default
    coverage: float  # with each elite moved to the cell that its unseen episodes put it in
    qd_score: float | None
    optimism: float  # the mean of stored minus held-out reward
    best: float  # the champion's reward
    champion: dict[str, Any]
    reference: dict[str, Any]  # the winner's new score, even where its champion's is from more episodes
    gymnasium_gap: dict[str, Any] | None  # compiled minus Gymnasium, over a sample of cells
    stored: bool = True


@dataclass(frozen=True)
class _Rescored:
    elite: Elite
    score: Score
    position: tuple[float, float]
    episodes: Episodes


@dataclass(frozen=True)
class _Verdict:
    review: Review
    finalists: list[int]
    new_score: Score  # on the reference engine
    score: UnseenScore | None = None  # the strongest that the winner has; None for a task without noise


def verify(
    run: Run | str | Path,
    *,
    episodes: int | None = None,
    champion_episodes: int | None = None,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    trust: bool = False,
    accept_changes: bool = False,
    progress: Progress = lambda stage, done, total: None,
) -> Verification:
    """Stores the result in the run, live or not, unless it is read-only.

    The map is scored on seeds from 0, and its best cells join the champion in a review. The winner is scored on the
    reference engine, on the seeds that follow the map's, so that choosing is not reporting.
    """
    for count in (episodes, champion_episodes):
        if count is not None and not (isinstance(count, int) and 1 <= count <= MAX_EPISODES):
            raise NeatscopeError(f"episodes must be from 1 to {MAX_EPISODES:,}")
    if not isinstance(run, Run | str | Path):
        raise NeatscopeError(f"verify takes a run, or its name or path, and not a {type(run).__name__}")
    run = run if isinstance(run, Run) else Run(find_session(run))
    if trust:
        run.trust(connecting=False)
    check_ready(run.plan, accept_changes=accept_changes)
    run.best()  # which says so if there is nothing to verify yet
    task, status = run.task, run.status()
    open_engine = partial(Engine, task, workers=workers, scheduler=scheduler)
    map_engine = choose_engine(task, engine or run.settings["engine"])
    seeds = held_out_seeds((episodes or MAP_EPISODES) if task.noisy else 1)

    with open_engine(map_engine) as player:
        progress("compiling the simulator" if player.must_compile() else "scoring the map", 0, 1)
        rescored = _rescore(run, list(run.elites(status.generation).values()), player, seeds, progress)
    ranked = sorted(rescored, key=lambda one: -one.score.reward)
    sample = ranked[:: math.ceil(len(ranked) / SAMPLE_CELLS)] if map_engine == COMPILED else []

    progress("choosing the champion", 0, 1)
    faster = min(map_engine, run.settings["engine"], key=task.engines.index)
    with open_engine(faster) as player, open_engine(task.engines[-1]) as reference:
        point, count = (status.generation, status.steps), champion_episodes or CHAMPION_EPISODES
        final_seeds = range(len(seeds), len(seeds) + count)
        verdict = _review(
            run, [one.elite for one in ranked[:FINALISTS]], point, final_seeds, player, reference, progress
        )
        checks = reference.evaluate([Trial(one.elite.network, seeds[:SAMPLE_EPISODES]) for one in sample])

    corrected: dict[Cell, float] = {}
    for one in ranked:
        corrected.setdefault(cell_at(one.position, run.grid), one.score.reward)
    champion = _champion_data(run, verdict.review, verdict.score)
    result = Verification(
        generation=status.generation,
        engine=map_engine,
        episodes=len(seeds),
        asked_episodes=episodes,
        coverage=len(corrected) / math.prod(run.grid),
        qd_score=qd_score(corrected.values(), task.reward_bounds),
        optimism=statistics.fmean(one.elite.reward - one.score.reward for one in rescored),
        best=champion["reward"],
        champion=champion,
        reference=score_data(verdict.new_score),
        gymnasium_gap=_gap(sample, checks),
    )
    try:
        with database.transaction(run.path, write=True) as connection:
            result = _store(connection, run, result, rescored, verdict)
    except database.ReadOnlyError:
        return replace(result, stored=False)
    fill_chances(run, workers=workers, progress=partial(progress, "comparing with chance"))
    return result


def _rescore(run: Run, elites: list[Elite], engine: Engine, seeds: range, progress: Progress) -> list[_Rescored]:
    placer = Placer(run.plan)
    trials = [Trial(elite.network, seeds) for elite in elites]
    played = engine.evaluate(trials, progress=partial(progress, "scoring the map"))
    rescored = []
    for elite, episodes in zip(elites, played, strict=True):
        if (tally := episodes.tally()).finite:
            rescored.append(_Rescored(elite, tally.score, placer.place(elite.network, tally), episodes))
    if not rescored:
        raise NeatscopeError(f"every elite of {run.name} scored NaN; check {run.task.name}")
    return rescored


def _review(
    run: Run,
    best_cells: Sequence[Elite],
    point: tuple[int, int],
    final_seeds: range,
    player: Engine,
    reference: Engine,
    progress: Progress,
) -> _Verdict:
    with database.transaction(run.path) as connection:
        found = [reviews.last_review(connection, kind) for kind in (None, reviews.SCHEDULED, VERIFY)]
    holders = [review for review in found if review]
    finalists = [Finalist(one.genome, run.network(one.genome), one.score, one.position) for one in holders]
    finalists += [Finalist(elite.id, elite.network, elite.score, elite.shares) for elite in best_cells if elite.shares]
    if run.settings["drift"]:  # A control must not select.
        finalists = finalists[:1]
    referee = Referee(player)
    least_episodes = max(len(final_seeds), *(holder.choice_episodes for holder in holders))
    review = referee.choose(finalists, VERIFY, *point, least_episodes)
    genomes, network = [one.genome for one in finalists], run.network(review.genome)
    if not run.task.noisy:
        (once,) = reference.evaluate([Trial(network, final_seeds[:1])])
        return _Verdict(review, genomes, run.task.stated(once.tally().score))

    (played,) = reference.evaluate([Trial(network, final_seeds)], progress=partial(progress, "scoring the champion"))
    if not (tally := played.tally()).finite:
        raise NeatscopeError(f"the champion of {run.name} scores NaN on the {reference.name} engine; check its task")
    with database.transaction(run.path) as connection:
        earlier = reviews.read_score(connection, review.genome, CHAMPION_SCORE)
    if earlier is None and len(final_seeds) < reviews.ENOUGH_REFERENCE_EPISODES:
        earlier = referee.score(network, final_seeds.start)  # what any other review would have given it
    scores = [UnseenScore(tally.score, reference.name, final_seeds.start), *([earlier] if earlier else [])]
    return _Verdict(review, genomes, tally.score, max(scores, key=lambda score: score.strength))


def _champion_data(run: Run, review: Review, unseen: UnseenScore | None) -> dict[str, Any]:
    score = run.task.stated(unseen.score if unseen else review.score)
    source = {"engine": unseen and unseen.engine, "first_seed": unseen and unseen.first_seed}
    return {"genome": review.genome, "cell": cell_at(review.position, run.grid), **source, **score_data(score)}


def _store(
    connection: sqlite3.Connection, run: Run, result: Verification, rescored: Sequence[_Rescored], verdict: _Verdict
) -> Verification:
    """Returns the result with the champion that the run now has, since a live run may have found a better one."""
    if database.read_meta(connection, "id") != run.id:
        raise NeatscopeError(f"{run.path} was replaced by another run meanwhile, so nothing was stored")
    for one in rescored:
        reviews.store_score(
            connection, one.elite.id, CELL_SCORE, UnseenScore(one.score, result.engine, 0), one.position
        )
    if verdict.score:
        reviews.store_score(connection, verdict.review.genome, CHAMPION_SCORE, verdict.score)
    reviews.store_review(connection, verdict.review, verdict.finalists)
    if review := reviews.last_review(connection):
        champion = _champion_data(run, review, reviews.read_score(connection, review.genome, CHAMPION_SCORE))
        result = replace(result, best=champion["reward"], champion=champion)

    summary, earlier = asdict(result), database.read_meta(connection, "verification")
    if earlier and earlier["generation"] == result.generation and earlier["episodes"] > result.episodes:
        summary = earlier | {"best": result.best, "champion": result.champion}
    database.write_meta(connection, {"verification": summary})
    return result


def _gap(sample: Sequence[_Rescored], checks: Sequence[Episodes]) -> dict[str, Any] | None:
    gaps: list[float] = []
    for one, check in zip(sample, checks, strict=True):
        gaps += [gap for gap in (one.episodes.returns[: len(check)] - check.returns).tolist() if math.isfinite(gap)]
    return score_data(Score.of(gaps)) | {"cells": len(sample)} if gaps else None
