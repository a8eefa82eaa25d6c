"""A run that is written from the generations of someone's own neat-python script. `Reporter` decides when."""

import math
import os
import statistics
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from types import SimpleNamespace
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from neatscope.errors import NeatscopeError, one_line
from neatscope.genomes.controller_file import custom_name
from neatscope.genomes.neat_adapter import to_network
from neatscope.genomes.network import Network
from neatscope.plan import MethodInfo, Plan
from neatscope.runs import database
from neatscope.runs.champion import Finalist
from neatscope.runs.control import Lease, is_owned
from neatscope.runs.folder import new_run_path
from neatscope.runs.launch import released_on_error
from neatscope.runs.reader import Run
from neatscope.runs.reviews import SCHEDULED
from neatscope.runs.writer import Writer, create_run
from neatscope.search.archive import Candidate, Individual
from neatscope.search.grid import Cell, cell_at
from neatscope.search.method import Generation
from neatscope.settings import validate_settings
from neatscope.tasks.axis import Axis
from neatscope.tasks.descriptors import STRUCTURAL
from neatscope.tasks.episodes import Tally
from neatscope.tasks.task import unknown_task

SCRIPT = MethodInfo("script", "neat-python script", 0, ("reward", "q", "live_q", "species"), keeps_map=False)
CONNECTIONS_SPREAD = 8  # The axis reaches this factor below and above a fully connected start.
_STRUCTURAL = {descriptor.name: descriptor for descriptor in STRUCTURAL}
_CONFIG_PARTS = ("genome_config", "species_set_config", "stagnation_config", "reproduction_config")


def plan_recording(name: str, given: Mapping[str, Any], config: Any) -> Plan:
    """`given` holds the reporter's arguments, which are settings of a run. `config` is the script's."""
    genes = config.genome_config
    # As options, the script's configuration counts when a report asks which runs are replicates.
    options = {
        parameter.name: str(getattr(part, parameter.name, None))
        for part in (getattr(config, key) for key in _CONFIG_PARTS)
        for parameter in getattr(part, "_params", ())
    }
    fixed = {"task": name, "method": SCRIPT.name, "options": options, "episodes": 1}
    settings = validate_settings({**given, **fixed})
    task = unknown_task(settings.inputs or len(genes.input_keys), settings.outputs or len(genes.output_keys))
    notices = []
    try:
        task.check_fit(len(genes.input_keys), len(genes.output_keys), "the configuration")
    except NeatscopeError:
        task = unknown_task(len(genes.input_keys), len(genes.output_keys))
        notices.append(f"the names are ignored: there are {len(task.inputs)} inputs and {len(task.outputs)} outputs")
    task = replace(task, name=name, noisy=False, reward_name="script's fitness", recurrent=not genes.feed_forward)
    assert settings.axes
    axes = _axis(settings.axes[0], settings.x_range, genes), _axis(settings.axes[1], settings.y_range, genes)
    data = settings.model_dump(mode="json") | {"population": config.pop_size, "seed": getattr(config, "seed", None)}
    return Plan(data, task, SCRIPT, axes, neat={}, notices=tuple(notices))


