"""The form that starts a run: a new one, or one like another."""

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
OF_A_METHOD = ("method", "search", "options", "population", "episodes")  # settings that another method would not share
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
OF_OTHER_TASKS = {
    "env": ("which", "A Gymnasium id, or FILE.py:NAME for an environment or a fitness function.", ""),
    "inputs": ("inputs", "For a fitness function: a count, or names with commas between.", ""),
    "outputs": ("outputs", "For a fitness function: a count, or names with commas between.", ""),
}


def _written(key: str, value: Any) -> str:
    if not value:
        return ""
    if key == "steps" and float(f"{value:.3g}") == value:
        return wording.count(value)
    return "x".join(map(str, value)) if key == "grid" else str(value)


class NewRunDialog(Form[Path]):
    def __init__(
        self, process: WorkerProcess, like: Run | None = None, starts: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        """`starts` are the sets of networks to offer to start from, each as the addresses that `--from` takes."""
        self._process, self._like, self._starts = process, like, starts or {}
        self._base = {key: value for key, value in settings_like(like).items() if key != "seed"} if like else {}
        self._typed = {key: _written(key, self._base.get(key)) for key in TYPED}
        self._offered = ("", "")
        self._across, self._up = Choice([""], id="across"), Choice([""], id="up")
        method = like.method.name if like else "tuned"
        arguments = shlex.join(f"{key}={json.dumps(value)}" for key, value in self._base.get("env_args", {}).items())
        fields = [
            *self._first_fields(),
            text_field("env_args", "arguments", "For gymnasium.make: KEY=VALUE, with spaces between.", value=arguments),
            Field("method", Choice(list(dict.fromkeys([*METHODS, method])), method, id="method")),
            Field("across", self._across, "The descriptor on the map's horizontal axis."),
            Field("up", self._up, "The vertical axis. Live modularity leaves out links that do nothing."),
            *(
                text_field(key, label, hint, value=self._typed[key], placeholder=empty)
                for key, (label, hint, empty) in TYPED.items()
            ),
            text_field("name", "name", "The run's name in the sessions folder.", placeholder="the task and the time"),
        ]
        title = "New run" if like is None else f"Go on from {like.name}" if starts else f"Run {like.name} again"
        super().__init__(title, "Start", fields)

    def _first_fields(self) -> list[Field]:
        if self._starts:
            return [
                Field("start from", Choice(list(self._starts), id="start"), "The new run begins with these networks.")
            ]
        if self._like:
            return []
        task = Field("task", Choice([*TASKS, OTHER], id="task"), "A built-in task, or any other.")
        values = {"env": "CartPole-v1"}
        return [
            task,
            *(
                text_field(key, label, hint, value=values.get(key, ""))
                for key, (label, hint, _) in OF_OTHER_TASKS.items()
            ),
        ]

    def _adapt(self) -> None:
        """Shows the fields and defaults that suit the task and the method."""
        name, method = "" if self._like else self.value("task"), self.value("method")
        if self._offered == (name, method):
            return
        first_time, self._offered = not any(self._offered), (name, method)
        task = self._like.task if self._like else TASKS.get(name)
        # Asking a user's task for its descriptors would run its code here.
        names = [one.name for one in (descriptors_for(task) if task and not task.code else STRUCTURAL)]
        if self._like:
            axes = [axis.name for axis in self._like.axes]
            if first_time:
                for choice, axis in zip((self._across, self._up), axes, strict=True):
                    choice.offer(list(dict.fromkeys([*names, *axes])), axis)
            return
        for key in OF_OTHER_TASKS:
            self.query_one(f"#{key}-row").display = name == OTHER
        self._across.offer(names[::-1], task.default_axis if task else "neurons")
        self._up.offer(names, "live-modularity")
        if self._up.value in ("modularity", "live-modularity"):
            self._up.choose("modularity" if method == "paper" else "live-modularity")

    def _values(self) -> dict[str, Any]:
        values, method = dict(self._base), self.value("method")
        other_method = not (self._like and self._like.method.name == method)
        if other_method:
            values = {key: value for key, value in values.items() if key not in OF_A_METHOD} | METHODS[method][0]
        for key in TYPED:
            if self.value(key) != self._typed[key]:
                values[key] = self.value(key) or None
        axes = self._across.value, self._up.value
        for key, old, new in zip(("x_range", "y_range"), values.get("axes") or axes, axes, strict=True):
            if old != new:
                values.pop(key, None)
        values |= {"axes": axes, "env_args": parse_arguments(self.value("env_args"))}
        if self._starts:
            values["start_from"] = self._starts[self.value("start")]
        elif not self._like and self.value("task") == OTHER:
            values |= {"task": self.value("env"), **{key: self.value(key) or None for key in ("inputs", "outputs")}}
        elif not self._like:
            values["task"] = self.value("task")
        return {key: value for key, value in values.items() if value is not None}

    def review(self) -> str:
        self._adapt()
        validate_settings(self._values())
        if name := self.value("name"):
            refuse_existing(new_run_path(name, ""))
        method = METHODS.get(self.value("method"))
        return method[1] if method and self.focused and self.focused.id == "method" else ""

    async def submit(self) -> Path:
        return await self._process.run(partial(jobs.start_run, self._values(), self.value("name") or None))
