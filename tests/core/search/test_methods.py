"""One suite over every search method, and then what is particular to each."""

import math
import random
import statistics
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import neatscope
from neatscope.engines.engine import Engine
from neatscope.genomes.neat_adapter import reference_network
from neatscope.runs import state_codec
from neatscope.runs.planning import plan_run
from neatscope.search.archive import Archive, Candidate
from neatscope.search.grid import cell_at
from neatscope.search.method import modularity_fitness
from neatscope.search.registry import find_method
from neatscope.search.seeds import EVOLVING_START
from neatscope.search.tuned.variation import Draft, edit
from neatscope.settings import Settings
from neatscope.tasks.episodes import Episodes
from support import METHODS, SMALL, build, outcome, random_network

EACH = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def plan(task="acrobot", **settings):
    return plan_run(Settings(task=task, **SMALL | settings))


def make_search(plan):
    return find_method(plan.method.name, plan.origin)(plan)


def made_up(search, trials, reward):
    """Episodes without a simulator, for tests of selection alone."""
    widths = len(search.task.inputs), len(search.task.outputs)
    return [
        Episodes(
            np.full(n := len(trial.seeds), float(reward(trial))), np.ones(n, int), *(np.ones((n, w)) for w in widths)
        )
        for trial in trials
    ]


def advance(search, reward):
    trials = search.ask(1)
    return trials, search.tell(made_up(search, trials, reward))


