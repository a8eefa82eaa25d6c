"""The form that exports. It calls the same code as `neatscope export`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from textual.widgets import Input

from neatscope.analysis.controller import Controller
from neatscope.analysis.replay import has_episodes
from neatscope.exports import formats
from neatscope.exports.formats import FORMATS, Files
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite
from neatscope_tui import wording
from neatscope_tui.dialogs.form import Field, Form, text_field
from neatscope_tui.widgets.choice import Choice

MAP = "map"
HISTORY = "history"
OF_THE_WHOLE_RUN = {MAP: (["png", "svg"], "figure of the map"), HISTORY: (["csv"], "table of the generations")}


@dataclass(frozen=True)
class Export:
    """What the user asked for. Nothing has been written yet."""

    plan: Callable[[], Files]
    format: str
    clash: str  # the files that it would replace, if any


class ExportDialog(Form[Export]):
    AUTO_FOCUS = "#format"

    def __init__(self, source: Run | Controller, groups: Mapping[str, Sequence[Elite]], usual_format: str) -> None:
        """`groups` are the sets of a run's elites to choose from, by name."""
        self._source, self._usual_format, self._suggested = source, usual_format, ""
        self._groups = {name: group for name, group in groups.items() if group}
        is_run = isinstance(source, Run)
        self._formats = [
            name
            for name, found in FORMATS.items()
            if (is_run or found.render) and (has_episodes(source.task) or not found.evaluates)
        ]
        self._format = Choice(self._formats, usual_format, id="format")
        fields = [
            Field("what", Choice([*self._groups, *OF_THE_WHOLE_RUN] if is_run else ["this network"], id="what")),
            Field("format", self._format),
            text_field("path", "to", ""),
        ]
        super().__init__("Export", "Export", fields)

    def _plan(self, out: Path | None) -> Callable[[], Files]:
        what, name = self.value("what"), self._format.value
        if isinstance(self._source, Controller):
            return partial(formats.controller_files, self._source, name, out)
        if what == HISTORY:
            return partial(formats.history_files, self._source, out)
        if what == MAP:
            marks = [elite.cell for elite in self._groups.get("marked", ()) if elite.holds_cell]
            return partial(formats.map_files, self._source, name, out, marks=marks)
        return partial(formats.elite_files, self._groups[what], name, out, folder=what != "selected")

    def review(self) -> str:
        field = self.query_one("#path", Input)
        offered, summary = OF_THE_WHOLE_RUN.get(self.value("what"), (self._formats, ""))
        self._format.offer(offered, self._usual_format)
        paths = list(self._plan(None)())
        if field.value == self._suggested:  # Not typed over, so it follows the choices.
            field.value = self._suggested = str(paths[0].parent if paths[0].parent.name else paths[0])
        summary = summary or FORMATS[self._format.value].summary
        return f"{wording.plural(len(paths), 'file')}: {summary}. Relative to {Path.cwd()}"

    async def submit(self) -> Export:
        out = formats.parse_out(self.value("path"))
        formats.choose_format(self._format.value, out, folder=True)  # refuses another format's suffix
        plan = self._plan(out)
        try:
            formats.check_room(plan(), overwrite=False)
        except formats.ExistsError as error:
            return Export(plan, self._format.value, str(error))
        return Export(plan, self._format.value, "")
