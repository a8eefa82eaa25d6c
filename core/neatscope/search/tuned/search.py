"""One generation: emitters and mutations make children, a few episodes screen them, and the best go on to race."""

import heapq
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from neatscope.engines.engine import Trial
from neatscope.genomes.neat_adapter import first_node_id
from neatscope.genomes.network import Floats, Network
from neatscope.search.archive import Candidate, Individual
from neatscope.search.base import Generation, Search
from neatscope.search.grid import Cell
from neatscope.search.tuned.aiming import choose_goal, distance, rewire_toward
from neatscope.search.tuned.emitter import Emitter, Manner
from neatscope.search.tuned.racing import Race
from neatscope.search.tuned.variation import blend, edit
from neatscope.settings import Plan
from neatscope.tasks.episodes import Episodes

EMITTERS, CLIMBERS = 8, 2
MUTANTS, MUTATION_SIZE, BLENDS = 24, 40, 12

# All emitters begin as founders, each on its own random genome, since a first gait is rarely the best.
FOUNDING, CLIMBING, STEERING = Manner(0.2, 24, 100), Manner(0.1, 32, 150), Manner(0.08, 20, 10)
FOUNDER_SCALE = 0.1  # At full size, random weights saturate every output.
FIRST_CULL, CULL_EVERY = 35, 35  # in generations: the weakest founder gives up its place

STEERING_COST = 1.0  # in ranges of reward, for being the whole map away from the goal
PROGRESS = 0.005  # the share of the range of rewards that counts as an emitter's progress


