"""`make_vec`, against Gymnasium's own vector environment."""

import re

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

import neatscope
from neatscope import NeatscopeError, make_vec
from support import CONTROLLERS, ROOT

CASES = [
    ("walker", "BipedalWalker-v3", {}),
    ("hardcore", "BipedalWalkerHardcore-v3", {}),
    ("lander", "LunarLanderContinuous-v3", {"gravity": -5.0, "enable_wind": True}),
    ("LunarLander-v3", "LunarLander-v3", {}),
    ("acrobot", "Acrobot-v1", {}),
]


class NewWorlds(gymnasium.Wrapper):
    """Gymnasium's walker reuses its Box2D world, whose history changes the order of contacts. Ours has none."""

    def reset(self, **arguments):
        env = self.unwrapped
        if hasattr(env, "terrain"):
            env.world, env.terrain = type(env.world)(), []
        return super().reset(**arguments)


def twins(name, env_id, arguments, mode=AutoresetMode.NEXT_STEP, count=3, limit=None):
    theirs = gymnasium.make_vec(
        env_id, count, "sync", {"autoreset_mode": mode}, [NewWorlds], max_episode_steps=limit, **arguments
    )
    theirs.action_space.seed(0)
    return make_vec(name, count, autoreset_mode=mode, max_episode_steps=limit, **arguments), theirs


def check_same(own, theirs):
    """The results of `reset` or `step`. Returns whose episodes ended."""
    for mine, expected in zip(own[:-1], theirs[:-1], strict=True):
        assert (mine.dtype, mine.shape) == (expected.dtype, expected.shape)
        assert mine == pytest.approx(expected, abs=0.02)
    assert set(own[-1]) == set(theirs[-1])
    if "final_obs" in own[-1]:
        ended = theirs[-1]["_final_obs"]
        assert own[-1]["_final_obs"].tolist() == ended.tolist()
        assert np.stack(own[-1]["final_obs"][ended]) == pytest.approx(
            np.stack(theirs[-1]["final_obs"][ended]), abs=0.02
        )
    return own[2] | own[3] if len(own) > 2 else None


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("name", "env_id", "arguments"), CASES, ids=[case[0] for case in CASES])
def test_short_episodes_and_their_resets_are_gymnasium_s(name, env_id, arguments, mode):
    own, theirs = twins(name, env_id, arguments, mode, limit=3)
    for space in ("observation_space", "action_space", "single_observation_space", "single_action_space"):
        assert getattr(own, space) == getattr(theirs, space)
    assert own.metadata["autoreset_mode"] is mode
    check_same(own.reset(seed=2**70), theirs.reset(seed=2**70))
    ends = 0
    for _ in range(20):
        actions = theirs.action_space.sample()
        ended = check_same(own.step(actions), theirs.step(actions))
        ends += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            check_same(*(env.reset(options={"reset_mask": ended}) for env in (own, theirs)))
    assert ends >= 15


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_landers_that_crash_at_different_times_restart_as_in_gymnasium(mode):
    own, theirs = twins("LunarLander-v3", "LunarLander-v3", {}, mode)
    check_same(own.reset(seed=[5, 0, 9]), theirs.reset(seed=[5, 0, 9]))
    crashes = 0
    for _ in range(200):
        result = own.step([0, 0, 0])
        check_same(result, theirs.step(np.array([0, 0, 0])))
        crashes += result[2].sum()
    assert crashes >= 6
    mask = np.array([False, True, False])
    check_same(*(env.reset(seed=3, options={"reset_mask": mask}) for env in (own, theirs)))


def test_a_controller_scores_what_it_does_in_a_search():
    network = neatscope.load_controller(CONTROLLERS / "lander" / "lander-02.json")
    net, envs = neatscope.Net(network), wrappers.RecordEpisodeStatistics(make_vec("lander", 5))
    observations, returns = envs.reset(seed=10)[0], np.full(5, np.nan)
    while np.isnan(returns).any():
        observations, _, _, _, infos = envs.step(net(observations))
        if "episode" in infos:
            returns = np.where(np.isnan(returns) & infos["_episode"], infos["episode"]["r"], returns)
    assert returns == pytest.approx(neatscope.score(network, "lander", range(10, 15)).returns, abs=1e-9)


@pytest.mark.parametrize("name", ["hardcore", "acrobot"])
def test_results_depend_on_neither_threads_nor_the_other_environments(name):
    def trace(count, threads):
        envs, rng = make_vec(name, count, threads=threads, max_episode_steps=25), np.random.default_rng(0)
        envs.reset(seed=list(range(300))[-count:])
        actions = rng.integers(0, 3, (60, 300)) if name == "acrobot" else rng.uniform(-2, 2, (60, 300, 4))
        return np.array([envs.step(row[-count:])[0][-5:] for row in actions]).tolist()

    assert trace(300, 1) == trace(300, 3) == trace(5, 8)


def test_it_works_under_gymnasium_s_wrappers():
    def wrapped(envs):
        envs = wrappers.RescaleAction(wrappers.ClipReward(wrappers.NormalizeObservation(envs), -1, 1), 0.0, 1.0)
        return wrappers.NormalizeReward(wrappers.ClipAction(envs))

    own, theirs = map(wrapped, twins("lander", "LunarLanderContinuous-v3", {}, limit=10))
    check_same(own.reset(seed=1), theirs.reset(seed=1))
    for actions in np.random.default_rng(0).normal(0.5, 1, (30, 3, 2)).astype(np.float32):
        check_same(own.step(actions), theirs.step(actions))
    own.close()
    assert own.unwrapped.closed


def test_unseeded_environments_differ():
    first, second = (make_vec("acrobot", 4).reset()[0] for _ in range(2))
    assert len(np.unique(np.vstack([first, second]), axis=0)) == 8


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda envs: make_vec("CartPole-v1", 2), "no compiled simulator"),
        (lambda envs: make_vec("retina", 2), "no compiled simulator"),
        (lambda envs: make_vec("lander", 2, render_mode="rgb_array"), "render_mode"),
        (lambda envs: make_vec("lander", 2, gravity=-20), "gravity"),
        (lambda envs: make_vec("lander", 0), "num_envs"),
        (lambda envs: make_vec("lander", 2, autoreset_mode="sometimes"), "SameStep"),
        (lambda envs: envs.step(np.zeros(2)), r"shape \(2, 2\)"),
        (lambda envs: envs.step(np.full((2, 2), np.nan)), "NaN"),
        (lambda envs: envs.reset(seed=-1), "seed"),
        (lambda envs: envs.reset(seed=[1]), "seed"),
        (lambda envs: envs.reset(options={"low": 0}), "reset_mask"),
    ],
)
def test_mistakes_are_named(mistake, words):
    envs = make_vec("lander", 2)
    envs.reset(seed=0)
    with pytest.raises(NeatscopeError, match=words):
        mistake(envs)


def test_a_step_needs_an_episode_and_a_real_choice():
    envs = make_vec("acrobot", 2, autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])
    envs.reset()
    with pytest.raises(NeatscopeError, match="0 to 2"):
        envs.step([0, 3])
    envs.step([0, 2])
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])


def test_the_manual_s_example_solves_the_lander(capsys):
    (script,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "simulators.md").read_text(), re.DOTALL)
    exec(script, {})
    assert int(capsys.readouterr().out) > 250
