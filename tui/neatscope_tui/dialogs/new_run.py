"""The form that starts a run."""

import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from textual.widgets import Input

from neatscope.errors import NeatscopeError
from neatscope.runs.database import refuse_existing
from neatscope.runs.folder import new_run_path
from neatscope.settings import parse_env_args, validate_settings
from neatscope.tasks.descriptors import descriptors_for
from neatscope.tasks.task import TASKS, WALKER
from neatscope_tui import chores, wording
from neatscope_tui.dialogs.form import Field, Form, text_field
from neatscope_tui.widgets.choice import Choice
from neatscope_tui.widgets.drawing import explorer_of

OTHER = "other"
METHODS = {
    "tuned": ({"search": "tuned"}, "MAP-Elites with re-evaluation and a weight search: the best maps."),
    "paper": ({"search": "paper"}, "MAP-Elites exactly as in the paper."),
    "NEAT": ({"method": "neat"}, "NEAT, with the paper's settings."),
}
TYPED = (
    "grid",
    "generations",
    "steps",
    "minutes",
    "population",
    "episodes",
    "q_importance",
    "reward_bounds",
    "seed",
    "workers",
)


class NewRunDialog(Form[Path]):
    def __init__(self) -> None:
        self._across, self._up = Choice([""], id="across"), Choice([""], id="up")
        limit = "The run stops at the first limit that it reaches. Give none for the method's default."
        fields = [
            Field(
                "task", Choice([*TASKS, OTHER], id="task"), "One of the paper's tasks, or any Gymnasium environment."
            ),
            text_field(
                "env",
                "Gymnasium id",
                "Such as Pendulum-v1, or module:Env-v0, which runs that module.",
                value="CartPole-v1",
            ),
            text_field("env_args", "its arguments", "For gymnasium.make: KEY=VALUE, with spaces between."),
            text_field(
                "reward_bounds", "reward bounds", "Low and high, such as -100,300, for the QD-score and the Q reward."
            ),
            Field("method", Choice(list(METHODS), id="method")),
            Field("across", self._across, "The descriptor on the map's horizontal axis."),
            Field("up", self._up, "The vertical axis. Live modularity leaves out connections that do nothing."),
            text_field("grid", "grid", "Cells across and up.", placeholder="20x20"),
            text_field("generations", "generations", limit),
            text_field("steps", "steps", limit),
            text_field("minutes", "minutes", limit),
            text_field(
                "population", "population", "NEAT's population, or the random start of MAP-Elites.", placeholder="400"
            ),
            text_field("episodes", "episodes", "For each new genome.", placeholder="the method's own"),
            text_field(
                "q_importance",
                "Q importance",
                "The weight of the modularity reward; the paper tried up to 0.2.",
                placeholder="0",
            ),
            text_field("seed", "seed", "The same seed gives the same run.", placeholder="random"),
            text_field("workers", "cores", "How many to use.", placeholder="all"),
            text_field("name", "name", "The run's name in the sessions folder.", placeholder="the task and the time"),
        ]
        self._offered = ""
        super().__init__("New run", "Start", fields)

    def _adapt(self) -> None:
        """Shows the fields and defaults that suit the task and the method."""
        name, method = self.value("task"), self.value("method")
        if self._offered == f"{name} {method}":
            return
        self._offered = f"{name} {method}"
        task = TASKS.get(name) or replace(WALKER, family="", behaviour="neurons")
        for key in ("env", "env_args", "reward_bounds"):
            self.query_one(f"#{key}-row").display = name == OTHER
        names = [descriptor.name for descriptor in descriptors_for(task)]
        self._across.offer(names[::-1], task.behaviour)
        self._up.offer(names, "live-modularity")
        if self._up.value in ("modularity", "live-modularity"):
            self._up.choose("modularity" if method == "paper" else "live-modularity")
        budget = wording.count(task.step_budget) if name in TASKS else "20M"
        self.query_one("#steps", Input).placeholder = budget if method == "tuned" else ""
        self.query_one("#generations", Input).placeholder = {"paper": "30,000", "NEAT": "400"}.get(method, "")

    def _values(self) -> dict[str, Any]:
        other = self.value("task") == OTHER
        values: dict[str, Any] = {
            key: self.value(key) for key in TYPED if self.value(key) and (other or key != "reward_bounds")
        }
        if other:
            try:
                values["env_args"] = parse_env_args(shlex.split(self.value("env_args")))
            except ValueError as error:
                raise NeatscopeError(f"arguments: {str(error).lower()}") from error
        axes = self._across.value, self._up.value
        return (
            values | METHODS[self.value("method")][0] | {"task": self.value("env" if other else "task"), "axes": axes}
        )

    def review(self) -> str:
        self._adapt()
        validate_settings(self._values())
        if name := self.value("name"):
            refuse_existing(new_run_path(name, ""))
        return METHODS[self.value("method")][1] if self.focused and self.focused.id == "method" else ""

    async def submit(self) -> Path:
        explorer, values = explorer_of(self), self._values()
        explorer.trust([values["task"]])
        return await explorer.run_chore("starting", partial(chores.start_run, values, self.value("name") or None))
