"""Someone at the explorer's keyboard. `UPDATE_SNAPSHOTS=1` rewrites the stored screens; read the difference first."""

import asyncio
import os
import re
import time
from contextlib import asynccontextmanager
from functools import wraps

from neatscope_tui.app import Explorer
from support import PATIENCE, ROOT

SNAPSHOTS = ROOT / "tests" / "tui" / "snapshots"


def in_loop(test):
    return wraps(test)(lambda *args, **kwargs: asyncio.run(test(*args, **kwargs)))


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()) + "\n"

    async def sees(self, words):
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(words, self.screen())):
            assert time.monotonic() < deadline, f"{words} is not in\n{self.screen()}"
            await asyncio.sleep(0.1)
        return found

    async def presses(self, keys, then=""):
        await self.pilot.press(*keys.split())
        return await self.sees(then)

    async def types(self, text, then=""):
        await self.pilot.press(*text)
        return await self.sees(then)

    async def clicks(self, words, times=1):
        found = await self.sees(words)
        before = self.screen()[: found.start()].split("\n")
        await self.pilot.click(offset=(len(before[-1]), len(before) - 1), times=times)

    async def matches(self, name):
        def steady():
            """Without the folder and the dates, which differ by machine."""
            return re.sub(r" in /\S*|\d\d:\d\d|\d\d [A-Z][a-z]{2}\b ?|[A-Z][a-z]{2} \d{4}", "", self.screen())

        path = SNAPSHOTS / "{}-{}x{}.txt".format(name, *self.app.size)
        if os.environ.get("UPDATE_SNAPSHOTS"):
            await self.pilot.pause(1.5)
            path.write_text(steady(), encoding="utf-8")
        deadline = time.monotonic() + 20
        while steady() != path.read_text(encoding="utf-8") and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
        assert steady() == path.read_text(encoding="utf-8")


@asynccontextmanager
async def explorer(subject=None, size=(80, 24)):
    async with Explorer(subject, few_colours=True).run_test(size=size, notifications=True) as pilot:
        yield User(pilot)
