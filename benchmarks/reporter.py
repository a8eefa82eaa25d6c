"""What neatscope.Reporter adds to each generation of a script with 150 genomes, and once to its start."""

import random
import tempfile
import time
from pathlib import Path

import neat

GENERATIONS = 60
CONFIG = Path(__file__).parents[1] / "tests" / "data" / "imports" / "config"


def grow(genomes, config):
    """Larger networks cost the reporter more."""
    for _, genome in genomes:
        genome.fitness = genome.size()[1] + random.random()


def milliseconds_in_reporter(folder, inputs, outputs):
    text = CONFIG.read_text().replace("pop_size = 20", "pop_size = 150")
    text = text.replace("num_inputs = 4", f"num_inputs = {inputs}")
    (folder / "config").write_text(text.replace("num_outputs = 2", f"num_outputs = {outputs}"))
    classes = (neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation)
    population = neat.Population(neat.Config(*classes, str(folder / "config")), seed=1)
    spent = []

    class Timed(Reporter):
        def post_evaluate(self, *arguments):
            started = time.perf_counter()
            super().post_evaluate(*arguments)
            spent.append(time.perf_counter() - started)

    population.add_reporter(Timed(folder / "run.db"))
    population.run(grow, GENERATIONS)
    return 1000 * sum(spent) / len(spent)


began = time.perf_counter()
from neatscope.reporter import Reporter  # noqa: E402 - the import is what is timed

print(f"import: {time.perf_counter() - began:.2f} s")
with tempfile.TemporaryDirectory() as scratch:
    for shape in ((2, 1), (8, 4), (24, 4)):
        cost = milliseconds_in_reporter(Path(scratch), *shape)
        print(f"{shape[0]} inputs, {shape[1]} outputs: {cost:.0f} ms, or {cost / 1000:.1%} of a one-second generation")
