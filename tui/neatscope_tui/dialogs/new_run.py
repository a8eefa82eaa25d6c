"""The forms that start a run: a new one, or one like another."""

import json
import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from neatscope.runs.folder import new_run_path
from neatscope.runs.reader import Run
from neatscope.runs.repeat import settings_like
from neatscope.settings import validate_settings
from neatscope.tasks.descriptors import STRUCTURAL, descriptors_for
from neatscope.tasks.registry import TASKS
from neatscope.tasks.task import Task
from neatscope.writing import refuse_existing
from neatscope_tui import jobs, wording
from neatscope_tui.background import WorkerProcess
from neatscope_tui.dialogs.conditions import parse_arguments
from neatscope_tui.dialogs.form import Field, Form, text_field
from neatscope_tui.widgets.choice import Choice

OTHER = "other"
METHODS = {
    "tuned": ({"search": "tuned"}, "MAP-Elites with re-evaluation and a weight search: the best maps."),
    "paper": ({"search": "paper"}, "MAP-Elites exactly as in the paper."),
    "neat": ({"method": "neat"}, "NEAT, with the paper's settings."),
}
LIMIT_HINT = "The run stops at the first limit that it reaches. Give none for the method's default."
# The settings that are typed: each one's label, hint, and what stands in an empty field.
TYPED = {
    "grid": ("grid", "Cells across and up.", "20x20"),
    "generations": ("generations", LIMIT_HINT, ""),
    "steps": ("steps", LIMIT_HINT, ""),
    "minutes": ("minutes", LIMIT_HINT, ""),
    "population": ("population", "NEAT's population, or the random start of MAP-Elites.", "the method's own"),
    "episodes": ("episodes", "For each new genome.", "the method's own"),
    "q_importance": ("Q importance", "The weight of a reward for modularity; the paper tried up to 0.2.", "0"),
    "seed": ("seed", "The same seed gives the same run.", "random"),
    "workers": ("cores", "How many to use.", "all"),
}
NAMES_HINT = "For a fitness function: a count, or names with commas between."


class RunForm(Form[Path]):
    """The fields that every new run has. It is dismissed with the path of the run, once that has started."""

    def __init__(
        self, title: str, process: WorkerProcess, first_fields: Sequence[Field], method: str, given: Mapping[str, Any]
    ) -> None:
        """`given` are the settings that the fields start with."""
        self._process = process
        self._at_first = {key: _written(key, given.get(key)) for key in TYPED}
        self.across, self.up = Choice([""], id="across"), Choice([""], id="up")
        arguments = shlex.join(f"{key}={json.dumps(value)}" for key, value in given.get("env_args", {}).items())
        fields = [
            *first_fields,
            text_field("env_args", "arguments", "For gymnasium.make: KEY=VALUE, with spaces between.", value=arguments),
            Field("method", Choice(list(dict.fromkeys([*METHODS, method])), method, id="method")),
            Field("across", self.across, "The descriptor on the map's horizontal axis."),
            Field("up", self.up, "The vertical axis. Live modularity leaves out links that do nothing."),
        ]
        for key, (label, hint, empty) in TYPED.items():
            fields.append(text_field(key, label, hint, value=self._at_first[key], placeholder=empty))
        fields.append(
            text_field("name", "name", "Its name in the sessions folder.", placeholder="the task and the time")
        )
        super().__init__(title, "Start", fields)

    def other_settings(self) -> dict[str, Any]:
        """The task and the method, and whatever has no field here."""
        raise NotImplementedError

    def _settings(self) -> dict[str, Any]:
        changed = {key: self.value(key) or None for key in TYPED if self.value(key) != self._at_first[key]}
        chosen = {"axes": (self.across.value, self.up.value), "env_args": parse_arguments(self.value("env_args"))}
        return {key: value for key, value in (self.other_settings() | changed | chosen).items() if value is not None}

    def review(self) -> str:
        validate_settings(self._settings())
        if name := self.value("name"):
            refuse_existing(new_run_path(name, ""))
        method = METHODS.get(self.value("method"))
        return method[1] if method and self.focused and self.focused.id == "method" else ""

    async def submit(self) -> Path:
        return await self._process.run(partial(jobs.start_run, self._settings(), self.value("name") or None))


class NewRunDialog(RunForm):
    def __init__(self, process: WorkerProcess) -> None:
        fields = [
            Field("task", Choice([*TASKS, OTHER], id="task"), "A built-in task, or any other."),
            text_field("env", "which", "A Gymnasium id, or FILE.py:NAME for your own task.", value="CartPole-v1"),
            text_field("inputs", "inputs", NAMES_HINT),
            text_field("outputs", "outputs", NAMES_HINT),
        ]
        self._adapted_to: object = None
        super().__init__("New run", process, fields, "tuned", {})

    def review(self) -> str:
        if (chosen := (self.value("task"), self.value("method"))) != self._adapted_to:
            self._adapted_to = chosen
            self._adapt(*chosen)
        return super().review()

    def _adapt(self, task_name: str, method: str) -> None:
        """Shows the fields and defaults that suit the task and the method."""
        for key in ("env", "inputs", "outputs"):
            self.query_one(f"#{key}-row").display = task_name == OTHER
        task = TASKS.get(task_name)
        self.across.offer(_descriptor_names(task)[::-1], task.default_axis if task else "neurons")
        self.up.offer(_descriptor_names(task), "live-modularity")
        if self.up.value in ("modularity", "live-modularity"):
            self.up.choose("modularity" if method == "paper" else "live-modularity")

    def other_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"task": self.value("task"), **METHODS[self.value("method")][0]}
        if self.value("task") == OTHER:
            settings["task"] = self.value("env")
            settings |= {key: self.value(key) or None for key in ("inputs", "outputs")}
        return settings


class LikeRunDialog(RunForm):
    """Starts from a run's settings, with a new seed."""

    def __init__(self, process: WorkerProcess, run: Run, starts: Mapping[str, Sequence[str]]) -> None:
        """`starts` are any sets of networks to offer to start from, each as the addresses that `--from` takes."""
        self._run, self._starts = run, starts
        self._given = {key: value for key, value in settings_like(run).items() if key != "seed"}
        if starts:
            title = f"Go on from {run.name}"
            fields = [Field("start from", Choice(list(starts), id="start"), "The new run begins with these networks.")]
        else:
            title, fields = f"Run {run.name} again", []
        super().__init__(title, process, fields, run.method.name, self._given)
        offered = list(dict.fromkeys([*_descriptor_names(run.task), *(axis.name for axis in run.axes)]))
        self.across.offer(offered, run.axes[0].name)
        self.up.offer(offered, run.axes[1].name)

    def other_settings(self) -> dict[str, Any]:
        settings, method = dict(self._given), self.value("method")
        if method != self._run.method.name:
            settings |= dict.fromkeys(("method", "search", "options")) | METHODS[method][0]
        for key, axis, choice in zip(("x_range", "y_range"), self._run.axes, (self.across, self.up), strict=True):
            if choice.value != axis.name:
                settings[key] = None
        if self._starts:
            settings["start_from"] = self._starts[self.value("start")]
        return settings


def _written(key: str, value: Any) -> str:
    if not value:
        return ""
    if key == "steps" and float(f"{value:.3g}") == value:
        return wording.count(value)
    return "x".join(map(str, value)) if key == "grid" else str(value)


def _descriptor_names(task: Task | None) -> list[str]:
    """A user's task is not asked for its own, since that would run its code here."""
    return [one.name for one in (descriptors_for(task) if task and not task.code else STRUCTURAL)]
