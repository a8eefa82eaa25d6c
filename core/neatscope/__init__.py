"""Neuroevolution and network modularity. docs/python.md shows how to use these names."""

from importlib import import_module
from typing import Any

# The module of each name. It is loaded when first used, so that a quick command does not wait for NumPy.
_HOMES = {
    "analysis.chance_map": ("fill_chances",),
    "analysis.inputs": ("rank_inputs",),
    "analysis.isolation": ("isolate_modules",),
    "analysis.lesions": ("lesion_modules",),
    "analysis.verify": ("verify",),
    "analysis.weights": ("effective_weights",),
    "api": ("run", "start", "resume", "pause", "stop", "open_run", "rename", "note", "delete", "settings_of", "score"),
    "engines.engine": ("Trial",),
    "engines.net": ("Net",),
    "engines.policy": ("Policy",),
    "engines.vector": ("make_vec",),
    "errors": ("NeatscopeError",),
    "exports.report.page": ("write_report",),
    "genomes.controller_file": ("load_controller",),
    "genomes.network": ("Network",),
    "importers.files": ("import_networks",),
    "modularity.chance": ("against_chance",),
    "modularity.measures": ("partition", "live_partition", "optimised_partition", "weighted_partition"),
    "reporter": ("Reporter",),
    "runs.reader": ("Run",),
    "runs.records": ("Elite",),
    "search.method": ("Method", "MethodOptions"),
    "settings": ("Settings",),
    "tasks.episodes": ("Tally",),
    "tasks.registry": ("find_task",),
    "tasks.task": ("Task", "Episode"),
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
