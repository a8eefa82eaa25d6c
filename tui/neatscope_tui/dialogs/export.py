"""The form that exports. It calls the same code as `neatscope export`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.widgets import Input

from neatscope.exports import formats
from neatscope.exports.formats import FORMATS, Files
from neatscope.runs.reader import Run
from neatscope_tui import chores, wording
from neatscope_tui.dialogs.dialog import Question
from neatscope_tui.dialogs.form import Field, Form, text_field
from neatscope_tui.panes.pane import Selection
from neatscope_tui.widgets.choice import Choice
from neatscope_tui.widgets.drawing import explorer_of


class ExportDialog(Form[bool]):
    AUTO_FOCUS = "#format"

    def __init__(self, run: Run | None, selection: Selection) -> None:
        self._file, self._run, self._suggested = selection.file, run, ""
        elites = run.elites() if run else {}
        marked = [elites[cell] for cell in sorted(selection.marked) if cell in elites]
        groups = {
            "marked": marked,
            "selected": [selection.elite] if selection.elite else [],
            "all": list(elites.values()),
        }
        self._groups = {name: group for name, group in groups.items() if group}
        self._format = Choice([""], id="format")
        self._formats = [name for name, found in FORMATS.items() if run or found.render]
        fields = [
            Field("what", Choice([*self._groups, "history"] if run else ["this network"], id="what")),
            Field("format", self._format),
            text_field("path", "to", ""),
        ]
        super().__init__("Export", "Export", fields)

    def _plan(self, out: Path | None) -> Callable[[], Files]:
        what, name = self.value("what"), self._format.value
        if self._file:
            return partial(formats.controller_files, self._file, name, out)
        if what in self._groups:
            return partial(formats.elite_files, self._groups[what], name, out, folder=what != "selected")
        assert self._run
        return partial(formats.history_files, self._run, out)

    def review(self) -> str:
        what, field = self.value("what"), self.query_one("#path", Input)
        self._format.offer(
            ["csv"] if what == "history" else self._formats,
            "csv" if what == "history" else explorer_of(self).export_format,
        )
        paths = list(self._plan(None)())
        if field.value == self._suggested:  # Not typed over, so it follows the choices.
            field.value = self._suggested = str(paths[0].parent if paths[0].parent.name else paths[0])
        summary = "table of the generations" if what == "history" else FORMATS[self._format.value].summary
        return f"{wording.plural(len(paths), 'file')}: {summary}. Relative to {Path.cwd()}"

    async def submit(self) -> bool | None:
        explorer, subject = explorer_of(self), self._file or self._run
        if subject and FORMATS[self._format.value].evaluates and not await explorer.consents([subject.task.env_id]):
            return None
        plan = self._plan(Path(self.value("path")).expanduser() if self.value("path") else None)
        try:
            formats.check_room(plan(), overwrite=False)
            overwrite = False
        except formats.ExistsError as error:
            if not (overwrite := await Question("Overwrite?", f"{error}.", "Overwrite").ask(self.app)):
                return None

        async def write() -> None:
            paths = await explorer.run_chore("exporting", partial(chores.export, plan, overwrite))
            where = paths[0] if len(paths) == 1 else paths[0].parent
            explorer.announce(str(where.absolute()), title=f"Exported {wording.plural(len(paths), 'file')}")

        if FORMATS[self._format.value].render:
            explorer.export_format = self._format.value
        explorer.attempt(write())
        return True
