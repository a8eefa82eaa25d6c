"""A network together with its task and where it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Network
from neatscope.reading import blaming
from neatscope.runs.records import Elite
from neatscope.tasks.actions import actions_data
from neatscope.tasks.fitting import fit_task
from neatscope.tasks.registry import TASKS, Names, built_in, find_task
from neatscope.tasks.task import Task, unknown_task


@dataclass(frozen=True)
class Controller:
    name: str
    network: Network
    task: Task
    origin: dict[str, Any] = field(default_factory=dict)
    named_task: str = ""  # what its file says, where that could not be taken up
    notices: tuple[str, ...] = ()

    @staticmethod
    def of_elite(elite: Elite) -> "Controller":
        run = elite.run
        settings = {key: run.settings[key] for key in ("method", "search", "seed", "engine", "axes")}
        origin = {"run": run.name, "run_id": run.id, **settings, **elite.data(), "versions": run.versions}
        place = "cell-{}-{}".format(*elite.cell) if elite.cell and elite.holds_cell else f"genome-{elite.id}"
        return Controller(f"{run.name}-{place}", elite.network, run.task, origin)

    @staticmethod
    def of_file(path: Path, task: str | None = None, env_args: Mapping[str, Any] | None = None) -> "Controller":
        """Without `task`, it is the one that the file names, or else a built-in one that its shape fits.

        A file never causes an import: code must be given as `task`. Until then its task has only names.
        """
        from neatscope.genomes.controller_file import LACKS_DEAD_LINKS, lacks_dead_links, load_with_metadata

        network, metadata = load_with_metadata(path.expanduser())
        origin = metadata.get("origin")
        with blaming(path):
            if task:
                own_args = _stated_arguments(metadata) if _is_named_task(task, metadata.get("task")) else {}
                found = find_task(task, {**own_args, **(env_args or {})}, shape=_shape(network, metadata))
            else:
                found = _own_task(network, metadata, env_args or {})
            return Controller(
                name=path.stem,
                network=network,
                task=fit_task(found, network, metadata),
                origin=origin if isinstance(origin, dict) else {},
                named_task="" if found.can_play else str(metadata.get("task") or ""),
                notices=(LACKS_DEAD_LINKS,) if lacks_dead_links(metadata) else (),
            )

    def require_task(self) -> Task:
        if not self.task.can_play:
            hint = f"; the file says {self.named_task!r:.60}" if self.named_task else ""
            raise NeatscopeError(f"{self.name}: say which task it is for, with --task{hint}")
        return self.task


def _shape(network: Network, metadata: Mapping[str, Any]) -> tuple[Names, Names]:
    """The inputs and outputs for a task that has none of its own: the file's names, or else just their counts."""

    def names(stated: object, count: int) -> Names:
        return [str(name) for name in stated] if isinstance(stated, list) and len(stated) == count else count

    wiring = network.wiring
    return names(metadata.get("inputs"), len(wiring.inputs)), names(metadata.get("outputs"), len(wiring.outputs))


def _stated_arguments(metadata: Mapping[str, Any]) -> dict[str, Any]:
    return arguments if isinstance(arguments := metadata.get("env_args"), dict) else {}


def _is_named_task(given: str, named: object) -> bool:
    """However it is spelt, and wherever its code is said to be."""

    def essence(name: str) -> str:
        known = built_in(name)
        return known.name if known else name.strip().rpartition(":")[2].lower()

    return isinstance(named, str) and essence(given) == essence(named)


def _own_task(network: Network, metadata: Mapping[str, Any], env_args: Mapping[str, Any]) -> Task:
    named, arguments = metadata.get("task"), {**_stated_arguments(metadata), **env_args}
    shape = len(network.wiring.inputs), len(network.wiring.outputs)
    if isinstance(named, str):
        if built_in(named) or _is_gymnasium_s(named):
            try:
                return find_task(named, arguments)
            except NeatscopeError:  # Its library may not be installed here. The network can still be looked at.
                if env_args:
                    raise
    elif "inputs" not in metadata:
        for known in TASKS.values():
            if known.simulator and (len(known.inputs), len(known.outputs)) == shape:
                return find_task(known.name, arguments)
    if env_args:
        raise NeatscopeError("--env-arg needs --task, since the file names no Gymnasium environment")
    return unknown_task(*_shape(network, metadata))


def _is_gymnasium_s(name: str) -> bool:
    """An id that Gymnasium already knows is not a user's code."""
    from neatscope.tasks.environment import registered_spec

    return ":" not in name and registered_spec(name) is not None


def as_controller(subject: "Controller | Network | Elite | str | Path", task: object = None) -> Controller:
    """Whatever a Python user may mean by a network and its task. A `Task` is taken as it is."""
    if isinstance(subject, str | Path):
        subject = Controller.of_file(Path(subject), task if isinstance(task, str) else None)
        task = None if isinstance(task, str) else task
    if isinstance(subject, Elite):
        subject = Controller.of_elite(subject)
    if isinstance(subject, Network):
        shape = len(subject.wiring.inputs), len(subject.wiring.outputs)
        metadata: dict[str, Any] = {}
        subject = Controller("the network", subject, unknown_task(*shape))
    elif isinstance(subject, Controller):
        metadata = {"actions": actions_data(subject.task.actions)}
    else:
        raise NeatscopeError(f"give a network, an elite or a controller file, and not a {type(subject).__name__}")
    if task is None:
        return subject
    if not isinstance(task, Task):
        task = fit_task(find_task(task, shape=_shape(subject.network, {})), subject.network, metadata)
    return Controller(subject.name, subject.network, task, subject.origin)
