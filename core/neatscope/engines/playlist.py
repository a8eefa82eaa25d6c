"""The work that one worker is given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neatscope.genomes.network import Integers, Network


class Playlist(NamedTuple):
    """Episode k plays `networks[owners[k]]` from `seeds[k]`."""

    networks: Sequence[Network]
    owners: Integers
    seeds: Integers

    def select(self, rows: Integers) -> "Playlist":
        used, owners = np.unique(self.owners[rows], return_inverse=True)
        return Playlist([self.networks[owner] for owner in used.tolist()], owners, self.seeds[rows])
