"""What an engine reports about episodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neatscope.genomes.network import Floats, Integers


@dataclass(frozen=True)
class Episodes:
    """One row for each episode. A return is NaN if the network or the environment gave a non-finite number."""

    returns: Floats
    steps: Integers
    observations: Floats  # the mean of each observation over the episode
    efforts: Floats  # each output's total: torque (walker), throttle (lander), or else its absolute value

    def __len__(self) -> int:
        return len(self.returns)

    def __getitem__(self, rows: Any) -> "Episodes":
        return Episodes(self.returns[rows], self.steps[rows], self.observations[rows], self.efforts[rows])

    @staticmethod
    def join(parts: Sequence["Episodes"]) -> "Episodes":
        return Episodes(
            np.concatenate([part.returns for part in parts]),
            np.concatenate([part.steps for part in parts]),
            np.concatenate([part.observations for part in parts]),
            np.concatenate([part.efforts for part in parts]),
        )
