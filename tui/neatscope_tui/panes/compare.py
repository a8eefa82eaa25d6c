"""How do two elites differ?"""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from neatscope.analysis.anatomy import Anatomy
from neatscope.analysis.replay import Replay, has_episodes
from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Link
from neatscope.runs.records import Elite
from neatscope.tasks.task import Task
from neatscope_tui import jobs, phrases, wording
from neatscope_tui.background import WorkerProcess
from neatscope_tui.panes import captions
from neatscope_tui.panes.measures import best_first
from neatscope_tui.panes.pane import NOT_TRUSTED, WIDE, RunState, Subject
from neatscope_tui.panes.playback import PlaybackPane
from neatscope_tui.widgets.blocks import Blocks
from neatscope_tui.widgets.drawing import Words
from neatscope_tui.widgets.matrix import Matrix
from neatscope_tui.widgets.stage import Stage
from neatscope_tui.widgets.strip import ViewStrip
from neatscope_tui.widgets.text import join, plain

FIGURES, WEIGHTS, REPLAYS = "Figures", "Weights", "Replays"
NO_PAIR = "There are not two elites to compare yet."
PLAYBACK_ACTIONS = ("play_or_pause", "step", "seed", "speed")
TALL = 44  # lines, from which the replays stand under the figures


def pair_of(state: RunState) -> list[Elite]:
    """The last two marked elites; or else two of the selected, the marked, the champion and the next best."""
    usual = [state.selected, *state.marked, state.champion, *best_first(state.elites.values())[:2]]
    distinct = list(
        {elite.id: elite for elite in (state.marked[-2:] if len(state.marked) > 1 else usual) if elite}.values()
    )
    return distinct[:2] if len(distinct) > 1 else []


