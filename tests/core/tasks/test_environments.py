"""Environments and configurations as people write them."""

import runpy
import subprocess
import sys
import threading
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import neatscope
from neatscope import NeatscopeError, find_task
from neatscope.analysis.controller import Controller
from neatscope.engines import interpreted
from neatscope.engines.batch import Batch
from neatscope.exports.formats import FORMATS
from neatscope.tasks.lander import LANDER
from support import CONTROLLERS, DATA, SMALL, build, cli, cli_json, outcome, random_network, write_config

HABITS = f"{DATA}/habits.py"
OBSERVING = ["Nested", "Grid", "Rooms", "Mixed"]
ACTING = ["Dials", "Switches", "Levels", "AtLeast", "AtMost", "Vast", "Panel", "ArrayReward"]
TINY = {"method": "neat", "population": 6, "episodes": 1, "generations": 2, "workers": 1}


def habit(name):
    return find_task(f"{HABITS}:{name}-v0")


def returns(network, task, seeds=(0,)):
    """As a worker plays them, without starting one."""
    return interpreted.play(task, Batch([network], np.zeros(len(seeds), int), np.array(seeds))).returns.tolist()


def constant(task, *biases, activation="identity"):
    return build(len(task.inputs), len(task.outputs), {}, dict(enumerate(biases)), activation=activation)


@pytest.mark.parametrize("name", [*(f"{HABITS}:{name}-v0" for name in OBSERVING), "FrozenLake-v1", "Blackjack-v1"])
def test_observations_are_flattened_as_gymnasium_does_it(name):
    task = find_task(name)
    space = task.make_environment().observation_space
    for seed in range(20):
        space.seed(seed)
        observation = space.sample()
        assert task.observations(observation) == gymnasium.spaces.flatten(space, observation).tolist()
    assert len(set(task.inputs)) == gymnasium.spaces.flatdim(space)


def test_inputs_are_named_by_dict_keys_or_by_the_user():
    assert set(habit("Nested").inputs) == {"mode = 1", "mode = 2", "pose angle", "pose place 0", "pose place 1"}
    named = find_task("MountainCar-v0", inputs=["place", "speed"])
    assert (named.inputs, named.outputs[0]) == (("place", "speed"), "action 0")
    with pytest.raises(NeatscopeError, match="has 2 inputs, but --inputs gives 1"):
        find_task("MountainCar-v0", inputs=["place"])


@pytest.mark.parametrize(
    "name",
    [*(f"{HABITS}:{name}-v0" for name in (*OBSERVING, *ACTING, "Scalar", "Column")), "Pendulum-v1", "Blackjack-v1"],
)
def test_both_kinds_of_policy_give_the_actions_that_were_scored(name):
    task = find_task(name)
    for seed in range(4):
        network = random_network(seed, len(task.inputs), len(task.outputs), activations=("tanh", "identity"))
        Path("policy.py").write_text(FORMATS["python"].render(Controller("any", network, task)))
        for policy in (neatscope.Policy(network, task), runpy.run_path("policy.py")["Policy"]()):
            env, total, over = task.make_environment(), 0.0, False
            observation, _ = env.reset(seed=seed)
            while not over:
                observation, reward, terminated, truncated, _ = env.step(policy(observation))
                total, over = total + float(np.sum(reward)), terminated or truncated
            assert [total] == returns(network, task, [seed])


@pytest.mark.parametrize(
    ("name", "output", "action"),
    [
        ("Levels", 0.99, 1),
        ("Levels", -0.4, 0),
        ("AtLeast", -1.0, 2),
        ("AtLeast", 3.0, 6),
        ("AtMost", 1.0, -2),
        ("AtMost", 0.5, -2.5),
        ("Vast", 0.5, 0.5),
    ],
)
def test_an_output_becomes_an_action_inside_the_space(name, output, action):
    task = habit(name)
    assert returns(constant(task, output), task) == [3 * action]


def test_a_sigmoid_covers_the_whole_of_a_box_and_its_exports_say_so():
    run = neatscope.run("Pendulum-v1", **TINY, neat_config=write_config(activation_default="sigmoid"), out="swing")
    assert [run.task.actions([output]).item() for output in (0.0, 0.5, 1.0)] == [-2, 0, 2]
    cli("export", "swing", "--out", "best.json")
    assert Controller.of_file(Path("best.json")).task == run.task


def test_a_sigmoid_covers_the_lander_s_actions_on_both_engines():
    task = neatscope.run("lander", **TINY, neat_config=write_config(activation_default="sigmoid")).task
    off, half_signed = constant(task, -9.0, 0.0, activation="sigmoid"), constant(task, -1.0, 0.0)
    compiled, signed = neatscope.score(off, task, 3), neatscope.score(half_signed, LANDER, 3)
    assert compiled.returns.tolist() == signed.returns.tolist()
    assert returns(off, task) == returns(half_signed, LANDER)


def test_one_output_picks_between_two_actions():
    config = write_config(num_outputs="1", activation_default="sigmoid")
    task = neatscope.run("CartPole-v1", **TINY, neat_config=config).task
    assert [task.actions([output]) for output in (0.1, 0.5, 0.51)] == [0, 0, 1]
    foreign = build(4, 1, {(-3, 0): 2.0, (-4, 0): 1.0}, activation="sigmoid")
    assert neatscope.score(foreign, "CartPole-v1", 1, workers=1).returns[0] > 100


