"""The tabs of a run."""

from neatscope.analysis.controller import Controller
from neatscope.analysis.replay import has_episodes
from neatscope.runs.folder import example_sessions
from neatscope.runs.reader import Run
from neatscope_tui.background import Background
from neatscope_tui.panes.cases import CasesPane
from neatscope_tui.panes.compare import ComparePane
from neatscope_tui.panes.inspect import InspectPane
from neatscope_tui.panes.map import MapPane
from neatscope_tui.panes.monitor import MonitorPane
from neatscope_tui.panes.pane import Pane
from neatscope_tui.panes.replay import ReplayPane

MONITOR, MAP, INSPECT, REPLAY, COMPARE = 1, 2, 3, 4, 5


def tabs_of(source: Run | Controller) -> dict[int, str]:
    """The names of those that have something to show, by their keys."""
    tabs = {INSPECT: "Inspect"}
    if source.task.can_play:
        tabs[REPLAY] = "Replay" if has_episodes(source.task) else "Answers"
    return {MONITOR: "Monitor", MAP: "Map", **tabs, COMPARE: "Compare"} if isinstance(source, Run) else tabs


def make_pane(number: int, source: Run | Controller, background: Background) -> Pane:
    if number == INSPECT:
        return InspectPane(source if isinstance(source, Run) else None, background.analyses)
    if number == REPLAY:
        return (
            ReplayPane(background.replays) if has_episodes(source.task) else CasesPane(source.task, background.replays)
        )
    if number == COMPARE:
        return ComparePane(source.task, background.replays)
    assert isinstance(source, Run)
    if number == MONITOR:
        return MonitorPane(source)
    return MapPane(source, seek_modular=source.path in example_sessions()[:1])  # the first thing that a newcomer sees
