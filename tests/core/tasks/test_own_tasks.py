import pytest

import neatscope
from neatscope import NeatscopeError, find_task
from neatscope.tasks.acrobot import ACROBOT
from neatscope.tasks.lander import LANDER
from neatscope.tasks.score import Score
from neatscope.tasks.walker import WALKER
from support import DATA, METHODS, build, cli, with_user_code


@pytest.fixture
def user_code(monkeypatch):
    monkeypatch.syspath_prepend(DATA)
    monkeypatch.setenv("PYTHONPATH", str(DATA))


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("Walker", WALKER),
        ("bipedalwalker-v2", WALKER),
        ("BipedalWalker-v3", WALKER),
        (" LunarLanderContinuous-v2", LANDER),
        ("Acrobot-v0", ACROBOT),
    ],
)
def test_other_names_of_the_three_tasks(name, task):
    assert find_task(name) == task


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("walkr", "did you mean 'walker'"),
        ("CartPole-v9", "did you mean 'CartPole-v"),
        ("CarRacing-v3", r"shape \(96, 96, 3\)"),
        ("nowhere:Env-v0", "cannot import 'nowhere'"),
    ],
)
def test_what_cannot_be_a_task_is_refused(name, words):
    with pytest.raises(NeatscopeError, match=words):
        find_task(name)


def test_a_variant_keeps_the_names_and_if_it_can_the_compiled_engine():
    for task in (find_task("BipedalWalkerHardcore-v3"), find_task("walker", {"hardcore": True})):
        assert (task.name, task.outputs, task.simulator.parameters) == ("hardcore", WALKER.outputs, {"hardcore": True})
    discrete = find_task("LunarLander-v3", {"enable_wind": True})
    assert (discrete.inputs, discrete.reward_bounds, discrete.engines[0]) == (LANDER.inputs, (-200, 300), "compiled")
    assert (discrete.actions([0, 0, 1, 0]), type(discrete.scene)) == (2, type(LANDER.scene))
    other = find_task("lander", {"max_episode_steps": 50})
    assert (other.engines, other.max_steps, "runs in Gymnasium" in other.notices[0]) == (("gymnasium",), 50, True)
    with pytest.raises(NeatscopeError, match="unexpected keyword argument 'hardcor'"):
        find_task("walker", {"hardcor": True})


def test_outputs_are_scaled_to_the_action_bounds(user_code):
    task = find_task("user_code:Reach-v0", {"goal": 6.0})
    returns = [neatscope.score(build(2, 1, {}, {0: bias}), task, [0], workers=1).returns[0] for bias in (-3, 0, 0.5)]
    assert returns == [-5 * 1.0, -5 * 1.5, -5 * 2.75]
    choosing = find_task("user_code:Reach-v0", {"discrete": True})
    assert neatscope.score(build(2, 3, {}, {1: 0.5, 2: 0.5}), choosing, [0], workers=1).returns[0] == 0


@pytest.mark.parametrize("method", ["neat", "tuned"])
def test_cartpole_is_solved(method):
    limit = {"generations": 40, "stop_at": 475} if method == "tuned" else {}
    run = neatscope.run("CartPole-v1", **METHODS[method], population=60, seed=1, **limit)
    assert neatscope.score(run.best().network, run.task).returns.mean() >= 475


@pytest.mark.parametrize("task", ["Pendulum-v1", "FrozenLake-v1"])
@pytest.mark.parametrize("method", ["neat", "paper"])
def test_other_environments_run(task, method):
    run = neatscope.run(task, **METHODS[method], population=4, episodes=1, generations=2, seed=1)
    assert (run.status().state, run.status().generation, run.best().held_out_engine) == ("finished", 2, "gymnasium")


def test_arguments_bounds_and_a_descriptor_from_the_command_line():
    options = ["--env-arg", "goal=9", "--reward-bounds=-20,0", "--axes", "user_code:density,modularity", "--seed=1"]
    cli("run", "user_code:Reach-v0", *options, "--population=10", "--generations=6", "--out=own", env=with_user_code())
    run = neatscope.open_run("own")
    assert (run.task.env_args, [code.name for code in run.plan.code]) == (
        {"goal": 9},
        ["user_code:Reach-v0", "user_code:density"],
    )
    assert run.status().qd_score == pytest.approx(sum(elite.reward + 20 for elite in run.elites().values()))
    assert all(elite.position[0] == elite.connections / 20 for elite in run.elites().values())
    assert run.best().policy()([0.0, 0.0])[0] == pytest.approx(9, abs=0.6)


def test_two_lambdas_are_two_axes_and_cannot_be_detached(sessions):
    axes = (lambda network, tally: 0.26, lambda network, tally: 0.51)
    with pytest.raises(NeatscopeError, match="move it to a module"):
        neatscope.start("acrobot", axes=axes)
    assert not sessions.exists()
    assert list(neatscope.run("acrobot", axes=axes, population=5, generations=3).elites()) == [(5, 10)]


@pytest.mark.parametrize(
    ("score", "text"),
    [
        (Score(329.04, 1.0, 100), "329.0 ± 0.1 (100 episodes)"),
        (Score(1.568, 3.9, 100), "1.6 ± 0.4 (100 episodes)"),
        (Score(-0.00123, 0.001, 100), "-0.00123 ± 0.00010 (100 episodes)"),
        (Score(0.0, None, 1), "0.0 (1 episode)"),
        (Score(3.99871, None, 1, exact=True), "3.99871"),
    ],
)
def test_a_score_shows_the_digits_that_its_scale_calls_for(score, text):
    assert str(score) == text
