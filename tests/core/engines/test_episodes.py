"""Whole episodes on both engines."""

import json
from dataclasses import replace

import numpy as np
import pytest

import agreement
import neatscope
from large_networks import with_dense_layers
from neatscope.engines.engine import Engine, Trial
from neatscope.genomes.network import ACTIVATIONS, Network
from neatscope.tasks.acrobot import ACROBOT
from neatscope.tasks.descriptors import descriptors_for
from neatscope.tasks.lander import LANDER
from neatscope.tasks.walker import HARDCORE, WALKER
from support import CONTROLLERS, build, controllers

TASKS = {task.name: task for task in (WALKER, LANDER, ACROBOT)}


def recorded(task):
    return json.loads((CONTROLLERS / f"{task.name}-gymnasium.json").read_text())


def folder_of(task):
    return CONTROLLERS / task.simulator.name


@pytest.mark.parametrize(
    ("task", "may_differ"), [(WALKER, 2), (LANDER, 1), (ACROBOT, 0), (HARDCORE, 1)], ids=[*TASKS, "hardcore"]
)
def test_compiled_returns_agree_with_gymnasium_s_recorded_ones(task, may_differ):
    results = recorded(task)
    played = agreement.play(task, [folder_of(task) / name for name in results], "compiled")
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
        assert descriptor.share(network, compiled.tally()) == pytest.approx(
            descriptor.share(network, live.tally()), abs=0.01
        )


@pytest.mark.parametrize("task", [*TASKS.values(), HARDCORE], ids=lambda task: task.name)
def test_an_episode_does_not_depend_on_its_lane_or_its_neighbours(task):
    trials = [
        Trial(neatscope.load_controller(file), range(3 * i, 3 * i + 11))
        for i, file in enumerate(controllers(task.simulator.name))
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


def on_both_engines(task, networks, seeds):
    played = []
    for name in ("compiled", "gymnasium"):
        with Engine(task, name, workers=1) as engine:
            played.append(engine.evaluate([Trial(network, seeds) for network in networks]))
    return zip(*played, strict=True)


def with_hidden_loop(hidden, output, gain, feeds=True):
    """A hidden neuron that feeds itself, and through the first output's activation the choice of action."""
    links = {(-1, 3): 9.0, (3, 3): gain, (-5, 0): 1.0, (-5, 2): -1.0, (3, 0) if feeds else (0, 3): 1.0}
    network = build(6, 3, links, recurrent=True)
    return replace(network, wiring=replace(network.wiring, activations=(output, "clamped", "clamped", hidden)))


def test_a_network_that_overflows_fares_the_same_on_both_engines():
    loops = [("square", 9.0), ("cube", 9.0), ("identity", 1e30), ("identity", -1e30), ("elu", 1e30)]
    small = [with_hidden_loop(hidden, output, gain) for hidden, gain in loops for output in ACTIVATIONS]
    large = [with_dense_layers(network, width=16, influence=0.0) for network in small[::7]]
    networks = [with_hidden_loop("square", "clamped", 9.0, feeds=False), *small, *large]
    lost = []
    for compiled, live in on_both_engines(replace(ACROBOT, max_steps=30), networks, [0]):
        assert compiled.returns == pytest.approx(live.returns, nan_ok=True)
        assert compiled.steps == live.steps
        lost.append(np.isnan(live.returns[0]))
    assert lost[:2] == [False, True]  # A dead end is not evaluated; a clamped output does not hide an overflow.
    assert 20 < sum(lost) < len(lost) - 20


def discrete_pilot(file):
    """A continuous lander's network, with an output for each discrete action."""
    network = neatscope.load_controller(file)
    wiring, first = network.wiring, max(network.wiring.neurons) + 1
    _, left, main, right = choices = tuple(range(first, first + 4))
    links = {(wiring.outputs[1], left): -1.0, (wiring.outputs[0], main): 1.0, (wiring.outputs[1], right): 1.0}
    larger = replace(
        wiring,
        outputs=choices,
        hidden=wiring.neurons,
        activations=("identity",) * 4 + wiring.activations,
        aggregations=("sum",) * 4 + wiring.aggregations,
        links=wiring.links + tuple(links),
        enabled=wiring.enabled + (True,) * 3,
    )
    biases, responses = np.append([0.1, -0.4, 0, -0.4], network.biases), np.append(np.ones(4), network.responses)
    return Network(larger, np.append(network.weights, list(links.values())), biases, responses)


@pytest.mark.parametrize("output_range", [(-1.0, 1.0), (0.0, 1.0)])
@pytest.mark.parametrize("continuous", [False, True])
def test_discrete_and_windy_landers_agree_with_the_live_gymnasium(continuous, output_range):
    task = neatscope.find_task("LunarLander-v3", {"continuous": continuous, "enable_wind": True, "gravity": -7.0})
    task = task.fitted(len(task.outputs), output_range)
    networks = map(neatscope.load_controller if continuous else discrete_pilot, controllers("lander")[:3])
    for compiled, live in on_both_engines(task, list(networks), range(16)):
        assert not agreement.judge(compiled.returns, live.returns).differs
        closest = np.abs(compiled.returns - live.returns).argmin()
        assert compiled.efforts[closest] == pytest.approx(live.efforts[closest], abs=0.05)
        assert compiled.returns[closest] == pytest.approx(live.returns[closest], abs=0.01)


def test_a_walker_that_never_acts_collapses_as_in_gymnasium():
    compiled, live = (
        neatscope.score(build(24, 4, {}), "walker", [0], engine=name) for name in ("compiled", "gymnasium")
    )
    assert compiled.returns == pytest.approx(live.returns, abs=0.1)
    assert [d.value(build(24, 4, {}), compiled.tally()) for d in descriptors_for(WALKER) if "torque" in d.name] == [
        0,
        0,
    ]
