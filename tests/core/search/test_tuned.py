"""The parts of the tuned search, each on its own."""

import random

import cmaes
import numpy as np
import pytest

from neatscope.genomes.neat_adapter import reference_network
from neatscope.runs import state_codec
from neatscope.search.archive import Archive, Candidate, Individual
from neatscope.search.tuned.cma_adapter import Cma
from neatscope.search.tuned.emitter import Emitter, EmitterSettings
from neatscope.search.tuned.options import TunedOptions
from neatscope.search.tuned.racing import Race
from neatscope.tasks.episodes import Episodes
from support import build

OPTIONS = TunedOptions()


def tally(returns):
    count = len(returns)
    return Episodes(np.array(returns, float), np.ones(count, int), np.zeros((count, 1)), np.zeros((count, 1))).tally()


class Track:
    """One cell, and genomes whose true mean rewards are their ids."""

    def __init__(self, seed, noisy=True):
        self.archive, self.rng = Archive((1, 1), depth=2), np.random.default_rng(seed)
        self.race = Race(
            self.archive, lambda one, sums: Candidate(one, sums, (0, 0), sums.reward), OPTIONS, 1, noisy=noisy
        )
        self.race.reward_range = 100

    def screened(self, true_reward, seen):
        return self.race.judge(Individual(true_reward, None, 0, ""), tally([seen]))

    def generation(self, *children):
        schedule = self.race.schedule()
        played = [tally(self.rng.normal(racer.individual.id, 20, episodes)) for racer, episodes in schedule]
        self.race.settle([racer for racer, _ in schedule], played)
        self.race.enter([], children)

    def winner(self, challenger):
        self.generation(self.screened(50, 50))
        for _ in range(4):
            self.generation()
        self.generation(challenger)
        for _ in range(10):
            self.generation()
        return self.archive.elite((0, 0))


def test_a_lucky_child_does_not_take_a_cell_and_a_better_one_does():
    lucky, better = (
        [(track := Track(seed)).winner(track.screened(true, 500)) for seed in range(40)] for true in (30, 80)
    )
    assert {elite.individual.id for elite in lucky} == {50}
    assert sum(elite.individual.id == 80 for elite in better) >= 38
    assert np.mean([elite.tally.reward - elite.individual.id for elite in better]) == pytest.approx(0, abs=1.5)


def test_caution_shrinks_with_evidence_and_is_not_fooled_by_a_few_equal_episodes():
    margins = [Track(0).race.margin(tally([10.0] * count)) for count in (1, 4, 64)]
    assert margins[0] == pytest.approx(1.5 * 20)
    assert margins[0] > margins[1] > margins[2] > 0


def test_without_noise_the_better_child_takes_the_cell_at_once():
    track = Track(0, noisy=False)
    track.generation(track.screened(1, 1))
    track.generation(track.screened(2, 2))
    assert (track.archive.elite((0, 0)).fitness, track.race.schedule()) == (2, [])


def emitter(patience=1000, goal=None):
    base = Individual(0, build(2, 1, {(-1, 0): 0.3, (-2, 0): -0.2}, {0: 0.1}, activation="identity"), 0, "CMA")
    return Emitter.start(
        OPTIONS, base, np.array([2.0, -1.0]), EmitterSettings(0.3, 8, patience), goal, random.Random(0)
    )


def test_an_emitter_climbs_to_the_best_weights():
    climber, target = emitter(), np.array([1.5, 0.7])
    for seed in range(60):
        samples = climber.ask(seed)
        climber.tell(samples, [-np.sum((one.weights - target) ** 2) for one in climber.networks(samples)], 0.0)
    assert climber.networks(climber.ask(0))[-1].weights == pytest.approx(target, abs=0.01)


def test_a_change_of_weights_leaves_the_output_at_the_mean_input():
    climber = emitter()
    samples = climber.ask(0)
    samples[:, -1] = 0.1  # the bias as it was
    assert [reference_network(one).activate([2.0, -1.0])[0] for one in climber.networks(samples)] == pytest.approx(
        [0.9] * 9, abs=1e-6
    )


def test_an_emitter_without_progress_is_exhausted_after_its_patience():
    idle, ended = emitter(patience=5, goal=(1, 1)), []
    for seed in range(6):
        idle.tell(idle.ask(seed), [0.0] * 9, 0.1)
        ended.append(idle.exhausted)
    assert ended == [False] * 5 + [True]


@pytest.mark.parametrize("saved_after_ask", [False, True])
def test_the_saved_state_is_all_that_the_cma_library_needs(saved_after_ask):
    def reloaded(cma):
        return Cma.restore(state_codec.decode(*state_codec.encode(cma.state())[:2], None))

    steady, restarted = Cma(np.ones(5), 0.5, 8), Cma(np.ones(5), 0.5, 8)
    for seed in range(30):
        if saved_after_ask:
            restarted.ask(seed)
        restarted = reloaded(restarted)
        for cma in (steady, restarted):
            samples = cma.ask(seed)
            cma.tell(samples, (-(samples**2) @ np.arange(1, 6)).tolist())
    assert (restarted.mean.tolist(), restarted.sigma) == (steady.mean.tolist(), steady.sigma)


def test_the_samples_are_the_cma_library_s_own():
    ours, theirs = Cma(np.ones(7), 0.5, 8), cmaes.CMA(np.ones(7), 0.5, population_size=8)
    for seed in range(10):
        theirs.reseed_rng(seed)
        samples = ours.ask(seed)
        assert samples.tolist() == [theirs.ask().tolist() for _ in range(8)]
        ours.tell(samples, samples[:, 0].tolist())
        theirs.tell([(sample, -sample[0]) for sample in samples])
