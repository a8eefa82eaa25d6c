"""A task that is no Gymnasium environment, and lives outside the package."""

import random

import neatscope


class Larger(neatscope.Task):
    """Say which of two numbers is larger."""

    def play(self, net, seed):
        pairs = [(random.random(), random.random()) for _ in range(10)]
        right = sum((net.activate(pair)[0] > 0) == (pair[0] > pair[1]) for pair in pairs)
        return neatscope.Episode(reward=right, steps=len(pairs))


LARGER = Larger(name="larger", inputs=("first", "second"), outputs=("first is larger",), reward_bounds=(0, 10))
