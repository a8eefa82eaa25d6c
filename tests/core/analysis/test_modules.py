"""Isolation, inputs, lesions and effective weights, on networks whose answers are known."""

import json
import random
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import neatscope
from imitation import imitating, random_layers
from neatscope import NeatscopeError
from neatscope.analysis.chance_map import FEW_WIRINGS
from neatscope.analysis.inputs import describe_inputs
from neatscope.analysis.lesions import probe_lesions
from neatscope.analysis.probe import Probe
from neatscope.genomes.controller_file import controller_json
from support import CONTROLLERS, build, cli, cli_json, random_network

# Two modules, in each of which six inputs feed four neurons, which feed one output.
LEFT = [*product(range(-1, -7, -1), range(10, 14)), *product(range(10, 14), [0])]
RIGHT = [*product(range(-7, -13, -1), range(20, 24)), *product(range(20, 24), [1])]


def two_modules(between):
    rng = random.Random(0)
    return build(13, 2, {link: rng.uniform(0.2, 0.4) for link in LEFT + RIGHT} | between, activation="identity")


def isolated(network, noisy=False):
    return neatscope.isolate_modules(network, imitating(network, noisy), workers=1)


def test_separate_modules_work_alone():
    found = isolated(two_modules({}))
    assert (found.verdict, found.modules, found.change.reward, found.change.exact) == ("separate", 2, 0, True)
    assert str(found) == "Its 2 modules work without each other: no link joins them."


@pytest.mark.parametrize("noisy", [False, True])
def test_modules_that_depend_on_one_link(noisy):
    found = isolated(two_modules({(10, 1): 3.0, (20, 0): 0.001}), noisy)
    assert found.verdict == "dependent"
    assert found.change.reward < found.cuts[-1].random_change
    assert [(cut.link, cut.loss) for cut in found.single_links] == [((10, 1), "clear"), ((20, 0), "negligible")]
    assert "h1 → out 1" in str(found)
    assert ("±" in str(found)) == noisy
    # The network is linear, so the squared error grows with the square of the degree.
    assert [cut.change.reward / found.change.reward for cut in found.cuts] == pytest.approx([1 / 16, 1 / 4, 1])


def test_modules_whose_links_carry_next_to_nothing():
    found = isolated(two_modules({(10, 21): 0.001, (20, 11): 0.001, (12, 22): 0.001}))
    assert (found.verdict, found.against_random, len(found.links)) == ("independent", "less", 3)


def test_one_dense_module_has_nothing_to_isolate():
    assert isolated(random_layers(0, density=1.0)).verdict == "one module"
    nearly_dense = isolated(random_layers(0, density=0.7))
    assert (nearly_dense.verdict, nearly_dense.rank.side) == ("dependent", "within")


def test_isolation_seldom_fires_on_random_networks():
    assert 1 <= sum(isolated(random_layers(seed)).rank.side != "within" for seed in range(100)) <= 11


def test_inputs_and_links_rank_by_what_they_carry():
    network = build(4, 1, {(-1, 0): 0.5, (-2, 0): -2.0, (-3, 0): 0.01, (-4, 5): 9.0}, activation="identity")
    task, rows = imitating(network), np.random.default_rng(0).uniform(0, 1, (64, 4))
    ranked = neatscope.rank_inputs(network, task, workers=1)
    verdicts = [("in 1", "needed"), ("in 0", "needed"), ("in 2", "spare"), ("in 3", "not connected")]
    assert [(one.name, one.verdict) for one in ranked] == verdicts
    assert [one.change.reward for one in ranked] == pytest.approx(
        -(rows.var(axis=0) * [0.25, 4, 1e-4, 0])[[1, 0, 2, 3]]
    )
    assert describe_inputs(ranked).startswith("It needs 2 of its 4 inputs. It loses most without in 1 (-0.")
    weights = neatscope.effective_weights(network, task)
    assert list(weights) == [(-2, 0), (-1, 0), (-3, 0)]
    assert list(weights.values()) == pytest.approx((rows.std(axis=0) * [0.5, -2, 0.01, 0])[[1, 0, 2]])


