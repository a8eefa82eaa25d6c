"""The form that gives a run or a study more work."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from neatscope import sessions
from neatscope.errors import NeatscopeError
from neatscope.plan import LIMITS
from neatscope.runs.folder import session_name
from neatscope.settings import validate_settings
from neatscope_tui import wording
from neatscope_tui.dialogs.form import Form, text_field

WRITTEN = {"generations": "{:,}".format, "steps": wording.count, "minutes": "{:g}".format}
HINT = "New totals; the run stops at the first that it reaches. They start at twice the old ones."


class ExtendDialog(Form[bool]):
    def __init__(self, path: Path, limits: Mapping[str, Any]) -> None:
        self._path = path
        doubled = {key: WRITTEN[key](2 * limits[key]) if limits[key] else "" for key in LIMITS}
        fields = [text_field(key, key, HINT, value=value) for key, value in doubled.items()]
        super().__init__(f"Extend {session_name(path)}", "Extend", fields)

    def _limits(self) -> dict[str, Any]:
        return {key: self.value(key) for key in LIMITS if self.value(key)}

    def review(self) -> str:
        if not self._limits():
            raise NeatscopeError("give at least one limit")
        validate_settings({"task": "any", **self._limits()})
        return ""

    async def submit(self) -> bool:
        await asyncio.to_thread(sessions.extend, self._path, self._limits())
        return True