def test_a_wrapped_variant_keeps_its_own_spaces():
    network, task = neatscope.load_controller(CONTROLLERS / "lander" / "lander-01.json"), habit("GentleLander")
    assert (task.outputs, task.engines) == (LANDER.outputs, ("gymnasium",))
    assert np.mean(returns(network, task, range(5))) == pytest.approx(
        np.mean(returns(network, LANDER, range(5))), abs=20
    )


def test_a_registered_id_comes_before_a_built_in_task_s_other_spellings(monkeypatch):
    monkeypatch.setitem(
        gymnasium.registry,
        "Walker-v0",
        gymnasium.envs.registration.EnvSpec("Walker-v0", f"{habit('Rooms').make_environment().spec.entry_point}"),
    )
    assert len(find_task("Walker-v0").inputs) == 4


def test_an_episode_owes_nothing_to_the_one_before():
    walker = neatscope.load_controller(CONTROLLERS / "walker" / "walker-01.json")
    assert len(set(returns(walker, habit("MyWalker"), [0, 0, 0]))) == 1
    tiring = find_task(f"{HABITS}:Tiring")
    assert returns(constant(tiring), tiring, [0, 1]) == [-6, -6]


def test_global_random_numbers_are_seeded_for_each_episode():
    first, second = (neatscope.run(f"{HABITS}:Dice-v0", **TINY | {"workers": workers}, seed=3) for workers in (1, 2))
    assert outcome(first.path) == outcome(second.path)


def test_runs_in_several_threads_are_the_same_run(sessions):
    def evolve(name):
        neatscope.run("acrobot", method="neat", **SMALL, generations=15, out=name)

    threads = [threading.Thread(target=evolve, args=(name,)) for name in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert outcome(sessions / "a.db") == outcome(sessions / "b.db") == outcome(sessions / "c.db")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("OldReset", "old Gym interface.*seed=None"),
        ("OldStep", "old Gym interface.*terminated, truncated"),
        ("WrongSize", "gave 3 numbers, where its observation_space has 2"),
        ("Buttons", "Dict space; wrap it"),
        ("Missing", "nothing named 'Missing-v0'"),
    ],
)
def test_what_cannot_work_is_refused_before_any_run_is_made(sessions, name, words):
    with pytest.raises(NeatscopeError, match=words):
        neatscope.run(f"{HABITS}:{name}-v0")
    assert not sessions.exists()


def test_what_an_environment_prints_stays_out_of_json():
    neatscope.run(f"{HABITS}:Talker-v0", **TINY, out="talk")
    assert cli_json("verify", "talk", "--episodes=1", "--champion-episodes=1")["best"] == 0
    cli("export", "talk", "--out", "best.json")
    assert cli_json("score", "best.json", "--task", f"{HABITS}:Talker", "--episodes=1")[0]["returns"] == [0]


@pytest.mark.parametrize("method", [{"method": "neat"}, {"search": "paper"}])
def test_a_configuration_s_threshold_and_a_limit_both_count(method):
    def last_generation(threshold):
        config = write_config(fitness_threshold=threshold)
        return neatscope.run("acrobot", **method, **SMALL, neat_config=config, generations=6).status().generation

    assert last_generation("-499") < 6 == last_generation("0")


def test_the_tuned_search_keeps_a_configuration_s_bounds():
    bounds = {"weight_min_value": "-0.01", "weight_max_value": "0.01", "bias_min_value": "0", "bias_max_value": "0.5"}
    run = neatscope.run("acrobot", **SMALL, generations=12, neat_config=write_config(**bounds))
    networks = [elite.network for elite in run.elites().values()]
    assert len(networks) > 5
    assert all(
        np.all(np.abs(one.weights) <= 0.01) and 0 <= one.biases.min() <= one.biases.max() <= 0.5 for one in networks
    )


def test_an_axis_that_its_values_miss_says_so_and_takes_a_range():
    axes = (f"{HABITS}:sixteen", "connections")
    (notice,) = neatscope.run("acrobot", **TINY, axes=axes).status().notices
    assert "100% of genomes (from 16 to 16)" in notice and "--x-range" in notice
    run = neatscope.run("acrobot", **TINY, axes=axes, x_range="0,32")
    assert run.status().notices == ()
    assert all((x, elite.position) == (10, (16, elite.connections)) for (x, _), elite in run.elites().items())


def test_start_refuses_an_environment_that_only_its_script_knows(sessions):
    Path("script.py").write_text(
        "import gymnasium, neatscope\n"
        "from gymnasium.envs.classic_control import CartPoleEnv\n"
        "class Mine(CartPoleEnv): pass\n"
        "gymnasium.register('Mine-v0', '__main__:Mine')\n"
        "print(neatscope.run('Mine-v0', population=4, generations=1, workers=1, out='here').status().state)\n"
        "neatscope.start('Mine-v0', out='there')\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, "another process cannot find Mine-v0" in done.stderr) == ("finished\n", True)
    assert [path.name for path in sessions.iterdir()] == ["here.db"]
