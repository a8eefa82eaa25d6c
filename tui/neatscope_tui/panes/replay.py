"""What does it do?"""

from functools import partial
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from neatscope.analysis.anatomy import Anatomy, module_label
from neatscope.analysis.replay import Replay
from neatscope.errors import NeatscopeError
from neatscope.exports.controller import Controller
from neatscope_tui import chores
from neatscope_tui.panes.pane import Pane, Selection
from neatscope_tui.widgets.drawing import explorer_of, plain, retitle
from neatscope_tui.widgets.slider import Slider
from neatscope_tui.widgets.stage import Stage
from neatscope_tui.widgets.traces import Trace, Traces

FRAMES_PER_SECOND = 12
SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0)


class ReplayPane(Pane):
    HELP = (
        "A real Gymnasium episode. Below it are the network's outputs, and each module's activity: how far its "
        "neurons are from their means, in standard deviations. A module that is switched off has its neurons "
        "held at their means."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play_or_pause", "play", tooltip="play or pause"),
        Binding("right,l", "step(1)", "step", key_display="←→", tooltip="one step forward"),
        Binding("left,h", "step(-1)", "one step back", show=False),
        Binding("n", "seed(1)", "seed", tooltip="the next seed"),
        Binding("N", "seed(-1)", "the previous seed", show=False),
        Binding("m", "switch_off", "module off", tooltip="switch the next module off"),
        Binding("plus,equals_sign", "speed(1)", "faster", show=False),
        Binding("minus", "speed(-1)", "slower", show=False),
    ]

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self._stage = Stage(selection.subject.task.family)
        self._traces = Traces()
        self._slider = Slider(id="progress")
        self._traces.border_title = "outputs, and each module's activity"
        self._shown: object = None
        self._anatomy: Anatomy | None = None
        self._replay: Replay | None = None
        self._seed, self._speed, self._position, self._playing = 0, SPEEDS.index(1.0), 0.0, False
        self._off: int | None = None
        self._left_playing = False

    def compose(self) -> ComposeResult:
        yield self._stage
        yield self._slider
        yield self._traces

    def on_mount(self) -> None:
        self._clock = self.set_interval(1 / FRAMES_PER_SECOND, self._tick, pause=True)

    def sync(self) -> None:
        if (wanted := (self.selection.key, self.selection.live_modules)) != self._shown:
            self._shown, self._off = wanted, None
            self._load()
        elif self._left_playing:
            self._play(True)
        self._left_playing = False

    def leave(self) -> None:
        self._left_playing = self._playing
        self._play(False)

    def _load(self) -> None:
        self._replay = None
        self._play(False)
        self._traces.load((), ())
        retitle(self._stage, "replay")
        if (controller := self.selection.controller()) is None:
            self._stage.show(None, 0, "Nothing is selected. Press 2, and pick a filled cell.")
            return
        self._anatomy = Anatomy(controller.network, controller.task, live=self.selection.live_modules)
        self._stage.show(None, 0, f"This runs {controller.task.env_id}. Press space to allow it.")
        explorer_of(self).with_consent(
            [controller.task.env_id], lambda: self.run_worker(self._record(controller), exclusive=True)
        )

    async def _record(self, controller: Controller) -> None:
        assert self._anatomy
        self._stage.show(None, 0, "playing the episode in Gymnasium…")
        silenced = () if self._off is None else self._anatomy.modules[self._off].nodes
        try:
            replay = await explorer_of(self).recorder.call(partial(chores.replay, controller, self._seed, silenced))
            if not len(replay):
                raise NeatscopeError("the network's outputs are not numbers, so it cannot play")
        except NeatscopeError as error:
            self._stage.show(None, 0, str(error))
            return
        self._replay = replay
        self._traces.load(*self._measure(self._anatomy, replay))
        self._seek(0)
        self._play(self.display)

    def _measure(self, anatomy: Anatomy, replay: Replay) -> tuple[list[Trace], list[Trace]]:
        values = dict(zip(replay.nodes, np.nan_to_num(replay.activations).clip(-1e6, 1e6).T, strict=True))
        outputs = [
            Trace(anatomy.names[node], anatomy.module_of.get(node), values[node], -1.0, 1.0)
            for node in anatomy.wiring.outputs
        ]
        modules = []
        for index, module in enumerate(anatomy.modules):
            own = np.array([values[node] for node in module.nodes]).T
            activity = (np.abs(own - own.mean(axis=0)) / (own.std(axis=0) + 1e-9)).mean(axis=1) * (index != self._off)
            label = f"{module_label(index)} {'off' if index == self._off else ''}".ljust(5)
            modules.append(Trace(label, index, activity, 0.0, 1.6))
        return outputs, modules

    def _play(self, playing: bool) -> None:
        self._playing = playing
        (self._clock.resume if playing else self._clock.pause)()
        self._stage.caption(plain("" if playing or not self._replay else "paused"))

    def _seek(self, position: float) -> None:
        if (replay := self._replay) is None:
            return
        self._position = min(max(position, 0), len(replay) - 1)
        step = int(self._position)
        self._stage.show(replay, step)
        self._traces.show(step)
        self._slider.show(step / max(len(replay) - 1, 1))
        notes = [f"seed {replay.seed}", f"return {replay.rewards.sum():.1f} in {len(replay):,} steps"]
        notes += [f"module {module_label(self._off)} off"] if self._off is not None else []
        retitle(self._stage, " · ".join(notes + [f"{SPEEDS[self._speed]:g}×"] * (SPEEDS[self._speed] != 1)))

    def _tick(self) -> None:
        if self._replay and self.app.screen is self.screen:
            self._seek(self._position + SPEEDS[self._speed] * self._replay.steps_per_second / FRAMES_PER_SECOND)
            if self._position >= len(self._replay) - 1:
                self._play(False)

    def action_play_or_pause(self) -> None:
        if self._replay is None:
            self._load()
            return
        if self._position >= len(self._replay) - 1:
            self._seek(0)
        self._play(not self._playing)

    def action_step(self, steps: int) -> None:
        self._play(False)
        self._seek(int(self._position) + steps)

    def action_speed(self, change: int) -> None:
        self._speed = min(max(self._speed + change, 0), len(SPEEDS) - 1)
        self._seek(self._position)

    def action_seed(self, change: int) -> None:
        self._seed = max(self._seed + change, 0)
        self._load()

    def action_switch_off(self) -> None:
        following = 0 if self._off is None else self._off + 1
        self._off = following if self._anatomy and following < len(self._anatomy.modules) else None
        self._load()

    def on_slider_dragged(self, message: Slider.Dragged) -> None:
        if self._replay:
            self._seek(message.share * (len(self._replay) - 1))
