"""Whole episodes on both engines."""

import json

import numpy as np
import pytest

import agreement
import neatscope
from neatscope.engines.engine import Engine, Trial
from neatscope.tasks.descriptors import descriptors_for
from neatscope.tasks.task import ACROBOT, LANDER, TASKS, WALKER
from support import CONTROLLERS, build, controllers


def recorded(task):
    return json.loads((CONTROLLERS / f"{task.name}-gymnasium.json").read_text())


@pytest.mark.parametrize(("task", "may_differ"), [(WALKER, 2), (LANDER, 1), (ACROBOT, 0)], ids=TASKS)
def test_compiled_returns_agree_with_gymnasium_s_recorded_ones(task, may_differ):
    results = recorded(task)
    played = agreement.play(task, [CONTROLLERS / task.name / name for name in results], "compiled")
    verdicts = [
        agreement.judge(
            own.returns, theirs["returns"], agreement.foot_contact(task, own), np.mean(theirs.get("contact", 0))
        )
        for own, theirs in zip(played, results.values(), strict=True)
    ]
    assert sum(verdict.differs for verdict in verdicts) <= may_differ
    assert max(verdict.beyond_noise for verdict in verdicts) <= 10


def test_the_agreement_test_notices_a_difference():
    returns = np.array(recorded(WALKER)["walker-01.json"]["returns"])
    assert not agreement.judge(returns, returns).differs
    assert agreement.judge(returns + 3, returns).differs  # by ranks alone
    assert agreement.judge(returns, returns, 0.40, 0.43).differs


def test_walkers_evolved_on_the_compiled_engine_agree_with_the_live_gymnasium():
    results = agreement.compare(WALKER, controllers("evolved"), range(30))
    assert len(results) >= 4
    assert all(reward > 200 and verdict.beyond_noise == 0 for reward, verdict in results)


@pytest.mark.parametrize(
    ("task", "name"), [(WALKER, "walker-13.json"), (LANDER, "lander-02.json"), (ACROBOT, "acrobot-01.json")], ids=TASKS
)
def test_calm_episodes_are_the_same_on_both_engines_and_as_recorded(task, name):
    file, theirs = CONTROLLERS / task.name / name, recorded(task)[name]
    (compiled,), (live,) = (agreement.play(task, [file], engine, range(6)) for engine in ("compiled", "gymnasium"))
    assert live.returns == pytest.approx(theirs["returns"][:6], abs=0.05)
    assert compiled.returns == pytest.approx(live.returns, abs=0.1)
    assert compiled.steps.tolist() == live.steps.tolist() == theirs["steps"][:6]
    network = neatscope.load_controller(file)
    for descriptor in descriptors_for(task):
        assert descriptor(network, compiled.tally()) == pytest.approx(descriptor(network, live.tally()), abs=0.01)


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_an_episode_does_not_depend_on_its_lane_or_its_neighbours(task):
    trials = [
        Trial(neatscope.load_controller(file), range(3 * i, 3 * i + 11))
        for i, file in enumerate(controllers(task.name))
    ]
    with Engine(task, workers=1) as one, Engine(task, workers=3) as three:
        together, shuffled = one.evaluate(trials), three.evaluate(trials[::-1])[::-1]
        alone = [one.evaluate([Trial(trial.network, trial.seeds[4:5])])[0] for trial in trials]
    for first, second, single in zip(together, shuffled, alone, strict=True):
        assert first.returns.tolist() == second.returns.tolist()
        assert first.observations[4].tolist() == single.observations[0].tolist()


def test_gymnasium_s_walker_gives_a_seed_the_same_episode_whatever_came_before():
    network = neatscope.load_controller(CONTROLLERS / "walker" / "walker-04.json")
    returns = neatscope.score(network, "walker", [3, 1, 2, 3, 1, 2], engine="gymnasium", workers=1).returns.tolist()
    assert returns[:3] == returns[3:]


@pytest.mark.parametrize("engine", ["compiled", "gymnasium"])
def test_a_network_that_overflows_has_no_return_and_one_without_links_has(engine):
    exploding = build(6, 3, {(0, 0): 9.0, (-1, 0): 9.0}, recurrent=True, activation="cube")
    with Engine(ACROBOT, engine, workers=1) as player:
        lost, still = player.evaluate([Trial(exploding, [0]), Trial(build(6, 3, {}), [0])])
    assert np.isnan(lost.returns[0])
    assert still.returns[0] == -500


def test_a_walker_that_never_acts_collapses_as_in_gymnasium():
    compiled, live = (
        neatscope.score(build(24, 4, {}), "walker", [0], engine=name) for name in ("compiled", "gymnasium")
    )
    assert compiled.returns == pytest.approx(live.returns, abs=0.1)
    assert [d(build(24, 4, {}), compiled.tally()) for d in descriptors_for(WALKER) if "torque" in d.name] == [0, 0]
