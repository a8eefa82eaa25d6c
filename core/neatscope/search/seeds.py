"""Three ranges of episode seeds that never overlap: to report scores, to choose champions, and to evolve."""

import random

CHOOSING_START = 2**20
EVOLVING_START = 2**24
END = 2**32  # Some environments take only 32 bits.


def held_out_seeds(count: int) -> range:
    return range(count)


def choosing_seeds(count: int) -> range:
    return range(CHOOSING_START, CHOOSING_START + count)


class EvolvingSeeds:
    """One run's endless list of seeds. It starts where the run's seed says."""

    def __init__(self, run_seed: int) -> None:
        self._offset = random.Random(run_seed).randrange(END)

    def take(self, position: int, count: int) -> range:
        start = EVOLVING_START + (self._offset + position) % (END - 2 * EVOLVING_START)
        return range(start, start + count)
