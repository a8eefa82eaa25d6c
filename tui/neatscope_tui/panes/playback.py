"""What the panes that play episodes share: a clock, and the keys that steer it."""

from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType

from neatscope_tui.panes.pane import Pane
from neatscope_tui.widgets.slider import Slider

FRAMES_PER_SECOND = 12
SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0)


class PlaybackPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play_or_pause", "play", tooltip="play or pause"),
        Binding("right,l", "step(1)", "one step forward", show=False),
        Binding("left,h", "step(-1)", "one step back", show=False),
        Binding("n", "seed(1)", "seed", tooltip="the next seed"),
        Binding("N", "seed(-1)", "the previous seed", show=False),
        Binding("plus,equals_sign", "speed(1)", "faster", show=False),
        Binding("minus", "speed(-1)", "slower", show=False),
        Binding("y", "ask_for_trust", "allow", tooltip="allow the run's own code, which a replay needs"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.seed = 0
        self.slider = Slider(id="progress")
        self._steps, self._steps_per_second = 0, 1.0
        self._position, self._speed = 0.0, SPEEDS.index(1.0)
        self._playing = self._left_playing = False

    def show_step(self, step: int) -> None:
        raise NotImplementedError

    def on_mount(self) -> None:
        self._clock = self.set_interval(1 / FRAMES_PER_SECOND, self._tick, pause=True)

    def start(self, steps: int, steps_per_second: float) -> None:
        self._steps, self._steps_per_second = steps, steps_per_second
        self._left_playing = not self.display
        self._play(self.display)
        self._seek(0)

    def unload(self) -> None:
        self._steps = 0
        self._play(False)

    def leave(self) -> None:
        self._left_playing = self._playing
        self._play(False)

    def on_show(self) -> None:
        if self._left_playing:
            self._left_playing = False
            self._play(True)

    @property
    def step(self) -> int:
        return int(self._position)

    @property
    def pace(self) -> str:
        """For a caption; empty at the usual speed."""
        return "paused" if not self._playing else "" if SPEEDS[self._speed] == 1 else f"{SPEEDS[self._speed]:g}×"

    def _play(self, playing: bool) -> None:
        self._playing = playing and self._steps > 0
        (self._clock.resume if self._playing else self._clock.pause)()

    def _seek(self, position: float) -> None:
        if self._steps:
            self._position = min(max(position, 0), self._steps - 1)
            self.slider.share = self.step / max(self._steps - 1, 1)
            self.show_step(self.step)

    def _tick(self) -> None:
        if self.screen.is_active:
            following = self._position + SPEEDS[self._speed] * self._steps_per_second / FRAMES_PER_SECOND
            self._play(following < self._steps - 1)
            self._seek(following)

    def action_play_or_pause(self) -> None:
        if not self.state.trusted:
            self.action_ask_for_trust()
        self._play(not self._playing)
        self._seek(0 if self._playing and self._position >= self._steps - 1 else self._position)

    def action_step(self, steps: int) -> None:
        self._play(False)
        self._seek(self.step + steps)

    def action_speed(self, change: int) -> None:
        self._speed = min(max(self._speed + change, 0), len(SPEEDS) - 1)
        self._seek(self._position)

    def action_seed(self, change: int) -> None:
        self.seed = max(self.seed + change, 0)
        self.restyle()

    @on(Slider.Dragged)
    def _drag(self, message: Slider.Dragged) -> None:
        self._seek(message.share * (self._steps - 1))
