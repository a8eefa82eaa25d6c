"""Plays episodes in Python, through `Task.play`: in Gymnasium, or with a fitness function."""

import numpy as np

from neatscope.engines.batch import Batch
from neatscope.engines.net import Net
from neatscope.genomes.randomness import seed_episode, seeded_episode
from neatscope.tasks.episodes import Episodes
from neatscope.tasks.task import Episode, Task
from neatscope.tasks.user_code import calling


def play(task: Task, batch: Batch) -> Episodes:
    count = len(batch.seeds)
    played = Episodes(
        returns=np.zeros(count),
        steps=np.zeros(count, np.int64),
        observations=np.zeros((count, len(task.inputs))),
        efforts=np.zeros((count, len(task.outputs))),
    )
    nets = [Net(network) for network in batch.networks]
    with seeded_episode(0):
        for row, (owner, seed) in enumerate(zip(batch.owners.tolist(), batch.seeds.tolist(), strict=True)):
            episode = play_episode(task, nets[owner], seed)
            played.returns[row] = episode.reward
            played.steps[row] = episode.steps
            played.observations[row] = episode.observations
            played.efforts[row] = episode.efforts
    return played


def play_episode(task: Task, net: Net, seed: int) -> Episode:
    """Call it inside `seeded_episode`, which gives the global random generators back afterwards."""
    seed_episode(seed)
    net.reset()
    with calling(f"{task.name} failed in the episode with seed {seed}" if task.noisy else f"{task.name} failed"):
        return task.play(net, seed)
