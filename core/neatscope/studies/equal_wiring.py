"""Modularity at equal wiring: sparse networks have a high Q anyway, so compare only those with as many links."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

Q_STEP = 0.1  # the rise in live Q for which the change in reward is given
LEAST_SPREAD = 1e-6  # of Q among elites with as many links; less is rounding


class Point(NamedTuple):
    """One elite."""

    links: int
    q: float
    reward: float


def matched(points: Iterable[Point]) -> list[Point]:
    """Each elite's Q and reward, less the means of those with exactly its number of links, if their Qs differ.

    A column of the map would not do. It spans several numbers of links, and its sparser elites have the higher Q.
    """
    by_links: dict[int, list[Point]] = defaultdict(list)
    for point in points:
        by_links[point.links].append(point)
    centred = []
    for links, peers in by_links.items():
        scores = [peer.q for peer in peers]
        if max(scores) - min(scores) > LEAST_SPREAD:
            mean_q, mean_reward = fmean(scores), fmean(peer.reward for peer in peers)
            centred += [Point(links, peer.q - mean_q, peer.reward - mean_reward) for peer in peers]
    return centred


def wiring_effect(points: Iterable[Point]) -> float | None:
    """The least-squares change in reward for `Q_STEP` more Q, in one map. None if no elites can be matched."""
    centred = matched(points)
    if not centred:
        return None
    return Q_STEP * sum(point.q * point.reward for point in centred) / sum(point.q**2 for point in centred)
