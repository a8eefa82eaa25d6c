"""Run with neat-python 0.92 in this folder: writes its checkpoint, and what it computes for each genome there."""

import json
import random
from pathlib import Path

import neat

random.seed(1)
classes = (neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation)
config = neat.Config(*classes, "config")
population = neat.Population(config)
population.add_reporter(neat.Checkpointer(20, filename_prefix="checkpoint-0.92-"))


def grow(genomes, config):
    for _, genome in genomes:
        genome.fitness = len(genome.nodes) + random.random()


population.run(grow, 20)
outputs = {
    key: neat.nn.FeedForwardNetwork.create(genome, config).activate([0.3, -0.8, 0.5, 0.1])
    for key, genome in population.population.items()
}
Path("outputs-0.92.json").write_text(json.dumps(outputs))
