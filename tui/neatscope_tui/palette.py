"""The explorer's colours, for dark and light themes and for terminals with few colours or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from rich.color import Color
from rich.style import Style
from textual.color import Gradient
from textual.theme import Theme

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
VIRIDIS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
RAMP_STEPS = 32
SIGNED_STEPS = 17  # an odd number, so that one step stands for zero
GLOW_STEPS = 5
TINT = 0.2  # how much of a curve's colour its band has
SHADES = "░▒▓█"
ASCII_SHADES = ":-=+*%#@"

# Okabe and Ito's colours, which stay apart for colour-blind readers, and then lighter ones.
DARK_MODULES = ("#56b4e9", "#e69f00", "#2fbf94", "#cc79a7", "#f0763a", "#7f9cf5", "#c8bc30", "#b08fe8")
LIGHT_MODULES = ("#0072b2", "#b36b00", "#007a59", "#b0447f", "#c43c00", "#4b4bc8", "#7a7000", "#6b4fb3")
ANSI_MODULES = ("cyan", "yellow", "green", "magenta", "red", "blue")
ANSI_RAMP = ("blue", "cyan", "green", "yellow")

# What a scene is made of: on a dark background, on a light one, and with few colours. No body has a module's colour.
MATERIALS = {
    "soil": ("#26332a", "#d5e3cf", None),
    "ground": ("#5f875f", "#6b9a5b", "green"),
    "obstacle": ("#875f5f", "#a8806b", "red"),
    "marker": ("#d7d75f", "#b8a000", "yellow"),
    "flame": ("#ff5f3c", "#e8501e", "red"),
    "far limb": ("#767684", "#a4a4b0", "blue"),
    "body": ("#b4b4c8", "#62627a", "default"),
    "near limb": ("#f0f0f0", "#30303a", "default"),
}

Swatch = tuple[str, Style]  # the character that fills a cell, and its style


@dataclass(frozen=True, eq=False)
class Palette:
    muted: Style
    faint: Style
    accent: Style
    good: Style
    bad: Style
    selected: Style
    positive: Style
    negative: Style
    modules: Sequence[Style]  # also for curves
    bands: Sequence[Swatch]  # for the room around each of those curves
    glows: Sequence[Sequence[Style]]  # each module's block, from dark to lit
    ramp: Sequence[Swatch]  # from low to high
    signed_ramp: Sequence[Swatch]  # from the most negative to the most positive
    materials: Mapping[str, Color | None]  # None is not drawn
    full_colour: bool

    def module(self, index: int | None) -> Style:
        return self.faint if index is None else self.modules[index % len(self.modules)]

    def band(self, index: int) -> Swatch:
        return self.bands[index % len(self.bands)]

    def block(self, index: int, light: float = 1.0) -> Style:
        """A module's colour as a background. `light` goes from 0 to 1."""
        steps = self.glows[index % len(self.glows)]
        return steps[_step(light, len(steps))]

    def shade(self, share: float) -> Swatch:
        """For a share from 0 to 1."""
        return self.ramp[_step(share, len(self.ramp))]

    def signed_shade(self, share: float) -> Swatch:
        """For a share from -1 to 1."""
        return self.signed_ramp[_step((share + 1) / 2, len(self.signed_ramp))]

    def state(self, state: str) -> Style:
        if state == "running":
            return self.good
        if state in ("compiling", "paused"):
            return self.accent
        return self.bad if state in ("crashed", "damaged", "unreadable") else self.muted


def _step(share: float, steps: int) -> int:
    return min(max(int(share * steps), 0), steps - 1)


def _backgrounds(stops: Sequence[str], steps: int) -> list[Style]:
    """Evenly along a gradient, each with black or white for its text."""
    gradient = Gradient.from_colors(*stops)
    colours = [gradient.get_color(step / (steps - 1)) for step in range(steps)]
    return [Style(color="#000000" if one.brightness > 0.5 else "#ffffff", bgcolor=one.rich_color) for one in colours]


@cache
def make_palette(*, dark: bool, ansi: bool, ascii_only: bool) -> Palette:
    shades = ASCII_SHADES if ascii_only else SHADES
    return _few_colours(shades) if ansi else _full_colour(dark, shades if ascii_only else " ")


def _few_colours(shades: str) -> Palette:
    """The characters alone carry each ramp."""
    modules = [Style(color=name) for name in ANSI_MODULES]
    negative, positive, strong = Style(color="cyan"), Style(color="red"), Style(reverse=True, bold=True)
    return Palette(
        muted=Style(),
        faint=Style(dim=True),
        accent=Style(color="yellow", bold=True),
        good=Style(color="green"),
        bad=Style(color="red", bold=True),
        selected=Style(reverse=True),
        positive=positive,
        negative=negative,
        modules=modules,
        bands=[(":", style + Style(dim=True)) for style in modules],
        glows=[[style, style + strong] for style in modules],
        ramp=[(shade, Style(color=ANSI_RAMP[i * len(ANSI_RAMP) // len(shades)])) for i, shade in enumerate(shades)],
        signed_ramp=[
            ("-", negative + strong),
            ("-", negative),
            (".", Style(dim=True)),
            ("+", positive),
            ("+", positive + strong),
        ],
        materials={name: Color.parse(colour) if colour else None for name, (_, _, colour) in MATERIALS.items()},
        full_colour=False,
    )


def _full_colour(dark: bool, shades: str) -> Palette:
    theme, modules = (DARK, DARK_MODULES) if dark else (LIGHT, LIGHT_MODULES)
    page, panel = str(theme.background), str(theme.panel)
    negative, positive = ("#4aa3ff", "#ff6e4a") if dark else ("#1f66c1", "#c8381a")
    return Palette(
        muted=Style(color="#949494" if dark else "#6c6c6c"),
        faint=Style(color="#585858" if dark else "#a8a8a8"),
        accent=Style(color=theme.accent, bold=True),
        good=Style(color=theme.success),
        bad=Style(color=theme.error),
        selected=Style(bgcolor="#3a3a3a" if dark else "#d0d0d0", bold=True),
        positive=Style(color=positive),
        negative=Style(color=negative),
        modules=[Style(color=colour) for colour in modules],
        bands=[(" ", Style(bgcolor=Gradient.from_colors(page, colour).get_rich_color(TINT))) for colour in modules],
        glows=[_backgrounds((panel, colour), GLOW_STEPS + 1)[1:] for colour in modules],
        ramp=[
            (shades[step * len(shades) // RAMP_STEPS], style)
            for step, style in enumerate(_backgrounds(VIRIDIS, RAMP_STEPS))
        ],
        signed_ramp=[(" ", style) for style in _backgrounds((negative, panel, positive), SIGNED_STEPS)],
        materials={name: Color.parse(colours[0] if dark else colours[1]) for name, colours in MATERIALS.items()},
        full_colour=True,
    )
