"""Fitness functions: NEAT on the retina against a plain neat-python script, and how soon XOR and the retina fall.

python benchmarks/functions.py
"""

import configparser
import random
import tempfile
import time
from pathlib import Path

import neat

import neatscope
from neatscope.tasks.retina import inputs_and_targets

GENERATIONS = 40
SEEDS = range(101, 106)


def xor(net):
    cases = [((0, 0), 0), ((0, 1), 1), ((1, 0), 1), ((1, 1), 0)]
    return 4 - sum((net.activate(inputs)[0] - target) ** 2 for inputs, target in cases)


def plain_script(sections, folder, seed):
    """As neat-python's own examples are written, with the same configuration. Returns the genomes that it tried."""
    parser = configparser.ConfigParser()
    parser.read_dict(sections)
    parser["NEAT"].update(
        fitness_criterion="max", fitness_threshold="2", no_fitness_termination="True", reset_on_extinction="True"
    )
    with (folder / "config").open("w") as file:
        parser.write(file)
    kinds = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
    cases = list(zip(*(array.tolist() for array in inputs_and_targets()), strict=True))
    tried = 0

    def eval_genomes(genomes, config):
        nonlocal tried
        for _, genome in genomes:
            net = neat.nn.FeedForwardNetwork.create(genome, config)
            genome.fitness = 1 - sum((net.activate(row)[0] - target) ** 2 for row, target in cases) / 1024
            tried += 1

    random.seed(seed)
    neat.Population(neat.Config(*kinds, folder / "config")).run(eval_genomes, GENERATIONS)
    return tried


def compare_neat(folder, label, genome_keys, compatibility_threshold):
    sections = neatscope.run("retina", method="neat", generations=1, out=folder / f"{label}.db").plan.neat
    sections["DefaultGenome"] |= genome_keys
    sections["DefaultSpeciesSet"]["compatibility_threshold"] = compatibility_threshold
    settings = {"method": "neat", "neat_config": sections, "generations": GENERATIONS}
    ours, theirs = [0, 0.0], [0, 0.0]
    for seed in SEEDS[:3]:
        started = time.process_time()
        run = neatscope.run("retina", **settings, seed=seed, workers=1, out=folder / f"{label}-{seed}.db")
        ours = [ours[0] + run.status().evaluations, ours[1] + time.process_time() - started]
        started = time.process_time()
        theirs = [theirs[0] + plain_script(sections, folder, seed), theirs[1] + time.process_time() - started]
    our_rate, their_rate = ours[0] / ours[1], theirs[0] / theirs[1]
    print(f"NEAT, {label}: {our_rate:,.0f} genomes a CPU second, not {their_rate:,.0f}: {our_rate / their_rate:.1f} ×")


def time_defaults(folder):
    for seed in SEEDS:
        for name, task, settings in (
            ("xor", xor, {"inputs": 2, "outputs": 1}),
            ("retina", "retina", {"stop_at": 0.999}),
        ):
            started = time.monotonic()
            best = neatscope.run(task, **settings, seed=seed, out=folder / f"{name}-{seed}.db").best()
            print(
                f"{name}, seed {seed}: {best.score} in {time.monotonic() - started:.0f} s  {best.summary()}", flush=True
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare_neat(Path(scratch), "the defaults", {}, "3.0")
        # At a threshold of 3, each of these is a species of its own, and neat-python raises.
        compare_neat(
            Path(scratch), "6 hidden neurons", {"num_hidden": "6", "initial_connection": "full_nodirect"}, "6.0"
        )
        time_defaults(Path(scratch))
