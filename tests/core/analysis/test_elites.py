"""Verification and replays."""

import statistics

import numpy as np
import pytest

import neatscope
from neatscope.analysis.replay import record
from neatscope.tasks.acrobot import ACROBOT
from neatscope.tasks.lander import LANDER
from neatscope.tasks.walker import WALKER
from support import CONTROLLERS, SMALL, cli, cli_json, generation_of, wait_for


def test_verify_finds_the_paper_s_optimism_and_stores_unseen_scores():
    run = neatscope.run("lander", search="paper", generations=150, **SMALL)
    found = neatscope.verify(run, episodes=10, champion_episodes=20)
    unseen = {cell: neatscope.score(elite.network, "lander", range(10)).tally() for cell, elite in run.elites().items()}
    assert found.optimism == pytest.approx(
        statistics.fmean(run.elite(*cell).reward - tally.reward for cell, tally in unseen.items())
    )
    assert found.optimism > 10

    corrected = {}
    for cell, tally in unseen.items():
        moved = min(int(20 * tally.efforts[0] / (tally.efforts.sum() or 1)), 19), cell[1]
        corrected[moved] = max(corrected.get(moved, -np.inf), tally.reward)
    assert found.coverage == len(corrected) / 400 < run.status().coverage
    assert found.qd_score == pytest.approx(sum(max(reward + 200, 0) for reward in corrected.values()))

    champion = run.elite(*found.champion["cell"])
    assert found.best == pytest.approx(
        neatscope.score(champion.network, "lander", range(10, 30), engine="gymnasium").returns.mean()
    )
    assert (champion.held_out.reward, champion.held_out_engine) == (found.best, "gymnasium")
    assert all(elite.held_out for elite in run.elites().values())
    assert found.gymnasium_gap["cells"] > 4


def test_verify_leaves_the_champion_of_a_run_that_went_on_meanwhile():
    run = neatscope.run("lander", search="paper", generations=20, **SMALL)

    def extend_once(*progress):
        if run.status().generation == 20:
            cli("resume", run.path, "--generations=150", "--headless")

    assert neatscope.verify(run, episodes=2, champion_episodes=2, progress=extend_once).generation == 20
    assert run.best().born > 20


def test_a_live_run_can_be_verified():
    run = neatscope.start("acrobot", search="paper", generations=10**9, **SMALL)
    wait_for(lambda: generation_of(run.path) > 0)
    found = cli_json("verify", run.path, "--episodes=2", "--champion-episodes=2", "--engine=gymnasium")
    wait_for(lambda: generation_of(run.path) > found["generation"])
    assert (run.verification()["best"], run.status().state) == (found["best"], "running")


@pytest.mark.parametrize("task", [WALKER, LANDER, ACROBOT], ids=lambda task: task.name)
def test_a_replay_is_the_gymnasium_episode(task):
    network = neatscope.load_controller(CONTROLLERS / task.name / f"{task.name}-01.json")
    replay = record(network, task, 4)
    played = neatscope.score(network, task, [4], engine="gymnasium", workers=1)
    assert (sum(replay.rewards.tolist()), len(replay.bodies)) == (pytest.approx(played.returns[0]), played.steps[0])
    assert replay.bodies[0] != replay.bodies[-1]


def test_drawing_the_lander_does_not_change_its_episode():
    network = neatscope.load_controller(CONTROLLERS / "lander" / "lander-02.json")
    drawn = record(network, LANDER, 0, picture_width=60)
    assert drawn.rewards.tolist() == record(network, LANDER, 0).rewards.tolist()
    assert drawn.pictures[0].size == (60, 40)
