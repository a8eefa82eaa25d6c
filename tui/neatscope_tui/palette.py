"""The explorer's colours, for dark and light themes and for terminals with few colours or none."""

from dataclasses import dataclass
from functools import cache

from rich.color import Color
from rich.style import Style
from textual.theme import Theme

from neatscope.analysis.anatomy import MODULE_COLOURS

# The backgrounds are greys that a 256-colour terminal has too.
DARK = Theme(
    "dark", primary="#56b4e9", secondary="#009e73", accent="#e6b450", foreground="#d0d0d0", background="#121212",
    surface="#1c1c1c", panel="#262626", success="#5fd787", warning="#e6b450", error="#ff6b6b",
    variables={"frame": "#4e4e4e"},
)  # fmt: skip
LIGHT = Theme(
    "light", primary="#0072b2", secondary="#007a59", accent="#a85f00", foreground="#262626", background="#ffffff",
    surface="#eeeeee", panel="#e4e4e4", success="#007a3d", warning="#a85f00", error="#c62828", dark=False,
    variables={"frame": "#b2b2b2"},
)  # fmt: skip

# Nine stops of viridis (van der Walt and Smith), which is perceptually uniform.
_VIRIDIS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
_RAMP_STEPS = 48
_SHADES, _ASCII_SHADES = "░▒▓█", ":-=+*%#@"
_ANSI_RAMP = ("blue", "cyan", "green", "yellow")
_ANSI_MODULES = ("cyan", "yellow", "green", "magenta", "red", "blue")
_LIGHT_MODULES = ("#0072b2", "#b36b00", "#007a59", "#b0447f", "#c43c00", "#4b4bc8", "#7a7000", "#6b4fb3")


@dataclass(frozen=True)
class Palette:
    muted: Style
    faint: Style
    accent: Style
    good: Style
    bad: Style
    selected: Style
    modules: tuple[Style, ...]
    ramp: tuple[tuple[str, Style], ...]  # from low to high: the character that fills a cell, and its style

    def module(self, index: int | None) -> Style:
        return self.faint if index is None else self.modules[index % len(self.modules)]

    def shade(self, share: float) -> tuple[str, Style]:
        return self.ramp[min(max(int(share * len(self.ramp)), 0), len(self.ramp) - 1)]

    def state(self, state: str) -> Style:
        styles = {
            "running": self.good,
            "compiling": self.accent,
            "paused": self.accent,
            "crashed": self.bad,
            "invalid": self.bad,
        }
        return styles.get(state, self.muted)


def _viridis(share: float) -> Color:
    place = share * (len(_VIRIDIS) - 1)
    index = min(int(place), len(_VIRIDIS) - 2)
    low, high = (Color.parse(stop).get_truecolor() for stop in _VIRIDIS[index : index + 2])
    return Color.from_rgb(*(a + (b - a) * (place - index) for a, b in zip(low, high, strict=True)))


@cache
def make_palette(*, dark: bool, ansi: bool, ascii_only: bool) -> Palette:
    """With few colours, the characters alone carry the ramp."""
    shades = _ASCII_SHADES if ascii_only else _SHADES
    if ansi:
        ramp = tuple((shade, Style(color=_ANSI_RAMP[i * 4 // len(shades)])) for i, shade in enumerate(shades))
        muted = Style()
        accent = Style(color="yellow", bold=True)
        good = Style(color="green")
        bad = Style(color="red", bold=True)
        modules = tuple(Style(color=name) for name in _ANSI_MODULES)
        return Palette(muted, Style(dim=True), accent, good, bad, Style(reverse=True), modules, ramp)

    def step(share: float) -> tuple[str, Style]:
        fill = shades[min(int(share * len(shades)), len(shades) - 1)] if ascii_only else " "
        return fill, Style(color="#000000" if share > 0.55 else "#ffffff", bgcolor=_viridis(share))

    theme = DARK if dark else LIGHT
    return Palette(
        Style(color="#949494" if dark else "#6c6c6c"),
        Style(color="#585858" if dark else "#a8a8a8"),
        Style(color=theme.accent, bold=True),
        Style(color=theme.success),
        Style(color=theme.error),
        Style(bgcolor="#3a3a3a" if dark else "#d0d0d0", bold=True),
        tuple(Style(color=colour) for colour in (MODULE_COLOURS if dark else _LIGHT_MODULES)),
        tuple(step(i / (_RAMP_STEPS - 1)) for i in range(_RAMP_STEPS)),
    )
