"""A run's settings, in a form that starts the same run again."""

from collections.abc import Mapping
from typing import Any

from neatscope import trust
from neatscope.errors import NeatscopeError
from neatscope.plan import PLACEMENT
from neatscope.runs.planning import default_sections
from neatscope.runs.run_file import RunFile
from neatscope.search.registry import find_method, spell_method
from neatscope.settings import override
from neatscope.tasks.user_code import names_code

# Settings that mean nothing once one of some others has been changed.
_DEPENDENT = {
    ("method", "search"): ("method", "search", "options"),
    ("axes",): ("x_range", "y_range"),
    ("task",): ("env_args",),
}


def stated_settings(run: RunFile) -> dict[str, Any]:
    """All that decides the run, and its limits. Where its work was done is left out."""
    if not run.task.can_play:
        raise NeatscopeError(f"{run.name} was recorded from a script, and only that script can repeat it")
    values = dict(run.settings)
    # Names of code are taken from where the gate looks, so that what was agreed to is what is repeated.
    source, env_args = run.task.source
    if run.task.code or names_code(values["task"]):
        values["task"] = source
    values |= {"env_args": dict(env_args), "axes": [axis.name for axis in run.axes], **spell_method(run.method.name)}
    values["start_from"] = [f"{run.address}@start"] if run.plan.starts_digest else []
    if values["engine"] == run.task.engines[0]:
        del values["engine"]
    if not _has_default_genomes(run):
        values["neat_config"] = {name: keys for name, keys in run.plan.neat.items() if name != "NEAT"}
    return {key: value for key, value in values.items() if key not in PLACEMENT and value not in (None, [], {})}


def _has_default_genomes(run: RunFile) -> bool:
    if names_code(run.method.name):
        return False
    method = find_method(run.method.name, run.plan.origin)
    return run.plan.neat == default_sections(method, run.task, recurrent=run.task.recurrent)


def settings_like(run: RunFile, changes: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """For `neatscope.run` or `start`, which import whatever these name. So the run must be trusted."""
    trust.require(*run.plan.permissions(connecting=False))
    values, changes = stated_settings(run), changes or {}
    for causes, effects in _DEPENDENT.items():
        if any(key in changes and changes[key] != values.get(key) for key in causes):
            values = {key: value for key, value in values.items() if key not in effects}
    return override(values, changes)


def settings_toml(run: RunFile) -> str:
    """What `run --config` reads."""
    import tomli_w

    try:
        return tomli_w.dumps(stated_settings(run))
    except TypeError as error:
        raise NeatscopeError(f"TOML cannot hold the `none` in {run.name}'s arguments; use `run --like`") from error