def _axis(name: str, ends: tuple[float, float] | None, genes: Any) -> Axis:
    if name == "connections" and not ends:  # Scripts' networks differ in size a thousandfold.
        full = (genes.num_inputs + genes.num_hidden) * (genes.num_outputs + genes.num_hidden)
        ends = max(full // CONNECTIONS_SPREAD, 1), max(full, CONNECTIONS_SPREAD) * CONNECTIONS_SPREAD
    axis = _STRUCTURAL[name].axis if name in _STRUCTURAL else Axis(name, name)
    return replace(axis, low=ends[0], high=ends[1], log=axis.log and ends[0] > 0) if ends else axis


def begin_recording(plan: Plan, out: str) -> Lease:
    """Creates the run. If its name is taken, by the same script's last try perhaps, a number is added."""
    first = new_run_path(out, out).absolute()
    for attempt in count(1):
        path = first if attempt == 1 else first.with_stem(f"{first.stem}-{attempt}")
        if os.path.lexists(path):
            continue
        try:
            with released_on_error(Lease.acquire(path)) as lease:
                create_run(path, plan)
            break
        except NeatscopeError:
            if not (is_owned(path) or os.path.lexists(path)):  # Otherwise another script has just taken it.
                raise
    return lease


def script_network(genome: Any, genes: Any) -> Network:
    """Any kind of genome with nodes and weighted connections. Neurons that only the script can run are custom."""

    def neuron(node: Any) -> SimpleNamespace:
        activation, aggregation = getattr(node, "activation", "spiking"), getattr(node, "aggregation", "sum")
        if _is_replaced(genes.activation_defs, activation) or getattr(node, "time_constant", 1.0) != 1.0:
            activation = custom_name(activation)
        if _is_replaced(genes.aggregation_function_defs, aggregation):
            aggregation = custom_name(aggregation)
        response = getattr(node, "response", 1.0)
        return SimpleNamespace(activation=activation, aggregation=aggregation, bias=node.bias, response=response)

    nodes = {key: neuron(node) for key, node in genome.nodes.items()}
    return to_network(SimpleNamespace(nodes=nodes, connections=genome.connections), genes)


def _is_replaced(function_set: Any, name: str) -> bool:
    function = function_set.functions.get(name)
    return getattr(function, "__module__", None) not in ("neat.activations", "neat.aggregations")


class Recording:
    """Goes on from whatever the file holds. It has the lease until `close`."""

    def __init__(self, lease: Lease, warn: Callable[[str], None]) -> None:
        self.lease, self._warn = lease, warn
        with released_on_error(lease):
            self.run = Run(lease.path)
            self._notices = [notice for notice in self.run.status().notices if notice not in self.run.plan.notices]
            self._load()
        self._previous: dict[Any, Individual] = {}  # the last generation, by the script's keys
        self._threads = ThreadpoolController()
        lease.__enter__()

    def _load(self) -> None:
        self._writer = Writer(self.run.path)
        status = self.run.status()
        self._last_generation = status.generation if status.best else -1
        self._evaluations = status.evaluations
        self._clock_start = time.monotonic() - status.seconds
        self._best = status.best.reward if status.best else -math.inf
        self._best_in_cell = {cell: elite.reward for cell, elite in self.run.elites().items()}
        with database.transaction(self.run.path) as connection:
            self._highest_id: int = connection.execute("SELECT coalesce(max(id), -1) FROM genomes").fetchone()[0]

    def add(self, number: int, population: Mapping[Any, Any], species: int, genes: Any) -> None:
        """Takes a generation whose genomes have their fitness. It is in the file after the next `save`."""
        if number <= self._last_generation:
            self._go_back_to(number)
        with self._threads.limit(limits=1, user_api="blas"):  # Q's matrices are small, and idle threads spin.
            self._add(number, population, species, genes)

    def _add(self, number: int, population: Mapping[Any, Any], species: int, genes: Any) -> None:
        self._previous = {key: self._individual(key, genome, genes, number) for key, genome in population.items()}
        candidates = [
            self._candidate(self._previous[key], genome)
            for key, genome in population.items()
            if math.isfinite(genome.fitness)
        ]
        self._evaluations += len(population)
        if len(candidates) < len(population):
            self._notice("genomes whose fitness is NaN or infinite are left out")
        if not candidates:
            return
        leader = max(candidates, key=lambda candidate: candidate.fitness)
        fitnesses = [candidate.fitness for candidate in candidates]
        changes = self._fill_cells(candidates)
        generation = Generation(
            number=number,
            evaluations=self._evaluations,
            steps=self._evaluations,  # one each, as for any fitness function
            leader=leader,
            mean_reward=statistics.mean(fitnesses),
            reward_deviation=statistics.pstdev(fitnesses),
            species=species,
            coverage=len(self._best_in_cell) / math.prod(self.run.grid),
            qd_score=None,
            changes=changes,
        )
        self._writer.record(generation, time.monotonic() - self._clock_start)
        self._last_generation = number
        if leader.fitness > self._best:
            self._best = leader.fitness
            self._writer.record_review(Finalist.of(leader).review(SCHEDULED, number, generation.steps, leader.fitness))

    def _individual(self, key: Any, genome: Any, genes: Any, generation: int) -> Individual:
        """Its id is the script's key, unless that was used before a checkpoint was restored."""
        network, known = script_network(genome, genes), self._previous.get(key)
        if known and _same(known.network, network):
            return known
        self._highest_id = max(self._highest_id + 1, key if isinstance(key, int) else 0)
        return Individual(self._highest_id, network, generation, f"the script's genome {key}")

    def _candidate(self, individual: Individual, genome: Any) -> Candidate:
        fitness = float(genome.fitness)
        tally = Tally(1, fitness, fitness * fitness, 0, np.zeros(0), np.zeros(0))
        x, y = (
            axis.share_of(
                _STRUCTURAL[axis.name].value(individual.network, tally)
                if axis.name in _STRUCTURAL
                else self._script_s_value(genome, axis)
            )
            for axis in self.run.axes
        )
        return Candidate(individual, tally, (x, y), fitness)

    def _script_s_value(self, genome: Any, axis: Axis) -> float:
        try:
            value = float(getattr(genome, axis.name))
        except (AttributeError, TypeError, ValueError):
            value = math.nan
        if math.isnan(value):
            self._notice(
                f"genomes without a number in genome.{axis.name} go in the first bin; set it beside the fitness"
            )
            return axis.low
        if not axis.low <= value <= axis.high:
            argument = "x_range" if axis == self.run.axes[0] else "y_range"
            self._notice(
                f"values of {axis.name} beyond {axis.low:g} to {axis.high:g} go in the end bins; give {argument}"
            )
        return value

    def _fill_cells(self, candidates: list[Candidate]) -> dict[Cell, Candidate | None]:
        changes: dict[Cell, Candidate | None] = {}
        for candidate in candidates:
            cell = cell_at(candidate.position, self.run.grid)
            if candidate.fitness > self._best_in_cell.get(cell, -math.inf):
                self._best_in_cell[cell], changes[cell] = candidate.fitness, candidate
        return changes

    def _go_back_to(self, number: int) -> None:
        """The curves follow the script, which plays these generations again. The map and the champion lose nothing."""
        self.save()
        with database.transaction(self.run.path, write=True) as connection:
            connection.execute("DELETE FROM generations WHERE generation >= ?", (number,))
            connection.execute(
                "REPLACE INTO changes SELECT x, y, ?1 - 1, genome, reward, deviation, episodes, x_value, y_value "
                "FROM changes WHERE generation >= ?1 ORDER BY generation",
                (number,),
            )
            connection.execute("DELETE FROM changes WHERE generation >= ?", (number,))
        self._notice("the script went back to an earlier generation; the map keeps what it had found since")
        self._load()

    def _notice(self, words: str) -> None:
        if words not in self._notices:
            self._notices.append(words)
            self._warn(words)

    def save(self, state: str = "running", error: str = "") -> None:
        self._writer.save({"state": state, "phase": "", "error": error, "notices": self._notices}, None)

    def close(self, state: str, error: str = "") -> None:
        """Outwaits a reader for a while. If the file cannot be saved, the reason is left beside it, and raised."""
        deadline = time.monotonic() + database.PATIENCE_SECONDS
        try:
            while True:
                try:
                    return self.save(state, error)
                except database.BusyError:
                    if time.monotonic() > deadline:
                        raise
        except NeatscopeError as failure:
            if self.run.path.exists():
                with suppress(OSError):
                    self.lease.leave_crash_reason(one_line(failure))
            raise
        finally:
            self.lease.__exit__()


def _same(one: Network, other: Network) -> bool:
    """A survivor keeps its key, but a script may have trained it in place."""
    numbers = zip((one.weights, one.biases, one.responses), (other.weights, other.biases, other.responses), strict=True)
    return one.wiring == other.wiring and all(np.array_equal(*pair) for pair in numbers)
