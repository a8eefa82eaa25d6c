"""Live Q against chance, for every elite of a run."""

from collections import defaultdict
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial

from neatscope.engines import executors
from neatscope.genomes.network import Link, Network
from neatscope.modularity.chance import Chance, against_chance
from neatscope.runs.reader import Run

FEW_WIRINGS = 20  # so many are measured sooner than workers would start

_live_chance = partial(against_chance, live=True)


def fill_chances(
    run: Run, *, workers: int | None = None, progress: Callable[[int, int], None] = lambda done, total: None
) -> dict[int, Chance]:
    """The level of chance for the champion and each elite of the map, by genome. `progress` counts wirings."""
    elites = {elite.id: elite for elite in (run.best(), *run.elites().values())}
    alike: dict[frozenset[Link], list[int]] = defaultdict(list)  # Genomes with the same live links share a level.
    for genome, elite in elites.items():
        alike[frozenset(elite.network.wiring.live_edges)].append(genome)
    networks = [elites[genomes[0]].network for genomes in alike.values()]

    levels: dict[int, Chance] = {}
    with closing(_measure(networks, workers or executors.available_cores())) as chances:
        for done, (genomes, chance) in enumerate(zip(alike.values(), chances, strict=True), 1):
            levels |= dict.fromkeys(genomes, chance)
            progress(done, len(networks))
    return levels


def _measure(networks: list[Network], workers: int) -> Generator[Chance, None, None]:
    if workers == 1 or len(networks) <= FEW_WIRINGS:
        yield from map(_live_chance, networks)
        return
    with closing(executors.processes(workers)) as pool:
        yield from pool.executor.map(_live_chance, networks)
