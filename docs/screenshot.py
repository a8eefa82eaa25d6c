"""Takes pictures of the real explorer: `python docs/screenshot.py RUN OUT.png 120x34 [KEY...]`.

A key may also be `wait:SECONDS`, or `shot:OUT.png` for a picture along the way.
"""

import asyncio
import html
import os
import re
import sys
from pathlib import Path

import resvg_py

from neatscope.runs.folder import find_session
from neatscope_tui.app import Explorer


def by_character(run):
    """A run with braille in it would all be set in a fallback font, and lose its alignment."""
    text = html.unescape(run[5])
    if not re.search("[\u2800-\u28ff]", text):
        return run[0]
    width = float(run[4]) / len(text)
    return "".join(
        f'<text class="{run[1]}" x="{float(run[2]) + i * width}" y="{run[3]}">{html.escape(letter)}</text>'
        for i, letter in enumerate(text)
    )


def save(app, out):
    svg = re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(title="neatscope"), flags=re.DOTALL)
    svg = re.sub(
        r'<text class="([^"]+)" x="([^"]+)" y="([^"]+)" textLength="([^"]+)"[^>]*>([^<]*)</text>', by_character, svg
    )
    Path(out).write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=svg.replace("Fira Code", "DejaVu Sans Mono"))))


async def main(name, out, size, *keys):
    subject = None if name == "-" else find_session(name, studies=None)
    app = Explorer(
        subject, ascii_only="ASCII" in os.environ, few_colours="FEW" in os.environ or "NO_COLOR" in os.environ
    )
    async with app.run_test(size=tuple(map(int, size.split("x"))), notifications=True) as pilot:
        for key in ("wait:0.5", *keys, "wait:0.3", f"shot:{out}"):
            kind, _, value = key.partition(":")
            if kind == "shot":
                save(app, value)
            else:
                await (pilot.pause(float(value)) if kind == "wait" else pilot.press(key))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
