"""What does it do, and which part does it?"""

from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from neatscope.analysis.anatomy import module_label
from neatscope.analysis.replay import Replay
from neatscope.errors import NeatscopeError
from neatscope_tui import jobs, phrases
from neatscope_tui.background import WorkerProcess
from neatscope_tui.panes.episode import EpisodeTraces
from neatscope_tui.panes.pane import NOT_TRUSTED, NOTHING_SELECTED, ROOMY, Subject
from neatscope_tui.panes.playback import PlaybackPane
from neatscope_tui.widgets.blocks import Blocks
from neatscope_tui.widgets.stage import Stage
from neatscope_tui.widgets.traces import Traces

FRAME = 2  # lines of a panel's border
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
        self._traces: EpisodeTraces | None = None
        self._off: int | None = None
        self._first_input = 0
        self._stage, self._blocks = Stage(id="stage"), Blocks(id="lights")
        self._outputs, self._inputs = Traces("outputs", id="outputs"), Traces("inputs", id="senses")
        self._strips = Container(self._outputs, self._inputs, classes="row")

    def compose(self) -> ComposeResult:
        yield Container(self._stage, self._blocks, id="theatre", classes="row")
        yield self.slider
        yield self._strips

    def on_resize(self) -> None:
        self._arrange()

    def restyle(self) -> None:
        subject = self.state.subject
        if (subject and subject.key) != (self._subject and self._subject.key):
            self._subject, self._off, self._first_input = subject, None, 0
        if (
            wanted := (subject and subject.key, self.seed, self._off, self.state.conditions, self.state.trusted)
        ) != self._loaded:
            self._loaded, self._replay, self._traces = wanted, None, None
            self.unload()
            self._arrange()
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
            self._traces = EpisodeTraces(subject.anatomy, replay, self._off)
            self._arrange()
            self.start(len(replay), replay.steps_per_second)

    def _arrange(self) -> None:
        replay, anatomy = self._replay, self._subject.anatomy if self._subject else None
        # An environment that cannot draw itself leaves all the room to its traces.
        self.set_class(bool(replay and not (replay.scene or replay.pictures)), "undrawn")
        self._blocks.display = bool(anatomy and len(anatomy.modules) > 1) and self.size.width >= ROOMY
        self._strips.display = self._traces is not None
        if self._traces:
            self._share_out(self._traces)
        else:
            self._blocks.show(anatomy)

    def _share_out(self, traces: EpisodeTraces) -> None:
        """The modules go under the outputs if they fit there; or else, if they have no blocks, above the inputs."""
        left, right = [*traces.outputs, *traces.gait], []
        undrawn = self.has_class("undrawn")
        lines = self.size.height - FRAME - 1 if undrawn else max(len(left), self.size.height // LINES_PER_TRACE)
        modules = traces.modules if len(traces.modules) > 1 else []
        if len(left) + len(modules) <= lines:
            left += modules
        elif not self._blocks.display:
            right += modules[: lines - FEWEST_INPUTS]
        room = max(lines - len(right), FEWEST_INPUTS)
        first = self._first_input = max(min(self._first_input, len(traces.inputs) - room), 0)
        inputs = traces.inputs[first : first + room]
        which = f"inputs {first + 1}–{first + len(inputs)} of {len(traces.inputs)}"
        self._inputs.retitle(f"activity, and {which}" if right else which)
        self._inputs.load(right + inputs)
        self._outputs.retitle("outputs and gait" if traces.gait else "outputs")
        self._outputs.load(left)
        tallest = min(max(len(left), len(right + inputs)), self.size.height // 2)
        self._strips.styles.height = "1fr" if undrawn else tallest + FRAME

    def show_step(self, step: int) -> None:
        if (replay := self._replay) is None or self._subject is None or self._traces is None:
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
        self._blocks.show(self._subject.anatomy, lights=self._traces.lights(step))

    def action_switch_off(self) -> None:
        self._off = self._subject.module_after(self._off) if self._subject else None
        self.restyle()

    def action_scroll_inputs(self, step: int) -> None:
        self._first_input += step
        self._arrange()

    def action_conditions(self) -> None:
        self.post_message(self.ConditionsWanted())
