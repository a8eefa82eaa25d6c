"""The built-in tasks, and how any task is found from its name or from a run file."""

import inspect
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from neatscope.errors import NeatscopeError, unknown
from neatscope.tasks.acrobot import ACROBOT, Acrobot
from neatscope.tasks.environment import EnvironmentTask, registered_spec
from neatscope.tasks.function import takes_seed
from neatscope.tasks.lander import DISCRETE_LANDER, LANDER, Lander
from neatscope.tasks.retina import RETINA, Retina
from neatscope.tasks.task import Task, numbered
from neatscope.tasks.user_code import Code, Origin, name_object, names_code
from neatscope.tasks.user_task import UserFunction, UserTask
from neatscope.tasks.walker import HARDCORE, WALKER, Walker

Names: TypeAlias = int | Sequence[str]  # of inputs or outputs; or just their count

TASKS: dict[str, Task] = {task.name: task for task in (WALKER, LANDER, ACROBOT, HARDCORE, RETINA)}
KINDS = {kind.kind: kind for kind in (Task, EnvironmentTask, Walker, Lander, Acrobot, Retina, UserFunction, UserTask)}


def task_from_data(data: Mapping[str, Any], origin: Origin) -> Task:
    """The task that `Task.data` described. This imports nothing."""
    kind = KINDS[data["kind"]]
    return kind(**kind.fields_from_data(data, origin))


def built_in(name: str) -> Task | None:
    """The task of this name or Gymnasium id, in any letter case and with any older version suffix."""
    stem, version = _split_version(name.strip().lower())
    for task in (*TASKS.values(), DISCRETE_LANDER):
        own_stem, own_version = _split_version(task.source[0].lower())
        if stem in (task.name, own_stem) and version <= own_version:
            return task
    return None


def _split_version(name: str) -> tuple[str, int]:
    found = re.fullmatch(r"(.*)-v(\d{1,3})", name)
    return (found[1], int(found[2])) if found else (name, 0)


def find_task(
    name: str | object,
    env_args: Mapping[str, Any] | None = None,
    *,
    inputs: Names | None = None,
    outputs: Names | None = None,
    origin: Origin | None = None,
    shape: tuple[Names, Names] | None = None,
) -> Task:
    """A built-in task, a Gymnasium id, or `module:NAME` or `file.py:NAME`, which is then imported.

    NAME is an environment's id or class, a fitness function, or a `Task`; these can also be passed themselves.
    `inputs` and `outputs` name those of any task. `shape` stands in for them where a fitness function needs them.
    """
    name = name.strip() if isinstance(name, str) else name_object(name)
    if names_code(name):
        spare_inputs, spare_outputs = shape or (None, None)
        task = _from_code(
            Code(name, origin or Origin()), env_args or {}, inputs or spare_inputs, outputs or spare_outputs
        )
    else:
        task = _from_name(name, env_args or {})
    if env_args and not isinstance(task, EnvironmentTask):
        raise NeatscopeError(f"{task.name} is not a Gymnasium environment, so it takes no --env-arg")
    names = {"inputs": _renamed(task.inputs, inputs, "inputs"), "outputs": _renamed(task.outputs, outputs, "outputs")}
    return task if inputs is None and outputs is None else replace(task, **names)  # type: ignore[arg-type]


def _renamed(own: tuple[str, ...], given: Names | None, what: str) -> tuple[str, ...]:
    if given is None or given == len(own):
        return own
    if isinstance(given, int) or len(given) != len(own):
        raise NeatscopeError(f"the task has {len(own)} {what}, but --{what} gives {len(numbered('', given))}")
    return tuple(given)


def _from_name(name: str, env_args: Mapping[str, Any]) -> Task:
    known = built_in(name)
    # An id that a script has registered comes before a built-in task's other spellings.
    if known and "gymnasium" in sys.modules and name in sys.modules["gymnasium"].registry:
        known = None
    if known and not (env_args and isinstance(known, EnvironmentTask)):
        return known

    from neatscope.tasks.inspection import inspect_environment

    env_id = known.source[0] if known else name
    if registered_spec(env_id) is None:
        raise _unknown_task(name)
    return inspect_environment(env_id, env_args)


def _unknown_task(name: str) -> NeatscopeError:
    import gymnasium

    if name.endswith(".py"):
        return NeatscopeError(f"say what to run in {name}, as in {name}:fitness or {name}:MyEnv")
    error = unknown("task", name, [*TASKS, *gymnasium.registry])
    if "did you mean" in str(error):
        return error
    return NeatscopeError(f"unknown task {name!r}; use {', '.join(TASKS)}, a Gymnasium id, or FILE.py:NAME")


def _from_code(code: Code, env_args: Mapping[str, Any], inputs: Names | None, outputs: Names | None) -> Task:
    found = code.find()
    if isinstance(found, Task):
        return UserTask.of(found, code)
    if (
        found is None
        or inspect.isclass(getattr(found, "func", found))
        or (callable(found) and not inspect.signature(found).parameters)
    ):
        from neatscope.tasks.inspection import inspect_environment

        return inspect_environment(code, env_args)
    if not callable(found):
        raise NeatscopeError(f"{code.name} is not an environment's class or id, a fitness function, or a Task")
    noisy = takes_seed(found, code.attribute)
    if inputs is None or outputs is None:
        raise NeatscopeError(f"{code.attribute} needs --inputs and --outputs, each a count or a list of names")
    return UserFunction(
        name=code.attribute,
        user_code=code,
        inputs=numbered("input", inputs),
        outputs=numbered("output", outputs),
        noisy=noisy,
    )
