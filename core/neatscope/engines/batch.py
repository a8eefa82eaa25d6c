"""The work that one worker is given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neatscope.genomes.network import Integers, Network


class Batch(NamedTuple):
    """Episode k plays `networks[owners[k]]` from `seeds[k]`."""

    networks: Sequence[Network]
    owners: Integers
    seeds: Integers

    def select(self, rows: Integers) -> "Batch":
        used, owners = np.unique(self.owners[rows], return_inverse=True)
        return Batch([self.networks[owner] for owner in used.tolist()], owners, self.seeds[rows])
