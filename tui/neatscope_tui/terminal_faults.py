"""Guards against what terminals do over SSH, and drawing for those that have only ASCII."""

import codecs
import os
import select
import sys
import threading
from functools import partial

from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter


def exit_with_terminal() -> None:
    """If the terminal goes away without SIGHUP, Textual spins for ever (Textualize/textual PR 6690).

    The explorer holds nothing that needs saving.
    """

    def wait_for_hang_up() -> None:
        watcher = select.poll()
        watcher.register(descriptor, select.POLLHUP)
        if any(events & (select.POLLHUP | select.POLLERR) for _, events in watcher.poll()):
            os._exit(129)

    descriptor = sys.stdin.fileno()
    threading.Thread(target=wait_for_hang_up, daemon=True).start()


def tolerate_stray_bytes() -> None:
    """An old-style mouse report past column 95 is not UTF-8, and crashes Textual (its issues 6668 and 6456)."""
    from textual.drivers import linux_driver

    vars(linux_driver)["getincrementaldecoder"] = lambda name: partial(codecs.getincrementaldecoder(name), "replace")


def _braille_as_ascii(dots: int) -> str:
    top, middle, bottom = dots & 0x09, dots & 0x36, dots & 0xC0
    if top and bottom:
        rising = (dots & 0x08 and dots & 0x40) and not (dots & 0x01 or dots & 0x80)
        falling = (dots & 0x01 and dots & 0x80) and not (dots & 0x08 or dots & 0x40)
        return "#" if dots.bit_count() > 5 else "/" if rising else "\\" if falling else "|"
    return "-" if middle else "'" if top else "." if bottom else " "


_TO_ASCII: dict[int, str | int] = {
    **dict.fromkeys(range(0x2500, 0x2580), "+"),
    **dict.fromkeys(range(0x2580, 0x25A0), "#"),
    **{0x2800 + dots: _braille_as_ascii(dots) for dots in range(256)},
    **str.maketrans("─━╸╺–−▔│┃▏▎▊▕▌▐▁▂▃▄▅▆▇", "-------||||||||__..-=="),
    **str.maketrans("▀▘▝▖▗▚▞┈", "\"'`..\\/."),
    **str.maketrans("←→↑↓◀▶▼▲●○■□◆★·…±×↺✓✗≥≤", "<>^v<>v^*o#.MC.~~x@vx><"),
    ord("🔎"): "> ",
    ord("⭘"): "o",
}


class AsciiFilter(LineFilter):
    """Replaces drawing characters wherever they come from. Letters of any script stay as they are."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text.translate(_TO_ASCII), style, control) for text, style, control in segments]
