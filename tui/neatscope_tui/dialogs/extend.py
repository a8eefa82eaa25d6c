"""The form that gives a run or a study more work."""

import asyncio
from typing import Any

from neatscope.errors import NeatscopeError
from neatscope.runs.reader import Run
from neatscope.settings import LIMITS, validate_settings
from neatscope.studies.study import Study
from neatscope_tui import sessions, wording
from neatscope_tui.dialogs.form import Form, text_field


class ExtendDialog(Form[bool]):
    def __init__(self, session: Run | Study) -> None:
        self._path = session.path
        settings = session.settings if isinstance(session, Run) else session.members[0].limits
        hint = "New totals; the run stops at the first that it reaches. They start at twice the old ones."
        written = {"generations": "{:,}".format, "steps": wording.count, "minutes": "{:g}".format}
        fields = [
            text_field(key, key, hint, value=written[key](2 * settings[key]) if settings[key] else "") for key in LIMITS
        ]
        super().__init__(f"Extend {session.name}", "Extend", fields)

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
