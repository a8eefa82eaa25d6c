"""The form that changes the world in which a replay takes place."""

import shlex
from collections.abc import Mapping
from typing import Any

from neatscope.errors import NeatscopeError
from neatscope.settings import parse_pairs
from neatscope.tasks.task import Task
from neatscope_tui.dialogs.form import Field, Form, text_field
from neatscope_tui.widgets.choice import Choice

# The arguments of the built-in simulators that leave a network's inputs and outputs as they are.
KNOWN = {
    "hardcore": ("obstacles", "Stumps, stairs and pits."),
    "gravity": ("gravity", "From -12 to 0, without those two."),
    "enable_wind": ("wind", "Gusts that push and turn it."),
    "wind_power": ("its push", "From 0 to 20."),
    "turbulence_power": ("its turn", "From 0 to 2."),
}


def parse_arguments(text: str) -> dict[str, Any]:
    """KEY=VALUE, with spaces between."""
    try:
        return parse_pairs(shlex.split(text))
    except ValueError as error:
        raise NeatscopeError(f"arguments: {str(error).lower()}") from error


class ConditionsDialog(Form[Mapping[str, Any]]):
    """Gives the arguments that differ from the task's own."""

    def __init__(self, task: Task, conditions: Mapping[str, Any]) -> None:
        parameters = task.simulator.parameters if task.simulator else {}
        self._usual = {key: value for key, value in parameters.items() if key in KNOWN}
        fields = [self._field(key, conditions.get(key, usual)) for key, usual in self._usual.items()]
        others = shlex.join(f"{key}={value}" for key, value in conditions.items() if key not in self._usual)
        hint = "For gymnasium.make: KEY=VALUE, with spaces between. They change this replay, never the run."
        fields.append(text_field("arguments", "arguments", hint, value=others))
        super().__init__("Replay under other conditions", "Replay", fields)

    @staticmethod
    def _field(key: str, value: Any) -> Field:
        label, hint = KNOWN[key]
        if isinstance(value, bool):
            return Field(label, Choice(["no", "yes"], "yes" if value else "no", id=key), hint)
        return text_field(key, label, hint, value=f"{value:g}")

    def _conditions(self) -> dict[str, Any]:
        conditions: dict[str, Any] = {}
        for key, usual in self._usual.items():
            try:
                value = self.value(key) == "yes" if isinstance(usual, bool) else float(self.value(key))
            except ValueError:
                raise NeatscopeError(f"{KNOWN[key][0]}: give a number") from None
            if value != usual:
                conditions[key] = value
        return conditions | parse_arguments(self.value("arguments"))

    def review(self) -> str:
        self._conditions()
        return ""

    async def submit(self) -> Mapping[str, Any]:
        return self._conditions()
