"""Reads the networks that `--from` names."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neatscope.errors import NeatscopeError
from neatscope.genomes.controller_file import check_runnable, load_with_metadata
from neatscope.genomes.network import Network
from neatscope.reading import blaming
from neatscope.runs.database import is_run_file
from neatscope.runs.folder import SUFFIX, find_session
from neatscope.runs.reader import Run
from neatscope.tasks.fitting import task_metadata

_PART_OF_A_RUN = re.compile(r"(.+)@(best|start|genome-\d+|\d+, ?\d+)", re.DOTALL)


@dataclass(frozen=True)
class Source:
    name: str
    network: Network
    metadata: dict[str, Any]  # as a controller file has it


def read_source(name: str) -> list[Source]:
    """A controller file, a folder of them, a run's elites with the best first, or `RUN@PART`."""
    path = Path(name).expanduser()
    if path.is_dir() and (files := sorted(path.glob("*.json"))):
        sources = [Source(str(file), *load_with_metadata(file)) for file in files]
    elif path.suffix.lower() == ".json" or (path.is_file() and path.suffix != SUFFIX and not is_run_file(path)):
        sources = [Source(name, *load_with_metadata(path))]
    else:
        found = None if path.is_file() else _PART_OF_A_RUN.fullmatch(name)
        run = Run(find_session(found[1] if found else name))
        sources = [Source(name, network, task_metadata(run.task)) for network in _networks(run, found and found[2])]
    for source in sources:
        with blaming(source.name):
            check_runnable(source.network)
    return sources


def _networks(run: Run, part: str | None) -> list[Network]:
    if part is None:
        best = run.best()
        others = [elite for elite in run.elites().values() if elite.id != best.id]
        others.sort(key=lambda elite: -(elite.held_out or elite.score).reward)
        return [elite.network for elite in (best, *others)]
    if part == "best":
        return [run.best().network]
    if part == "start":
        if not (starts := run.starts()):
            raise NeatscopeError(f"{run.name} started from random genomes")
        return starts
    if part.startswith("genome-"):
        return [run.network(int(part.removeprefix("genome-")))]
    x, y = map(int, part.split(","))
    return [run.elite(x, y).network]
