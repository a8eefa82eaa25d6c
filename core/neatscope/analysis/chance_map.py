"""Live Q against chance, for many elites at once."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from statistics import fmean

from neatscope.engines import executors
from neatscope.genomes.network import Link, Network
from neatscope.modularity.chance import against_chance
from neatscope.runs.database import ReadOnlyError
from neatscope.runs.folder import find_session
from neatscope.runs.reader import Run
from neatscope.runs.records import ChanceLevel, Elite

FEW_WIRINGS = 40  # so many are measured about as soon as workers would start

Progress = Callable[[int, int], None]  # the wirings that are done, and all of them


def _quietly(done: int, total: int) -> None:
    pass


def fill_chances(
    run: Run | str, *, workers: int | None = None, progress: Progress = _quietly
) -> dict[int, ChanceLevel]:
    """The level of chance for the champion and each elite of the map, by genome.

    What is new is stored in the run, unless that is read-only or has an older format.
    """
    run = run if isinstance(run, Run) else Run(find_session(run))
    elites = [run.best(), *run.elites().values()]
    levels = measure_chances(elites, workers=workers, progress=progress)
    if new := {elite.id: levels[elite.id] for elite in elites if elite.live_chance is None}:
        with suppress(ReadOnlyError):
            run.store_chances(new)
    return levels


def measure_chances(
    elites: Sequence[Elite], *, workers: int | None = None, progress: Progress = _quietly
) -> dict[int, ChanceLevel]:
    """By genome, for elites of one run. Only the levels that they lack are computed."""
    levels = {elite.id: elite.live_chance for elite in elites if elite.live_chance}
    alike: dict[frozenset[Link], list[Elite]] = defaultdict(list)  # The same live links have the same level.
    for elite in elites:
        if elite.id not in levels:
            alike[frozenset(elite.network.wiring.live_edges)].append(elite)
    networks = [group[0].network for group in alike.values()]
    with closing(_levels(networks, workers)) as found:
        for done, (group, level) in enumerate(zip(alike.values(), found, strict=True), 1):
            levels |= {elite.id: level for elite in group}
            progress(done, len(networks))
    return levels


def _levels(networks: list[Network], workers: int | None) -> Generator[ChanceLevel, None, None]:
    if len(networks) <= FEW_WIRINGS or (count := workers or executors.available_cores()) == 1:
        yield from map(_level, networks)
        return
    with closing(executors.processes(count)) as pool:
        yield from pool.executor.map(_level, networks)


def _level(network: Network) -> ChanceLevel:
    chance = against_chance(network, live=True)
    return ChanceLevel(chance.mean, chance.deviation, chance.z)


def chance_curve(measured: Iterable[tuple[Elite, ChanceLevel]], across: int = 0) -> list[tuple[float, float]]:
    """For each bin of axis number `across`, its elites' mean number of connections and mean live Q by chance."""
    bins: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for elite, level in measured:
        if elite.cell:
            bins[elite.cell[across]].append((elite.connections, level.mean))
    return sorted((fmean(links for links, _ in pairs), fmean(q for _, q in pairs)) for pairs in bins.values())
