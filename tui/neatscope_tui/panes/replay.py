"""What does it do, and which part does it?"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from neatscope.analysis.anatomy import Anatomy, module_label
from neatscope.analysis.replay import Replay
from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Floats
from neatscope_tui import jobs, phrases
from neatscope_tui.background import WorkerProcess
from neatscope_tui.panes.pane import NOT_TRUSTED, NOTHING_SELECTED, ROOMY, Subject
from neatscope_tui.panes.playback import PlaybackPane
from neatscope_tui.widgets.blocks import Blocks
from neatscope_tui.widgets.stage import Stage
from neatscope_tui.widgets.traces import Trace, Traces

FULL_ACTIVITY = 1.6  # standard deviations, at which a module is fully lit
LIGHT_LEVELS = 4
LARGEST_SIGNAL = 1e6
FEWEST_INPUTS = 2  # that are traced
LINES_PER_TRACE = 5  # of the pane, for each line of traces


class ReplayPane(PlaybackPane):
    HELP = (
        "A real Gymnasium episode. Below it are the network's outputs, when each foot is down, and some of its "
        "inputs, the most influential first. A module lights up with its activity: how far its neurons are from "
        "their means. One that is switched off has its neurons held at their means."
    )
    TERMS = ("module", "Q", "live Q", "z", "held out")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "switch_off", "module off", tooltip="switch the next module off"),
        Binding("c", "conditions", "conditions", tooltip="replay under other conditions: gravity, wind, terrain"),
        Binding("down,j", "scroll_inputs(1)", "inputs", key_display="↑↓", tooltip="trace the next input"),
        Binding("up,k", "scroll_inputs(-1)", "trace the previous input", show=False),
    ]

    def __init__(self, process: WorkerProcess) -> None:
        super().__init__()
        self._process = process
        self._loaded: object = None
        self._subject: Subject | None = None
        self._replay: Replay | None = None
        self._activities: Sequence[Floats] = ()
        self._off: int | None = None
        self._first_input = 0
        self._stage, self._blocks = Stage(id="stage"), Blocks(id="lights")
        self._outputs, self._inputs = Traces("outputs", id="outputs"), Traces("inputs", id="senses")

    def compose(self) -> ComposeResult:
        yield Container(self._stage, self._blocks, id="theatre", classes="row")
        yield self.slider
        yield Container(self._outputs, self._inputs, id="traces", classes="row")

    def on_resize(self) -> None:
        self._load_traces()

    def restyle(self) -> None:
        subject = self.state.subject
        if (subject and subject.key) != (self._subject and self._subject.key):
            self._subject, self._off, self._first_input = subject, None, 0
        if (
            wanted := (subject and subject.key, self.seed, self._off, self.state.conditions, self.state.trusted)
        ) != self._loaded:
            self._loaded, self._replay = wanted, None
            self.unload()
            self._load_traces()
            self._stage.retitle("replay")
            self._stage.caption("")
            self.refresh_bindings()
            if subject and self.state.trusted:
                self._record(subject)
            else:
                self._stage.show(None, notice=NOT_TRUSTED if subject else NOTHING_SELECTED)

    @work(exclusive=True, exit_on_error=False)
    async def _record(self, subject: Subject) -> None:
        self._stage.show(None, notice="playing the episode in Gymnasium…")
        silenced = () if self._off is None else subject.anatomy.modules[self._off].nodes
        try:
            replay = await self._process.run(
                partial(jobs.replay, subject.controller, self.seed, silenced, self.state.conditions)
            )
        except NeatscopeError as error:
            self._stage.show(None, notice=str(error))
            return
        if subject is self._subject:
            self._replay = replay
            self._activities = _activities(subject.anatomy, replay, self._off)
            self._load_traces()
            self.start(len(replay), replay.steps_per_second)

    def _load_traces(self) -> None:
        replay, anatomy = self._replay, self._subject.anatomy if self._subject else None
        # An environment that cannot draw itself leaves all the room to its traces.
        self.set_class(bool(replay and not (replay.scene or replay.pictures)), "undrawn")
        self._blocks.display = bool(anatomy and len(anatomy.modules) > 1) and self.size.width >= ROOMY
        self.query_one("#traces").display = bool(replay)
        if replay is None or anatomy is None:
            self._blocks.show(anatomy)
            return
        signals = _signals(replay)

        def trace(node: int) -> Trace:
            values = signals[node]
            return Trace(anatomy.names[node], anatomy.module_of.get(node), values, values.min(), values.max())

        feet = replay.scene.feet if replay.scene else ()
        gait = [Trace(foot, None, replay.contacts[:, index], 0.0, 1.0, True) for index, foot in enumerate(feet)]
        left = [*map(trace, anatomy.wiring.outputs), *gait]
        modules = [
            Trace(
                f"module {module_label(index)}" + (" off" if index == self._off else ""),
                index,
                values,
                0.0,
                FULL_ACTIVITY,
            )
            for index, values in enumerate(self._activities)
        ]
        lines = (
            self.size.height - 3 if self.has_class("undrawn") else max(len(left), self.size.height // LINES_PER_TRACE)
        )
        if len(modules) < 2:
            modules = []
        elif len(left) + len(modules) <= lines:
            left, modules = left + modules, []
        else:
            modules = [] if self._blocks.display else modules[: lines - FEWEST_INPUTS]
        inputs = _by_influence(anatomy, signals)
        room = max(lines - len(modules), FEWEST_INPUTS)
        self._first_input = max(min(self._first_input, len(inputs) - room), 0)
        shown = inputs[self._first_input : self._first_input + room]
        tallest = min(max(len(left), len(modules) + len(shown)), self.size.height // 2)
        self.query_one("#traces").styles.height = "1fr" if self.has_class("undrawn") else tallest + 2
        self._outputs.load(left)
        self._outputs.retitle("outputs and gait" if gait else "outputs")
        self._inputs.load([*modules, *map(trace, shown)])
        which = f"inputs {self._first_input + 1}–{self._first_input + len(shown)} of {len(inputs)}"
        self._inputs.retitle(f"activity, and {which}" if modules else which)

    def show_step(self, step: int) -> None:
        if (replay := self._replay) is None or self._subject is None:
            return
        notes = [f"seed {replay.seed}", f"return {phrases.number(replay.rewards.sum())} in {len(replay):,} steps"]
        if self._off is not None:
            notes.append(f"module {module_label(self._off)} off")
        title = " · ".join([*notes, *(f"{key}={value}" for key, value in self.state.conditions.items())])
        self._stage.retitle(title)
        self._stage.caption(self.pace)
        if self.has_class("undrawn"):
            self._outputs.retitle(title)
        else:
            self._stage.show(replay, step)
        self._outputs.show(step)
        self._inputs.show(step)
        lights = [
            round(min(values[step] / FULL_ACTIVITY, 1) * LIGHT_LEVELS) / LIGHT_LEVELS for values in self._activities
        ]
        self._blocks.show(self._subject.anatomy, lights=lights)

    def action_switch_off(self) -> None:
        following = 0 if self._off is None else self._off + 1
        self._off = following if self._subject and following < len(self._subject.anatomy.modules) else None
        self.restyle()

    def action_scroll_inputs(self, step: int) -> None:
        self._first_input += step
        self._load_traces()

    def action_conditions(self) -> None:
        self.post_message(self.ConditionsWanted())


def _signals(replay: Replay) -> dict[int, Floats]:
    values = np.nan_to_num(replay.activations).clip(-LARGEST_SIGNAL, LARGEST_SIGNAL)
    return dict(zip(replay.nodes, values.T, strict=True))


def _activities(anatomy: Anatomy, replay: Replay, off: int | None) -> list[Floats]:
    """For each module and step, how many standard deviations its neurons are from their means."""
    signals, activities = _signals(replay), []
    for index, module in enumerate(anatomy.modules):
        own = np.array([signals[node] for node in module.nodes]).T
        activity = (np.abs(own - own.mean(axis=0)) / (own.std(axis=0) + 1e-9)).mean(axis=1)
        activities.append(np.zeros_like(activity) if index == off else activity)
    return activities


def _by_influence(anatomy: Anatomy, signals: Mapping[int, Floats]) -> list[int]:
    """The inputs, by the sum of their effective weights in this episode."""
    weight_of = dict.fromkeys(anatomy.wiring.inputs, 0.0)
    for link in anatomy.live_edges:
        if link[0] in weight_of:
            weight_of[link[0]] += abs(anatomy.weights[link])
    return sorted(weight_of, key=lambda node: -weight_of[node] * float(signals[node].std()))
