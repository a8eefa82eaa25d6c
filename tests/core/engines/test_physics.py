"""The compiled worlds, one step at a time, against the live Box2D."""

import gymnasium
import numpy as np
import pytest

from lockstep import box2d_state, compiled_state, follow, parts, start
from neatscope import load_controller
from neatscope.tasks.task import LANDER, WALKER
from support import build, controllers

TASKS = pytest.mark.parametrize("task", [WALKER, LANDER], ids=lambda task: task.name)


def idle(task):
    return build(len(task.inputs), len(task.outputs), {})


@TASKS
def test_bodies_have_box2d_masses_centres_and_corners(task):
    env = gymnasium.make(task.env_id).unwrapped
    env.reset(seed=0)
    for body, shape in zip(parts(env), start(task, idle(task), 0).state[2][0]["shapes"], strict=False):
        centre, corners = np.array(body.localCenter), np.array(body.fixtures[0].shape.vertices)
        assert 1 / shape["inverse_mass"] == pytest.approx(body.mass, rel=1e-5)
        assert 1 / shape["inverse_inertia"] == pytest.approx(body.inertia - body.mass * centre @ centre, rel=1e-5)
        assert shape["centre"].item() == pytest.approx(centre, abs=1e-6)
        own = np.column_stack([shape["corners"]["x"], shape["corners"]["y"]])[: shape["corner_count"]]
        assert own + centre == pytest.approx(corners, abs=1e-6)


@TASKS
@pytest.mark.parametrize("seed", [0, 1, 77, 2**31 + 5, 2**45 + 3])
def test_a_seed_gives_gymnasium_s_ground_and_opening_push(task, seed):
    env = gymnasium.make(task.env_id).unwrapped
    observation, _ = env.reset(seed=seed)
    rollout = start(task, idle(task), seed)
    world = rollout.state[0][0]
    heights = env.terrain_y[:-1] if task is WALKER else [chunk[0][1] for chunk in env.sky_polys]
    assert world["ground"]["y1"][: len(heights)].tolist() == np.float32(heights).tolist()
    assert compiled_state(world["bodies"][: len(parts(env))]) == pytest.approx(box2d_state(env), abs=2e-5)
    assert rollout.pool.ports[0]["observation"][: len(observation)] == pytest.approx(observation, abs=2e-5)


@TASKS
def test_single_steps_follow_box2d(task):
    steps = [
        step for file in controllers(task.name) for seed in (1, 2) for step in follow(task, load_controller(file), seed)
    ]
    kinds = {
        "in the air": [step for step in steps if not step.touching],
        "touching": [step for step in steps if step.touching and not step.impact],
        "at a limit": [step for step in steps if step.at_limit],
        "after an impact": [step for step in steps if step.impact],
    }
    for kind, own in kinds.items():
        assert len(own) >= 8, kind
        errors = np.array([[step.error, step.observation_error, step.reward_error] for step in own])
        # Rounding can tip a branch now and then; a wrong algorithm is off by 0.01 in most steps.
        assert np.median(errors, axis=0).max() < 5e-5, kind
        assert (errors.max(axis=1) > 2e-3).sum() <= 1 + len(own) // 200, kind