class TunedSearch(Search):
    depth = 2  # An elite that turns out worse, or belongs elsewhere, leaves the one that it displaced.

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._race = Race(self.archive, self._judge, self.episodes)
        self._emitters: list[Emitter] = []
        self._attempts: Counter[Cell] = Counter()
        self._next_key = self._seeds_used = 0
        # What the last `ask` gave out.
        self._children: list[Individual] = []
        self._samples: list[Floats] = []
        self._players: list[Candidate] = []
        self._seeds_asked = 0

    def ask(self, workers: int) -> list[Trial]:
        rng = random.Random(repr((self.seed, "ask", self.generation)))
        self._children, self._seeds_asked = [], 0
        self._samples = [emitter.ask(rng.getrandbits(32)) for emitter in self._emitters]
        trials = []
        for emitter, samples in zip(self._emitters, self._samples, strict=True):
            shared = self._fresh_seeds(
                self.episodes * emitter.repeats
            )  # CMA ranks its samples, so give them the same ground.
            trials += [
                self._child(one, emitter.base.origin, emitter.base.parent, shared) for one in emitter.networks(samples)
            ]
        if elites := self.archive.elites():
            trials += [self._vary(elites, rng, by_blending=count < BLENDS) for count in range(BLENDS + MUTANTS)]
        else:
            keys = range(self._next_key, self._next_key + self.population_size)
            trials += [self._child(self._random_individual(key).network, "random", None) for key in keys]
        schedule = self._race.schedule()
        self._players = [player for player, _ in schedule]
        return trials + [Trial(player.individual.network, self._fresh_seeds(count)) for player, count in schedule]

    def _fresh_seeds(self, count: int) -> range:
        self._seeds_asked += count
        return self.seeds.take(self._seeds_used + self._seeds_asked - count, count)

    def _child(self, network: Network, origin: str, parent: int | None, seeds: range | None = None) -> Trial:
        self._children.append(
            Individual(self._next_key + len(self._children), network, self.generation, origin, parent)
        )
        return Trial(network, seeds or self._fresh_seeds(self.episodes))

    def _vary(self, elites: list[Candidate], rng: random.Random, *, by_blending: bool) -> Trial:
        chosen = max(rng.choices(elites, k=2), key=lambda elite: elite.fitness)
        parent = chosen.individual
        if by_blending:
            return self._child(blend(parent.network, rng.choice(elites).individual.network, rng), "blend", parent.id)
        first_node = first_node_id(self._next_key + len(self._children), self.config.genome_config)
        return self._child(*edit(parent.network, chosen.tally.observations, MUTATION_SIZE, first_node, rng), parent.id)

    def tell(self, results: Sequence[Episodes]) -> Generation:
        tallies, born = [episodes.tally() for episodes in results], len(self._children)
        rewards = self._count(tallies[:born])
        self.steps += sum(tally.step_sum for tally in tallies[born:])
        self._next_key += born
        self._seeds_used += self._seeds_asked
        if self.generation == 0:
            low, high = self.task.reward_bounds or (min(rewards), max(rewards))
            self._race.span = high - low or 1.0
        children = [self._race.judge(*pair) for pair in zip(self._children, tallies, strict=False)]
        sound = [child for child in children if child]

        self._race.settle(self._players, tallies[born:])
        ends = list(accumulate(map(len, self._samples)))
        if not self.archive.cells:
            for child in sound:
                self.archive.add(child)
        else:
            self._race.enter([centre for end in ends if (centre := children[end - 1])], sound)
        for emitter, samples, end in zip(self._emitters, self._samples, ends, strict=True):
            own = children[end - len(samples) : end]
            scores = [self._steered(child, emitter.goal) if child else min(rewards) - self._race.span for child in own]
            emitter.tell(samples, scores, PROGRESS * self._race.span)
        self._renew_emitters(sound)
        return self._close_generation(self.champion(), rewards)

    def _steered(self, child: Candidate, goal: Cell | None) -> float:
        return self._race.hope(child) - STEERING_COST * self._race.span * distance(
            child.position, goal, self.archive.grid
        )

    def champion(self) -> Candidate:
        return max(self.archive.elites(), key=lambda elite: elite.tally.reward - self._race.margin(elite.tally))

    def _renew_emitters(self, children: list[Candidate]) -> None:
        rng = random.Random(repr((self.seed, "renew", self.generation)))
        if self.generation == 0:
            typical = np.mean([child.tally.observations for child in children], axis=0)
            for child in heapq.nlargest(EMITTERS, children, key=lambda one: one.fitness):
                network = child.individual.network
                calm = replace(network, weights=FOUNDER_SCALE * network.weights, biases=FOUNDER_SCALE * network.biases)
                self._emitters.append(Emitter.start(self._base(calm, "CMA", None), typical, FOUNDING, None, rng))
        self._emitters = [emitter for emitter in self._emitters if not emitter.spent]
        climbers = [emitter for emitter in self._emitters if emitter.goal is None]
        if len(climbers) > CLIMBERS and self.generation >= FIRST_CULL and self.generation % CULL_EVERY == 0:
            weakest = min(climbers, key=lambda emitter: emitter.level or 0.0)
            self._emitters = [emitter for emitter in self._emitters if emitter is not weakest]
        while len(self._emitters) < EMITTERS:
            climbing = sum(emitter.goal is None for emitter in self._emitters)
            self._emitters.append(self._climber(rng) if climbing < CLIMBERS else self._steerer(rng))

    def _climber(self, rng: random.Random) -> Emitter:
        parent = self.champion()
        base = self._base(parent.individual.network, "CMA", parent.individual.id)
        return Emitter.start(base, parent.tally.observations, CLIMBING, None, rng)

    def _steerer(self, rng: random.Random) -> Emitter:
        goal, parent = choose_goal(self.archive, self._race.span, self._attempts, rng)
        self._attempts[goal] += 1

        def gap(network: Network) -> float:
            x, y = (axis(network, parent.tally) for axis in self.axes)
            return distance((x, y), goal, self.archive.grid)

        network = rewire_toward(parent, gap, first_node_id(self._next_key, self.config.genome_config), rng)
        origin = "CMA" if network is parent.individual.network else "rewiring + CMA"
        return Emitter.start(
            self._base(network, origin, parent.individual.id), parent.tally.observations, STEERING, goal, rng
        )

    def _base(self, network: Network, origin: str, parent: int | None) -> Individual:
        self._next_key += 1
        return Individual(self._next_key - 1, network, self.generation, origin, parent)

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "counters": [self._next_key, self._seeds_used],
            "race": [self._race.span, self._race.entrants, self._race.contenders],
            "emitters": [emitter.state() for emitter in self._emitters],
            "attempts": [[*cell, count] for cell, count in self._attempts.items()],
        }

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._next_key, self._seeds_used = state["counters"]
        self._race.span, self._race.entrants, self._race.contenders = state["race"]
        self._emitters = [Emitter.restore(emitter) for emitter in state["emitters"]]
        self._attempts = Counter({(x, y): count for x, y, count in state["attempts"]})