def test_lesions_find_the_module_that_does_the_work():
    # One module pumps the elbow. The other, of the same size, drives an output that can never win.
    pump = {(-6, 7): 5.0, (-5, 7): -5.0, (7, 2): 1.0}
    idle = {(-1, 8): 1.0, (-3, 8): 1.0, (8, 1): 0.1}
    intact, lesions = neatscope.lesion_modules(build(6, 3, pump | idle, {1: -0.9}), "acrobot")
    vital, useless = (next(one for one in lesions if one.outputs == [name]) for name in ("torque +1", "torque 0"))
    assert intact.reward > -150
    assert (vital.inputs, vital.hidden) == (["shoulder spin", "elbow spin"], 1)
    assert vital.change.reward == pytest.approx(-500 - intact.reward, abs=30)
    assert (useless.change.reward, useless.change.error) == (0, 0)
    assert (vital.verdict.split(",")[0], useless.verdict) == ("needed", "no loss without it")
    assert vital.excess <= 0 < useless.excess


def test_the_lesion_verdict_fires_on_about_one_random_set_in_twenty():
    verdicts = []
    for seed in range(3):
        network, rng = random_layers(seed), random.Random(seed)
        nodes = sorted({node for link in network.wiring.edges for node in link})
        with Probe(network, imitating(network), workers=1) as probe:
            sets = {str(number): rng.sample(nodes, rng.randint(3, 9)) for number in range(70)}
            verdicts += [lesion.verdict for lesion in probe_lesions(probe, sets, live=False)]
    assert 4 <= sum("than random" in verdict for verdict in verdicts) <= 19


def test_a_network_may_be_an_elite_or_a_file_and_a_task_a_name_or_a_function(stored):
    def fitness(net):
        return -abs(net.activate([1.0, 0.5])[0] - 1) - abs(net.activate([0.0, 0.5])[0])

    ranked = neatscope.rank_inputs(build(2, 1, {(-1, 0): 1.0, (-2, 0): 0.0}), fitness, workers=1)
    assert [one.change.reward for one in ranked] == pytest.approx([-1, 0])
    file = CONTROLLERS / "acrobot" / "acrobot-01.json"
    network = neatscope.load_controller(file)
    assert neatscope.effective_weights(file) == neatscope.effective_weights(network, "Acrobot-v1")
    champion = neatscope.open_run("neat").best()
    assert neatscope.isolate_modules(champion, episodes=2).modules == len(
        neatscope.live_partition(champion.network).modules
    )
    for arguments, words in [
        ((network,), "which task"),
        ((network, "walker"), "walker needs 24"),
        ((3, "walker"), "int"),
    ]:
        with pytest.raises(NeatscopeError, match=words):
            neatscope.lesion_modules(*arguments)


def test_analyse_says_it_all_in_json_and_in_words():
    file = CONTROLLERS / "acrobot" / "acrobot-01.json"
    found, network = cli_json("analyse", file, "--episodes=4"), neatscope.load_controller(file)
    assert found["live_chance"]["z"] == neatscope.against_chance(network, live=True).z
    assert found["isolation"]["change"]["reward"] == neatscope.isolate_modules(file, episodes=4).change.reward
    assert sorted(one["node"] for one in found["inputs"]) == sorted(network.wiring.inputs)
    assert len(found["links"]) == len(network.wiring.live_edges)
    assert {"module", "change", "random_change", "excess", "excess_error", "verdict"} <= set(found["lesions"][0])
    words = " ".join(cli("analyse", file, "--episodes=4").stdout.split())
    assert found["isolation"]["summary"] in words


def test_analyse_without_a_task_gives_all_that_needs_no_episodes():
    network = random_network(3, inputs=5, outputs=2, hidden=6)
    Path("winner.json").write_text(controller_json(network, {}))
    found = json.loads(cli("analyse", "winner.json", "--json").stdout)
    assert (found["q"], found["isolation"], found["inputs"]) == (neatscope.partition(network).q, None, [])
    assert "--task" in cli("analyse", "winner.json").stdout


def test_chances_are_stored_where_the_run_can_be_written(sessions):
    run = neatscope.run(
        "acrobot", search="paper", population=20, episodes=1, generations=150, grid=(30, 60), seed=1, workers=1
    )
    (sessions / ".read-only").touch()
    levels = neatscope.fill_chances(run, workers=1)
    assert run.best().live_chance is None
    (sessions / ".read-only").unlink()
    assert len(levels) > FEW_WIRINGS
    assert neatscope.fill_chances(run, workers=2) == levels
    for elite in list(run.elites().values())[::10]:
        assert elite.live_z == neatscope.against_chance(elite.network, live=True).z
    neatscope.fill_chances(run, progress=lambda *done: pytest.fail("nothing was left to compute"))
