"""A network together with its task and where it came from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Network
from neatscope.reading import blaming
from neatscope.runs.records import Elite
from neatscope.tasks.task import TASKS, Task, built_in


@dataclass(frozen=True)
class Controller:
    name: str
    network: Network
    task: Task
    origin: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def of_elite(elite: Elite) -> "Controller":
        run = elite.run
        origin = {
            "run": run.name,
            "method": run.settings["method"],
            "search": run.settings["search"],
            "seed": run.settings["seed"],
            "engine": run.settings["engine"],
            "axes": run.settings["axes"],
            **elite.data(),
            "versions": run.versions,
        }
        place = "cell-{}-{}".format(*elite.cell) if elite.cell else f"genome-{elite.id}"
        return Controller(f"{run.name}-{place}", elite.network, run.task, origin)

    @staticmethod
    def of_file(path: Path, task: Task | None = None) -> "Controller":
        """Without `task`, it is the standard task that the file names, or that its shape fits.

        Any other task must be given, since making one may run code.
        """
        from neatscope.genomes.controller_file import load_with_metadata

        network, metadata = load_with_metadata(path)
        shape = len(network.wiring.inputs), len(network.wiring.outputs)
        with blaming(path):
            named = metadata.get("task")
            if task is None and isinstance(named, str):
                task = None if metadata.get("env_args") else built_in(named)
            elif task is None:
                task = next((one for one in TASKS.values() if (len(one.inputs), len(one.outputs)) == shape), None)
            if task is None:
                hint = f"; the file says {named!r:.60}" if named else ""
                hint += f" with the arguments {metadata['env_args']!r:.80}" if metadata.get("env_args") else ""
                raise NeatscopeError(f"say which task it is for, with --task{hint}")
            task.check_fit(*shape)
        origin = metadata.get("origin")
        return Controller(path.stem, network, task, origin if isinstance(origin, dict) else {})
