"""Fits a task to a network that it did not evolve, so that the network's outputs mean what they meant before."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Network
from neatscope.tasks.actions import (
    POSITIVE,
    SIGNED,
    BoxActions,
    OutputRange,
    actions_data,
    actions_from_data,
    output_range_of,
)
from neatscope.tasks.task import Task


def task_metadata(task: Task) -> dict[str, Any]:
    """What a controller file says of its task."""
    name, env_args = task.source
    named = {"task": name, "env_args": dict(env_args)} if task.can_play else {}
    return named | {"inputs": list(task.inputs), "outputs": list(task.outputs), "actions": actions_data(task.actions)}


def fit_task(task: Task, network: Network, metadata: Mapping[str, Any]) -> Task:
    """`metadata` is that of the network's controller file, if it has one."""
    wiring, recorded = network.wiring, metadata.get("actions")
    recorded = recorded if isinstance(recorded, dict) else {}
    task = task.fitted(len(wiring.outputs), _output_range(network, metadata, recorded))
    task.check_fit(len(wiring.inputs), len(wiring.outputs))
    if "kind" in recorded and (metadata.get("task"), metadata.get("env_args")) == task.source:
        try:
            actions = actions_from_data(recorded)
            actions([0.0] * len(task.outputs))
        except (KeyError, TypeError, ValueError, IndexError, ZeroDivisionError) as error:
            raise NeatscopeError('"actions" in its metadata is damaged; remove it') from error
        return replace(task, actions=actions)
    if _outputs_are_actions(recorded) and isinstance(task.actions, BoxActions):
        return replace(task, actions=replace(task.actions, scaled=False))
    return task


def _outputs_are_actions(recorded: Mapping[str, Any]) -> bool:
    """An importer, which does not know the actions' space, says so with an `output_range` of null."""
    return recorded.get("scaled") is False or ("output_range" in recorded and recorded["output_range"] is None)


def _output_range(network: Network, metadata: Mapping[str, Any], recorded: Mapping[str, Any]) -> OutputRange:
    if recorded:
        return POSITIVE if recorded.get("output_range") in (POSITIVE, list(POSITIVE)) else SIGNED
    if "task" in metadata and "origin" in metadata:  # exported from a run of format 1, where it was always this
        return SIGNED
    wiring = network.wiring
    return output_range_of(wiring.activations[: len(wiring.outputs)])
