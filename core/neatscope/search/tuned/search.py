"""One generation: emitters and variation make children, a few episodes screen them, and the best go on to race."""

import heapq
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from neatscope.engines.engine import Trial
from neatscope.errors import NeatscopeError
from neatscope.genomes.neat_adapter import first_node_id
from neatscope.genomes.network import Floats, Network
from neatscope.plan import Plan
from neatscope.search.archive import Candidate, Individual
from neatscope.search.grid import Cell
from neatscope.search.method import Generation, Method
from neatscope.search.tuned.aiming import choose_goal, distance, rewire_toward
from neatscope.search.tuned.emitter import Emitter, EmitterSettings
from neatscope.search.tuned.options import TunedOptions
from neatscope.search.tuned.racing import Race
from neatscope.search.tuned.variation import blend, edit, within_bounds
from neatscope.settings import Settings
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.task import GYMNASIUM, PYTHON, Task

FINALISTS = 3  # Racing has already washed most of the luck out of the top of the map.

# By the kind of task: the episodes that screen a child, and a default budget. One call of a function is one step.
SCREENING_EPISODES = {"walker": 1, "lander": 4, "acrobot": 16}
STEPS = {"walker": 600_000_000, "lander": 2_000_000_000, "acrobot": 8_000_000_000, "retina": 300_000}
OTHER_STEPS = {GYMNASIUM: 20_000_000, PYTHON: 50_000}  # by engine

# What a fitness function asks for is rarely linear, and single new neurons seldom pay at once. So it gets a layer.
FUNCTION_GENOMES = {"num_hidden": 8, "initial_connection": "full_nodirect"}
MOST_OUTPUTS_FOR_A_LAYER = 32


@dataclass
class _Asked:
    """What one `ask` gave out: first a trial for each child, then one for each racer."""

    children: list[Individual] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    samples: list[Floats] = field(default_factory=list)  # of each emitter, whose children come first
    racers: list[Candidate] = field(default_factory=list)
    seeds: int = 0