class ComparePane(PlaybackPane):
    HELP = (
        "Two elites side by side: the last two that you marked on the Map, or else the selected one and the "
        "marked one, the champion or the next best. The weights are the left one's less the right "
        "one's, where a missing link counts as 0. The replays are of the same episode, in step."
    )
    TERMS = ("champion", "held out", "module", "Q", "live Q", "z", "±")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "turn(1)", "the next view", show=False, priority=True),
        Binding("shift+tab", "turn(-1)", "the previous view", show=False, priority=True),
        Binding("down,j", "scroll(1)", "scroll the weights down", show=False),
        Binding("up,k", "scroll(-1)", "scroll the weights up", show=False),
    ]

    def __init__(self, task: Task, process: WorkerProcess) -> None:
        super().__init__()
        self._process, self._has_episodes = process, has_episodes(task)
        self._wanted: object = None
        self._recorded: object = None
        self._pair: Sequence[Subject] = ()
        self._replays: Sequence[Replay] = ()
        self._strip, self._overlap, self._matrix = ViewStrip(), Words(id="overlap"), Matrix(id="difference")
        self._cards = [Words(classes="panel card") for _ in range(2)]
        self._blocks = [Blocks(id=f"blocks-{side}") for side in range(2)]
        self._stages = [Stage(id=f"stage-{side}") for side in range(2)]
        self._figures = Container(*map(partial(Container, classes="column"), self._cards, self._blocks), classes="row")
        self._theatre = Container(Container(*self._stages, classes="row"), self.slider, classes="column")

    def compose(self) -> ComposeResult:
        yield from (self._strip, self._figures, self._matrix, self._theatre, self._overlap)

    def on_resize(self) -> None:
        self._arrange(self._strip.current)

    def _arrange(self, view: str) -> None:
        together = self._has_episodes and self.size.height >= TALL
        names = [FIGURES, WEIGHTS, *([REPLAYS] if self._has_episodes and not together else [])]
        view = self._strip.current = view if view in names and self._pair else FIGURES
        self._strip.names, self._strip.display = names, bool(self._pair)
        self._figures.display, self._matrix.display = bool(self._pair) and view == FIGURES, view == WEIGHTS
        self._theatre.display = bool(self._pair) and view == (FIGURES if together else REPLAYS)
        self.refresh_bindings()
        self.restyle()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._theatre.display if action in PLAYBACK_ACTIONS else super().check_action(action, parameters)

    def action_turn(self, step: int) -> None:
        self._arrange(self._strip.following(step))

    @on(ViewStrip.Picked)
    def _turn_to(self, message: ViewStrip.Picked) -> None:
        self._arrange(message.name)

    def action_scroll(self, rows: int) -> None:
        self._matrix.scroll_rows(rows)

    def restyle(self) -> None:
        elites = pair_of(self.state)
        if (wanted := ([elite.id for elite in elites], self.state.live)) != self._wanted:
            self._wanted = wanted
            self.post_message(self.ChancesWanted(elites))
            self._read(elites)
        elif self._pair:
            self._show(elites)
        if (
            wanted_replays := (
                self._theatre.display and self._pair,
                self.seed,
                self.state.trusted,
                self.state.conditions,
            )
        ) != self._recorded:
            self._recorded, self._replays = wanted_replays, ()
            self.unload()
            if self._theatre.display and self._pair:
                self._record(self._pair)

    @work(exclusive=True, exit_on_error=False)
    async def _read(self, elites: Sequence[Elite]) -> None:
        self._pair = ()
        self._overlap.show([plain("" if elites else NO_PAIR, self.palette.muted)])
        self._pair = [await asyncio.to_thread(Subject.of, elite, live=self.state.live) for elite in elites]
        if self._pair:
            first, second = (subject.anatomy for subject in self._pair)
            names = [self.state.name_of(elite) for elite in elites]
            self._matrix.retitle(f"weights of {names[0]}, less those of {names[1]}")
            self._matrix.show(first, _difference(first, second))
        self._arrange(self._strip.current)

    def _show(self, elites: Sequence[Elite]) -> None:
        for elite, subject, card, blocks in zip(elites, self._pair, self._cards, self._blocks, strict=True):
            facts = captions.facts(elite, self.state, self.palette, short=self.size.width < WIDE)
            card.retitle(self.state.name_of(elite))
            card.show(captions.labelled(facts, self.palette))
            blocks.show(subject.anatomy)
        self._overlap.show([_overlap(*(subject.anatomy for subject in self._pair))])

    @work(exclusive=True, exit_on_error=False, group="replays")
    async def _record(self, pair: Sequence[Subject]) -> None:
        self._say("playing the episodes in Gymnasium…" if self.state.trusted else NOT_TRUSTED)
        if self.state.trusted:
            try:
                replays = [
                    await self._process.run(partial(jobs.replay, one.controller, self.seed, (), self.state.conditions))
                    for one in pair
                ]
            except NeatscopeError as error:
                self._say(str(error))
                return
            if pair is self._pair:
                self._replays = replays
                self.start(max(map(len, replays)), replays[0].steps_per_second)

    def _say(self, words: str) -> None:
        for stage in self._stages:
            stage.retitle("replay")
            stage.show(None, notice=words)

    def show_step(self, step: int) -> None:
        for stage, replay, elite in zip(self._stages, self._replays, pair_of(self.state), strict=False):
            stage.retitle(self.state.name_of(elite))
            outcome = f"return {phrases.number(replay.rewards.sum())} in {len(replay):,} steps"
            stage.caption(
                join([plain(f"seed {replay.seed}" if self.size.width >= WIDE else ""), plain(outcome)], " · ")
            )
            stage.show(replay, step)


def _difference(first: Anatomy, second: Anatomy) -> dict[Link, float]:
    """For the links whose ends the first has."""
    links = [link for link in {**first.weights, **second.weights} if all(end in first.names for end in link)]
    return {link: first.weights.get(link, 0.0) - second.weights.get(link, 0.0) for link in links}


def _overlap(first: Anatomy, second: Anatomy) -> Text:
    shared = first.weights.keys() & second.weights.keys()
    alike = sum(first.weights[link] * second.weights[link] > 0 for link in shared)
    return plain(
        f"They share {wording.plural(len(shared), 'link')}, {alike:,} with the same sign. "
        f"Left only: {len(first.weights) - len(shared):,}. Right only: {len(second.weights) - len(shared):,}."
    )
