"""What Q would be by chance, for a network with the same degrees."""

import random
import statistics
from dataclasses import dataclass
from itertools import islice

from threadpoolctl import threadpool_limits

from neatscope.errors import NeatscopeError
from neatscope.modularity.measures import NetworkLike, as_network
from neatscope.modularity.partition import bisect_graph
from neatscope.modularity.ranks import TIE, Rank, Side
from neatscope.modularity.rewiring import rewirings

SAMPLES = 100  # rewirings
BEYOND_CHANCE = 2.0  # the z from which a map counts an elite as more modular than chance

_VERDICTS: dict[Side, str] = {
    "above": "more modular than chance",
    "below": "less modular than chance",
    "within": "as modular as chance",
}


@dataclass(frozen=True)
class Chance:
    q: float
    mean: float  # of Q over the rewirings
    deviation: float  # their standard deviation
    z: float | None  # None if every rewiring has the same Q, as when a network is fully connected
    samples: int
    p: float  # two-sided, from Q's rank among the rewirings
    verdict: str

    def __str__(self) -> str:
        if self.z is None and abs(self.q - self.mean) <= TIE:
            return f"{self.q:.3f}, as for any wiring with these degrees, so it has no z."
        z = "no z" if self.z is None else f"z {self.z:.1f}"
        return (
            f"{self.q:.3f} is {self.verdict}: {self.samples} rewirings give {self.mean:.3f}, "
            f"with a standard deviation of {self.deviation:.3f} ({z}, p {self.p:.2f})."
        )


def against_chance(network: NetworkLike, *, live: bool = False, samples: int = SAMPLES, seed: int = 0) -> Chance:
    """Q, or live Q, against its spread over rewirings that keep every node's in- and out-degree."""
    if samples < 2:
        raise NeatscopeError(f"a spread needs at least 2 samples (got {samples})")
    wiring = as_network(network).wiring
    edges = wiring.live_edges if live else wiring.edges
    shuffled = rewirings(wiring, edges, random.Random(seed))
    with threadpool_limits(1, "blas"):  # On matrices this small, more threads only spin.
        q = bisect_graph(edges).q
        scores = [bisect_graph(rewired).q for rewired in islice(shuffled, samples)]
    mean, deviation = statistics.fmean(scores), statistics.stdev(scores)
    z = (q - mean) / deviation if deviation > TIE else None
    rank = Rank.among(q, scores)
    return Chance(q, mean, deviation, z, samples, rank.p, _VERDICTS[rank.side])