class TunedSearch(Method):
    label = "MAP-Elites (tuned)"
    Options = TunedOptions
    options: TunedOptions
    cell_depth = 2  # An elite that turns out worse, or belongs elsewhere, leaves the one that it displaced.

    @classmethod
    def defaults(cls, task: Task, given: Settings) -> dict[str, Any]:
        if given.drift:
            raise NeatscopeError("a drift control needs --method neat or --search paper")
        engine = task.engines[0]
        steps = OTHER_STEPS[engine] if engine == GYMNASIUM or task.kind not in STEPS else STEPS[task.kind]
        return super().defaults(task, given) | {
            "episodes": SCREENING_EPISODES.get(task.kind, 2),
            "generations": None,
            "steps": steps,
        }

    @classmethod
    def genome_defaults(cls, task: Task) -> Mapping[str, Any]:
        if task.engines == (PYTHON,) and len(task.outputs) <= MOST_OUTPUTS_FOR_A_LAYER:
            return FUNCTION_GENOMES
        return super().genome_defaults(task)

    def __init__(self, plan: Plan, starts: Sequence[Network] = ()) -> None:
        super().__init__(plan, starts)
        if not (self.options.emitters or self.options.edits or self.options.blends):
            raise NeatscopeError("with no emitters, edits or blends, the tuned search makes no children")
        self._race = Race(self.archive, self.judge, self.options, self.episodes, noisy=self.task.noisy)
        self._emitters: list[Emitter] = []
        self._attempts: Counter[Cell] = Counter()  # how often each cell has been steered to
        self._next_key = 0
        self._seeds_used = 0
        self._asked = _Asked()

    def ask(self, workers: int) -> list[Trial]:
        rng = random.Random(repr((self.seed, "ask", self.generation)))
        self._asked = _Asked(samples=[emitter.ask(rng.getrandbits(32)) for emitter in self._emitters])
        self._ask_emitters()
        if self.archive.cells:
            self._ask_variation(rng)
        else:
            self._ask_first_genomes()
        for racer, episodes in self._race.schedule():
            self._asked.racers.append(racer)
            self._asked.trials.append(Trial(racer.individual.network, self._fresh_seeds(episodes)))
        return self._asked.trials

    def _ask_emitters(self) -> None:
        for emitter, samples in zip(self._emitters, self._asked.samples, strict=True):
            # CMA-ES ranks its samples, so they all get the same episodes.
            seeds = self._fresh_seeds(self.episodes * emitter.repeats if self.task.noisy else 1)
            for network in emitter.networks(samples):
                self._add_child(self._bounded(network), emitter.base.origin, emitter.base.parent, seeds)

    def _ask_variation(self, rng: random.Random) -> None:
        elites = self.archive.elites()
        for count in range(self.options.blends + self.options.edits):
            chosen = max(rng.choices(elites, k=2), key=lambda elite: elite.fitness)
            parent = chosen.individual
            if count < self.options.blends:
                network, origin = blend(parent.network, rng.choice(elites).individual.network, rng), "blend"
            else:
                first_node = first_node_id(self._next_key + len(self._asked.children), self.config.genome_config)
                network, origin = edit(
                    parent.network, chosen.tally.observations, self.options.edit_size, first_node, rng
                )
            self._add_child(self._bounded(network), origin, parent.id, self._fresh_seeds(self.episodes))

    def _ask_first_genomes(self) -> None:
        for key in range(self._next_key, self._next_key + (len(self.starts) or self.population_size)):
            first = self.first_individual(key)
            self._add_child(first.network, first.origin, None, self._fresh_seeds(self.episodes))

    def _bounded(self, network: Network) -> Network:
        return within_bounds(network, self.config.genome_config)

    def _fresh_seeds(self, count: int) -> range:
        seeds = self.seeds.take(self._seeds_used + self._asked.seeds, count)
        self._asked.seeds += count
        return seeds

    def _add_child(self, network: Network, origin: str, parent: int | None, seeds: range) -> None:
        key = self._next_key + len(self._asked.children)
        self._asked.children.append(Individual(key, network, self.generation, origin, parent))
        self._asked.trials.append(Trial(network, seeds))

    def tell(self, results: Sequence[Episodes]) -> Generation:
        asked = self._asked
        tallies = [episodes.tally() for episodes in results]
        child_tallies, racer_tallies = tallies[: len(asked.children)], tallies[len(asked.children) :]
        rewards = self.count_work(child_tallies)
        self.steps += sum(tally.step_sum for tally in racer_tallies)
        self._next_key += len(asked.children)
        self._seeds_used += asked.seeds
        if self.generation == 0:
            low, high = self.task.reward_bounds or (min(rewards), max(rewards))
            self._race.reward_range = high - low or 1.0

        children = [self._race.judge(child, tally) for child, tally in zip(asked.children, child_tallies, strict=True)]
        scored = [child for child in children if child]
        broods = self._split_by_emitter(children)
        self._race.settle(asked.racers, racer_tallies)
        centres = [brood[-1] for brood in broods if brood[-1]]
        self._race.enter(centres, scored)
        self._tell_emitters(broods, failure_score=min(rewards) - self._race.reward_range)
        self._renew_emitters(scored)
        return self.close_generation(self.finalists()[0], rewards)

    def _split_by_emitter(self, children: list[Candidate | None]) -> list[list[Candidate | None]]:
        broods, start = [], 0
        for samples in self._asked.samples:
            broods.append(children[start : start + len(samples)])
            start += len(samples)
        return broods

    def _tell_emitters(self, broods: list[list[Candidate | None]], failure_score: float) -> None:
        for emitter, samples, brood in zip(self._emitters, self._asked.samples, broods, strict=True):
            scores = [self._steered_score(child, emitter.goal) if child else failure_score for child in brood]
            emitter.tell(samples, scores, self.options.least_progress * self._race.reward_range)

    def _steered_score(self, child: Candidate, goal: Cell | None) -> float:
        cost = self.options.steering_cost * self._race.reward_range
        return self._race.mean_fitness(child) - cost * distance(child.position, goal, self.archive.grid)

    def finalists(self) -> list[Candidate]:
        def cautious_reward(elite: Candidate) -> float:
            return elite.tally.reward - self._race.margin(elite.tally)

        return heapq.nlargest(FINALISTS, self.archive.elites(), key=cautious_reward)

    def _renew_emitters(self, children: list[Candidate]) -> None:
        options = self.options
        rng = random.Random(repr((self.seed, "renew", self.generation)))
        if self.generation == 0 and not self.starts:
            self._start_first_emitters(children, rng)
        self._emitters = [emitter for emitter in self._emitters if not emitter.exhausted]
        climbers = [emitter for emitter in self._emitters if emitter.goal is None]
        if len(climbers) > options.climbers and self.generation > 0 and self.generation % options.cull_every == 0:
            weakest = min(climbers, key=lambda emitter: emitter.level or 0.0)
            self._emitters = [emitter for emitter in self._emitters if emitter is not weakest]
        while len(self._emitters) < options.emitters:
            climbing = sum(emitter.goal is None for emitter in self._emitters)
            self._emitters.append(self._climber(rng) if climbing < options.climbers else self._steerer(rng))

    def _start_first_emitters(self, children: list[Candidate], rng: random.Random) -> None:
        """Each on a random genome of its own, since a first gait is rarely the best."""
        options = self.options
        settings = self._emitter_settings(options.first_sigma, options.first_samples, options.first_patience)
        input_means = np.mean([child.tally.observations for child in children], axis=0)
        for child in heapq.nlargest(options.emitters, children, key=lambda child: child.fitness):
            network, scale = child.individual.network, options.first_scale
            base = self._base(replace(network, weights=scale * network.weights, biases=scale * network.biases), None)
            self._emitters.append(Emitter.start(options, base, input_means, settings, None, rng))

    def _climber(self, rng: random.Random) -> Emitter:
        options, parent = self.options, self.finalists()[0]
        settings = self._emitter_settings(options.climbing_sigma, options.climbing_samples, options.climbing_patience)
        base = self._base(parent.individual.network, parent.individual.id)
        return Emitter.start(options, base, parent.tally.observations, settings, None, rng)

    def _steerer(self, rng: random.Random) -> Emitter:
        options = self.options
        goal, parent = choose_goal(self.archive, self._race.reward_range, self._attempts, options, rng)
        self._attempts[goal] += 1

        def gap(network: Network) -> float:
            x, y = (descriptor.share(network, parent.tally) for descriptor in self.placer.descriptors)
            return distance((x, y), goal, self.archive.grid)

        network = rewire_toward(parent, gap, first_node_id(self._next_key, self.config.genome_config), options, rng)
        origin = "CMA" if network is parent.individual.network else "rewiring + CMA"
        settings = self._emitter_settings(options.steering_sigma, options.steering_samples, options.steering_patience)
        base = self._base(network, parent.individual.id, origin)
        return Emitter.start(options, base, parent.tally.observations, settings, goal, rng)

    def _emitter_settings(self, sigma: float, samples: int, patience: int) -> EmitterSettings:
        genes = self.config.genome_config
        reach = (genes.weight_max_value - genes.weight_min_value) / 2
        return EmitterSettings(sigma, samples, patience, least_scale=min(reach, 1.0) or 1.0)

    def _base(self, network: Network, parent: int | None, origin: str = "CMA") -> Individual:
        self._next_key += 1
        return Individual(self._next_key - 1, network, self.generation, origin, parent)

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "next_key": self._next_key,
            "seeds_used": self._seeds_used,
            "reward_range": self._race.reward_range,
            "entrants": self._race.entrants,
            "contenders": self._race.contenders,
            "emitters": [emitter.state() for emitter in self._emitters],
            "attempts": [{"cell": cell, "count": count} for cell, count in self._attempts.items()],
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._next_key = state["next_key"]
        self._seeds_used = state["seeds_used"]
        self._race.reward_range = state["reward_range"]
        self._race.entrants = state["entrants"]
        self._race.contenders = state["contenders"]
        self._emitters = [Emitter.restore(self.options, emitter) for emitter in state["emitters"]]
        self._attempts = Counter({(tried["cell"][0], tried["cell"][1]): tried["count"] for tried in state["attempts"]})
