"""Takes pictures of the real explorer: `python docs/screenshot.py RUN OUT.png 120x34 [KEY...]`.

RUN is a run, a study, a controller file, or `-` for none. A key may also be `wait:SECONDS`, `until:WORDS`, or
`shot:OUT.png` for a picture along the way. Set ASCII=1 for `--ascii`, and FEW=1 for 16 colours.
"""

import asyncio
import os
import sys
from pathlib import Path

from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.terminal_theme import MONOKAI

from neatscope.analysis.controller import Controller
from neatscope.runs.folder import find_session
from neatscope_tui.app import Explorer
from neatscope_tui.widgets.pixels import QUADRANTS
from neatscope_tui.widgets.traces import LEVELS

WIDTH, HEIGHT = 10, 20  # of a character, in pixels
FONTS = [
    ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", f"DejaVuSansMono{weight}.ttf"), 16.6)
    for weight in ("", "-Bold")
]
BRAILLE_DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]


def draw_letter(pen, x, y, letter, ink, bold):
    """Blocks and braille are drawn to fill their cell, as a terminal draws them."""
    if letter in QUADRANTS:
        for bit in range(4):
            if QUADRANTS.index(letter) >> bit & 1:
                left, top = x + bit % 2 * WIDTH / 2, y + bit // 2 * HEIGHT / 2
                pen.rectangle((left, top, left + WIDTH / 2 - 1, top + HEIGHT / 2 - 1), ink)
    elif letter in LEVELS:
        pen.rectangle((x, y + HEIGHT * (7 - LEVELS.index(letter)) / 8, x + WIDTH - 1, y + HEIGHT - 1), ink)
    elif "\u2800" <= letter <= "\u28ff":
        for bit, (column, row) in enumerate(BRAILLE_DOTS):
            if ord(letter) >> bit & 1:
                pen.circle((x + (column + 0.5) * WIDTH / 2, y + (row + 0.5) * HEIGHT / 4), 1.4, ink)
    else:
        pen.text((x, y), letter, ink, FONTS[bold])


def lines_of(app):
    return app.screen._compositor.render_strips()


def save(app, out):
    image = Image.new("RGB", (app.size.width * WIDTH, app.size.height * HEIGHT))
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(lines_of(app)):
        x, y = 0, row * HEIGHT
        for text, style, _ in line:
            ink = style.color.get_truecolor(MONOKAI) if style and style.color else MONOKAI.foreground_color
            paper = style.bgcolor.get_truecolor(MONOKAI, False) if style and style.bgcolor else MONOKAI.background_color
            if style and style.dim:
                ink = tuple((own + other) // 2 for own, other in zip(ink, paper, strict=True))
            if style and style.reverse:
                ink, paper = paper, ink
            pen.rectangle((x, y, x + cell_len(text) * WIDTH, y + HEIGHT - 1), tuple(paper))
            for letter in text:
                draw_letter(pen, x, y, letter, tuple(ink), bool(style and style.bold))
                x += cell_len(letter) * WIDTH
    image.save(out, optimize=True)


async def main(name, out, size, *keys):
    if name.endswith(".json"):
        subject = Controller.of_file(Path(name))
    else:
        subject = None if name == "-" else find_session(name, studies=None)
    few_colours = "FEW" in os.environ or "NO_COLOR" in os.environ
    app = Explorer(subject, ascii_only="ASCII" in os.environ, few_colours=few_colours)
    async with app.run_test(size=tuple(map(int, size.split("x"))), notifications=True) as pilot:
        for key in ("wait:0.5", *keys, f"shot:{out}"):
            kind, _, value = key.partition(":")
            if kind == "shot":
                await pilot.pause(0.3)
                save(app, value)
            elif kind == "until":
                async with asyncio.timeout(120):
                    while not any(value in line.text for line in lines_of(app)):
                        await pilot.pause(0.2)
            else:
                await (pilot.pause(float(value)) if kind == "wait" else pilot.press(key))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
