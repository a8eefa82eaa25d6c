"""The compiled worlds, one step at a time, against the live Box2D."""

import numpy as np
import pytest

from lockstep import Twins, follow
from neatscope import load_controller
from neatscope.engines.compiled.physics.layout import FIRST_EDGE
from neatscope.genomes.neat_adapter import reference_network
from support import controllers

WALKER, HARDCORE, LANDER = "BipedalWalker-v3", "BipedalWalkerHardcore-v3", "LunarLanderContinuous-v3"
STORM = {"gravity": -4.0, "enable_wind": True, "wind_power": 19.0, "turbulence_power": 2.0}


def steps_of(env_id, folder, seeds, convert=list, **options):
    steps = []
    for file in controllers(folder):
        activate = reference_network(load_controller(file)).activate
        for seed in seeds:
            steps += follow(env_id, lambda seen, activate=activate: convert(activate(seen)), seed, **options)
    return steps


def check_agreement(kinds):
    for kind, steps in kinds.items():
        assert len(steps) >= 8, kind
        errors = np.array([[step.error, step.observation_error, step.reward_error] for step in steps])
        # Rounding can tip a branch now and then; a wrong algorithm is off by 0.01 in most steps.
        assert np.median(errors, axis=0).max() < 5e-5, kind
        assert (errors.max(axis=1) > 2e-3).sum() <= 1 + len(steps) // 200, kind
        assert sum(not step.same_end for step in steps) <= 1, kind


def by_kind(steps):
    return {
        "in the air": [step for step in steps if not step.touching],
        "touching": [step for step in steps if step.touching and not step.impact],
        "at a limit": [step for step in steps if step.at_limit],
        "after an impact": [step for step in steps if step.impact],
    }


@pytest.mark.parametrize("env_id", [WALKER, LANDER])
def test_bodies_have_box2d_masses_centres_and_vertices(env_id):
    twins = Twins(env_id, 0)
    for body, shape in zip(twins.their_bodies, twins.shapes, strict=False):
        centre, vertices = np.array(body.localCenter), np.array(body.fixtures[0].shape.vertices)
        assert 1 / shape["inverse_mass"] == pytest.approx(body.mass, rel=1e-5)
        assert 1 / shape["inverse_inertia"] == pytest.approx(body.inertia - body.mass * centre @ centre, rel=1e-5)
        assert shape["local_centre"].item() == pytest.approx(centre, abs=1e-6)
        own = np.column_stack([shape["vertices"]["x"], shape["vertices"]["y"]])[: shape["vertex_count"]]
        assert own + centre == pytest.approx(vertices, abs=1e-6)


@pytest.mark.parametrize(("env_id", "arguments"), [(WALKER, {}), (HARDCORE, {}), (LANDER, {}), (LANDER, STORM)])
def test_a_seed_gives_gymnasium_s_ground_and_opening_push(env_id, arguments):
    for seed in (*range(40), 2**31 + 5, 2**45 + 3):
        twins = Twins(env_id, seed, **arguments)
        env, ground = twins.env, twins.world["ground"]
        heights = [chunk[0][1] for chunk in env.sky_polys] if env_id == LANDER else env.terrain_y[:-1]
        assert ground["y1"][FIRST_EDGE:][: len(heights)].tolist() == np.float32(heights).tolist()
        shapes = [body.fixtures[0].shape.vertices for body in reversed(getattr(env, "terrain", []))]
        boxes = ground[: twins.world["box_count"]][["x2", "bottom", "x1", "y1"]]
        assert boxes.tolist() == [(*corners[0], *corners[2]) for corners in shapes if len(corners) == 4]
        assert twins.compiled_state() == pytest.approx(twins.box2d_state(), abs=2e-5)
        assert twins.port["observation"][: len(twins.observation)] == pytest.approx(twins.observation, abs=2e-5)


@pytest.mark.parametrize(("env_id", "folder"), [(WALKER, "walker"), (LANDER, "lander")])
def test_single_steps_follow_box2d(env_id, folder):
    check_agreement(by_kind(steps_of(env_id, folder, (1, 2))))


def test_single_steps_follow_box2d_in_wind_and_low_gravity():
    check_agreement(by_kind(steps_of(LANDER, "lander", range(4), **STORM)))


def test_single_steps_follow_box2d_with_discrete_actions():
    def choices(outputs):
        main, side = outputs
        return [0.1, -side - 0.4, main, side - 0.4]

    check_agreement(by_kind(steps_of("LunarLander-v3", "lander", range(3), choices)))


def test_single_steps_follow_box2d_on_stumps_stairs_and_pits():
    steps = steps_of(HARDCORE, "evolved", range(7), limit=300) + steps_of(HARDCORE, "hardcore", range(5))
    for obstacle in ("stump", "stairs", "pit"):
        touching = [step for step in steps if obstacle in step.obstacles and not step.impact]
        striking = [step for step in steps if obstacle in step.struck]
        check_agreement({f"touching {obstacle}": touching, f"striking {obstacle}": striking})
    check_agreement({"with obstacles in sight": steps})
