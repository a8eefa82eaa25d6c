"""CMA-ES from the `cmaes` library, with a state that can be saved. Only this module uses its private names."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from cmaes import CMA

from neatscope.genomes.network import Floats

# What changes as it runs, by our name and the library's. The last two are known only between `ask` and `tell`.
_STATE = {
    "generation": "_g",
    "covariance": "_C",
    "covariance_path": "_pc",
    "sigma_path": "_p_sigma",
    "eigenvectors": "_B",
    "deviations": "_D",
}


class Cma:
    def __init__(self, mean: Floats, sigma: float, samples: int) -> None:
        self._cma = CMA(mean, sigma, population_size=samples)

    @property
    def generation(self) -> int:
        return int(self._cma.generation)

    @property
    def mean(self) -> Floats:
        mean: Floats = self._cma.mean
        return mean

    @property
    def sigma(self) -> float:
        return float(self._cma._sigma)

    def ask(self, seed: int) -> Floats:
        """A row for each sample."""
        # The library's own `ask` gives the same, but multiplies these two matrices again for each sample.
        eigenvectors, deviations = self._cma._eigen_decomposition()
        shape = np.ascontiguousarray(eigenvectors * deviations)
        draws = np.random.RandomState(seed).randn(self._cma.population_size, len(deviations))
        return np.array([self.mean + self.sigma * shape.dot(draw) for draw in draws])

    def tell(self, samples: Floats, scores: Sequence[float]) -> None:
        """Higher scores are better."""
        self._cma.tell([(sample, -score) for sample, score in zip(samples, scores, strict=True)])

    def state(self) -> dict[str, Any]:
        changing = {name: getattr(self._cma, private) for name, private in _STATE.items()}
        return {"mean": self.mean, "sigma": self.sigma, "samples": self._cma.population_size, **changing}

    @staticmethod
    def restore(state: Mapping[str, Any]) -> "Cma":
        restored = Cma(state["mean"], state["sigma"], state["samples"])
        for name, private in _STATE.items():
            setattr(restored._cma, private, state[name])
        return restored
