"""The work that the explorer hands to its background processes. Each imports what it needs there."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neatscope import sessions
from neatscope.analysis import chance_map
from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Floats, Network
from neatscope.runs.reader import Run
from neatscope.runs.records import ChanceLevel, Elite
from neatscope.tasks.retina import Retina
from neatscope.tasks.score import Score
from neatscope_tui import wording
from neatscope_tui.background import Progress

if TYPE_CHECKING:
    from neatscope.analysis.controller import Controller
    from neatscope.analysis.inputs import InputEffect
    from neatscope.analysis.isolation import Isolation
    from neatscope.analysis.lesions import Lesion
    from neatscope.analysis.probe import Probe
    from neatscope.analysis.replay import Replay
    from neatscope.analysis.weights import NodeSignals
    from neatscope.exports.formats import Files

PICTURE_WIDTH = 240  # pixels, for an environment that draws itself
MOST_CASES = 5_000  # that are shown of a fitness function


def start_run(values: Mapping[str, Any], name: str | None) -> Path:
    import neatscope

    return neatscope.start(**values, out=name).path


def verify_run(run: Run, progress: Progress) -> str:
    from neatscope.analysis.verify import verify

    found = verify(run, progress=lambda stage, done, total: progress(f"{stage} {done / total:.0%}"))
    return (
        f"The champion scores {Score.from_data(found.champion)}. On unseen episodes the elites fill "
        f"{found.coverage:.0%} of the map, and score {found.optimism:.1f} less than stored."
        + ("" if found.stored else " The run is read-only, so this was not stored.")
    )


def export(plan: Callable[[], "Files"], overwrite: bool, progress: Progress) -> str:
    from neatscope.exports.formats import write_files

    paths = write_files(plan(), overwrite=overwrite, progress=lambda done, total: progress(f"exporting {done}/{total}"))
    where = paths[0] if len(paths) == 1 else paths[0].parent
    return f"{wording.plural(len(paths), 'file')}: {where.absolute()}"


def write_report(paths: Sequence[Path], folder: Path | None, progress: Progress) -> str:
    from neatscope.exports.report import page

    return str(page.write_report([sessions.open_session(path) for path in paths], folder))


def measure_chance(network: Network) -> ChanceLevel:
    from neatscope.modularity.chance import against_chance

    found = against_chance(network, live=True)
    return ChanceLevel(found.mean, found.deviation, found.z)


def measure_chances(elites: Sequence[Elite]) -> Mapping[int, ChanceLevel]:
    """Nothing is stored, since looking at a run never changes its file."""
    return chance_map.measure_chances(elites, workers=1)


def summarise(controller: "Controller") -> str:
    from neatscope.engines.net import Net

    return controller.task.summary(Net(controller.network))


def measure_signals(controller: "Controller") -> "NodeSignals":
    from neatscope.analysis import weights

    return weights.measure_signals(controller.network, controller.task)


def must_compile(controller: "Controller") -> bool:
    from neatscope.engines.engine import Engine

    with Engine(controller.task, None, workers=1) as engine:
        return engine.must_compile()


def _probe(controller: "Controller", signals: "NodeSignals") -> "Probe":
    from neatscope.analysis.probe import Probe

    probe = Probe(controller.network, controller.task)
    probe.signals = signals
    return probe


def isolate_modules(controller: "Controller", signals: "NodeSignals") -> "Isolation":
    from neatscope.analysis.isolation import probe_isolation

    with _probe(controller, signals) as probe:
        return probe_isolation(probe)


def rank_inputs(controller: "Controller", signals: "NodeSignals") -> list["InputEffect"]:
    from neatscope.analysis.inputs import probe_inputs

    with _probe(controller, signals) as probe:
        return probe_inputs(probe)


def silence_modules(controller: "Controller", signals: "NodeSignals", live: bool) -> list["Lesion"]:
    from neatscope.analysis.lesions import probe_modules

    with _probe(controller, signals) as probe:
        return probe_modules(probe, live=live)


def _without(controller: "Controller", silenced: Collection[int]) -> Network:
    from neatscope.analysis.holding import silence

    return silence(controller.network, silenced, measure_signals(controller).means) if silenced else controller.network


def replay(controller: "Controller", seed: int, silenced: Collection[int], conditions: Mapping[str, Any]) -> "Replay":
    """`conditions` are arguments for the environment, in place of the task's own."""
    from neatscope.analysis.replay import record, under_conditions

    task = under_conditions(controller.task, conditions)
    played = record(_without(controller, silenced), task, seed, picture_width=0 if task.scene else PICTURE_WIDTH)
    if not len(played):
        raise NeatscopeError("the network's outputs are not numbers, so it cannot play")
    return played


@dataclass(frozen=True)
class Cases:
    """What a fitness function asked of a network, and what it answered."""

    fitness: float
    summary: str
    inputs: Floats  # cases × inputs
    outputs: Floats
    count: int  # there may be more than these
    right: Sequence[bool]  # for each of the retina's patterns


def try_cases(controller: "Controller", seed: int, silenced: Collection[int]) -> Cases:
    from neatscope.engines.engine import Engine, Trial
    from neatscope.engines.net import Net
    from neatscope.engines.signals import record_signals

    network, task = _without(controller, silenced), controller.task
    signals = record_signals(network, task, [seed])
    inputs, outputs = (
        signals.values[:MOST_CASES, [signals.nodes.index(node) for node in nodes]]
        for nodes in (network.wiring.inputs, network.wiring.outputs)
    )
    with Engine(task, None, workers=1) as engine:
        fitness = float(engine.evaluate([Trial(network, range(seed, seed + 1))])[0].returns[0])
    right = (task.margins(Net(network)) > 0).tolist() if isinstance(task, Retina) else []
    return Cases(fitness, task.summary(Net(network)), inputs, outputs, len(signals.values), right)