@EACH
@pytest.mark.parametrize(("task", "generations"), [("walker", 3), ("lander", 8), ("acrobot", 16)])
def test_a_seed_decides_a_run_whatever_the_workers_and_the_breaks(method, task, generations):
    whole = neatscope.run(task, **method, **SMALL, generations=generations, workers=1)
    broken = neatscope.run(task, **method, **SMALL, generations=generations // 2, workers=2)
    neatscope.resume(broken, generations=generations)
    other = neatscope.run(task, **method, **SMALL | {"seed": 6}, generations=1)
    assert outcome(whole.path) == outcome(broken.path)
    assert outcome(whole.path)[0][0] != outcome(other.path)[0][0]
    assert whole.best().data() == broken.best().data()
    assert whole.best().held_out.episodes == 100


@EACH
def test_state_saved_in_mid_generation_gives_the_same_future(method):
    def reloaded(search):
        tree, arrays, individuals = state_codec.encode(search.state())
        copy = make_search(settled)
        copy.restore(state_codec.decode(tree, arrays, {one.id: one for one in individuals}.__getitem__))
        return copy

    settled = plan(**method)
    steady, restarted, used = make_search(settled), make_search(settled), Counter()
    with Engine(settled.task, workers=1) as engine:
        for _ in range(45):
            restarted.ask(1)
            restarted = reloaded(restarted)
            first, second = (search.tell(engine.evaluate(search.ask(1))) for search in (steady, restarted))
            assert (first.steps, first.qd_score, first.mean_reward) == (
                second.steps,
                second.qd_score,
                second.mean_reward,
            )
            used.update(seed for trial in restarted.ask(1) for seed in trial.seeds)
    assert min(used) >= EVOLVING_START


@EACH
def test_nan_never_enters_the_archive(method):
    search = make_search(plan(**method))
    for _ in range(12):
        advance(search, lambda trial: math.nan if trial.seeds[0] % 3 == 0 else trial.network.biases.sum())
    assert search.archive.cells
    assert all(math.isfinite(one.tally.reward + one.fitness) for one in search.archive.candidates())


@EACH
def test_a_population_of_two_in_a_grid_of_one_cell(method):
    run = neatscope.run("acrobot", **method, population=2, grid="1x1", generations=25, episodes=1, seed=0)
    assert (run.status().generation, run.status().coverage, list(run.elites())) == (25, 1.0, [(0, 0)])


def test_the_archive_keeps_the_fittest_of_each_equal_bin():
    rng, archive, best, mirror = random.Random(0), Archive((20, 7)), {}, {}
    for count in range(2000):
        x, y, fitness = rng.randint(0, 100), rng.randint(0, 100), rng.randint(0, 30)
        candidate = Candidate(None, None, (x / 100, y / 100), fitness)
        cell = min(x // 5, 19), min(y * 7 // 100, 6)
        if cell not in best or fitness > best[cell].fitness:
            best[cell] = candidate
        archive.add(candidate)
        if count % 50 == 49:
            mirror |= archive.changes()
    assert mirror == best == {cell: archive.elite(cell) for cell in archive.cells}
    assert cell_at((0.0, 1.0), (20, 20)) == (0, 19)


def test_the_modularity_reward_follows_the_corrected_equation():
    assert modularity_fitness(50, 0.5, 0.2, (-100, 300)) == pytest.approx(65)
    assert modularity_fitness(-150, 0.5, 0.2, (-100, 300)) == -150
    assert modularity_fitness(320, 0.5, 0.2, (-100, 300)) == pytest.approx(360)
    history = neatscope.run("acrobot", method="neat", q_importance=0.2, generations=15, **SMALL).history()
    assert history["fitness"] == pytest.approx(
        history["reward"] + history["q"] * 0.2 * (history["reward"].clip(-500, -60) + 500)
    )
    assert (history["fitness"] > history["reward"]).any()


def test_the_paper_s_search_makes_twelve_children_at_its_rates():
    search = make_search(plan(search="paper", engine="gymnasium", episodes=None, population=None))
    origins = Counter()
    trials, _ = advance(search, lambda trial: 0)
    assert (len(trials), len(trials[0].seeds)) == (400, 6)
    for _ in range(150):
        assert len(advance(search, lambda trial: trial.network.biases.sum())[0]) == 12
        origins.update(child.origin for child in search._asked.values())
    shares = {origin: count / 1800 for origin, count in origins.items()}
    assert shares == pytest.approx(
        {"clone": 0.175, "mutation": 0.525, "crossover": 0.075, "crossover + mutation": 0.225}, abs=0.035
    )


def test_breeding_ahead_changes_nothing():
    ahead, strict = (make_search(plan(search="paper", engine=engine)) for engine in ("compiled", "gymnasium"))
    sizes = set()
    for _ in range(400):
        (trials, first), (_, second) = (advance(s, lambda trial: trial.seeds[0] * 7919 % 1009) for s in (ahead, strict))
        sizes.add(len(trials))
        assert (first.qd_score, first.mean_reward, list(first.changes)) == (
            second.qd_score,
            second.mean_reward,
            list(second.changes),
        )
    assert min(sizes) == 0
    assert max(sizes) > 24


def test_drift_gives_the_figures_of_neat_python_0_92():
    connections, scores = [], []
    for seed in range(12):
        search = make_search(plan("walker", method="neat", drift=True, population=60, seed=seed))
        for _ in range(21):
            trials, _ = advance(search, lambda trial: 0)
        connections += [len(trial.network.wiring.edges) for trial in trials]
        scores += [neatscope.partition(trial.network).q for trial in trials]
    assert 71 <= statistics.fmean(connections) <= 77
    assert 0.11 <= statistics.fmean(scores) <= 0.13


def test_drift_ignores_reward():
    first, second = (make_search(plan(method="neat", drift=True)) for _ in range(2))
    for _ in range(8):
        one = advance(first, lambda trial: trial.network.biases[0])[1]
        other = advance(second, lambda trial: 0)[1]
        assert one.leader.individual.network.wiring == other.leader.individual.network.wiring


def test_neat_survives_too_many_species_and_extinction():
    settled = plan(method="neat", population=30)
    harsh = {
        "DefaultSpeciesSet": {"compatibility_threshold": "0.8"},
        "DefaultStagnation": {"max_stagnation": "0", "species_elitism": "0"},
    }
    search, origins, species = make_search(replace(settled, neat=settled.neat | harsh)), [], []
    for _ in range(20):
        trials, generation = advance(search, lambda trial: -search.generation)
        assert len(trials) == 30
        origins.append((generation.leader.individual.origin, generation.leader.individual.born))
        species.append(generation.species)
    assert max(species) * 10 > 30
    assert any(origin == "random" and born > 1 for origin, born in origins)


def test_luck_washes_out_of_the_tuned_search_and_not_the_paper_s():
    def optimism(method, generations):
        search = make_search(plan(**METHODS[method], episodes=1, grid="5x5"))
        for _ in range(generations):
            trials = search.ask(1)
            noise = [
                replace(one, returns=rng.normal(-200, 60, len(one))) for one in made_up(search, trials, lambda trial: 0)
            ]
            search.tell(noise)
        return statistics.fmean(elite.tally.reward + 200 for elite in search.archive.elites())

    rng = np.random.default_rng(0)
    assert optimism("tuned", 40) < 25 < 90 < optimism("paper", 300)


def test_edits_leave_a_sound_network():
    for seed in range(200):
        rng, network = random.Random(seed), random_network(seed, recurrent=seed % 2 == 0)
        for step in range(6):
            network, _ = edit(network, np.zeros(6), 8, 1000 + step, rng)
            wiring = network.wiring
            assert set(wiring.hidden) <= wiring.needed
            assert {node for link in wiring.links for node in link} <= {*wiring.inputs, *wiring.neurons}
            assert len(set(wiring.neurons)) == len(network.biases) >= len(wiring.schedule)


@pytest.mark.parametrize("change", ["prune", "split", "bypass"])
def test_an_edit_keeps_the_output_at_the_mean_input(change):
    network = build(
        2, 1, {(-1, 0): 0.3, (-2, 0): -0.2, (-1, 4): 0.5, (4, 0): 0.0 if change == "prune" else 0.4}, {4: 0.1}
    )
    means = [0.5, -0.8]
    for seed in range(10):
        getattr(draft := Draft(network, np.array(means), random.Random(seed), 9), change)()
        assert draft.network().wiring != network.wiring
        assert reference_network(draft.network()).activate(means) == pytest.approx(
            reference_network(network).activate(means), abs=1e-6
        )
