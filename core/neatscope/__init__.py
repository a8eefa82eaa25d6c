"""Neuroevolution and network modularity on Gymnasium. docs/python.md shows how to use these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neatscope.analysis.lesions import lesion_modules as lesion_modules
    from neatscope.analysis.verify import verify as verify
    from neatscope.api import open_run as open_run
    from neatscope.api import resume as resume
    from neatscope.api import run as run
    from neatscope.api import score as score
    from neatscope.api import start as start
    from neatscope.engines.policy import Policy as Policy
    from neatscope.errors import NeatscopeError as NeatscopeError
    from neatscope.genomes.controller_file import load_controller as load_controller
    from neatscope.genomes.network import Network as Network
    from neatscope.modularity.chance import against_chance as against_chance
    from neatscope.modularity.measures import live_partition as live_partition
    from neatscope.modularity.measures import optimised_partition as optimised_partition
    from neatscope.modularity.measures import partition as partition
    from neatscope.modularity.measures import weighted_partition as weighted_partition
    from neatscope.runs.reader import Run as Run
    from neatscope.runs.records import Elite as Elite
    from neatscope.settings import Settings as Settings
    from neatscope.tasks.environments import find_task as find_task
    from neatscope.tasks.episodes import Tally as Tally

# Each name is loaded when first used, so that a quick command does not wait for NumPy.
_HOMES = {
    name: module
    for module, names in {
        "analysis.lesions": "lesion_modules",
        "analysis.verify": "verify",
        "api": "open_run resume run score start",
        "engines.policy": "Policy",
        "errors": "NeatscopeError",
        "genomes.controller_file": "load_controller",
        "genomes.network": "Network",
        "modularity.chance": "against_chance",
        "modularity.measures": "live_partition optimised_partition partition weighted_partition",
        "runs.reader": "Run",
        "runs.records": "Elite",
        "settings": "Settings",
        "tasks.environments": "find_task",
        "tasks.episodes": "Tally",
    }.items()
    for name in names.split()
}
__all__ = sorted(_HOMES)


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
