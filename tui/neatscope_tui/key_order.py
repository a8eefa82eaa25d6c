"""Keys that arrive in one burst, as they do over a slow link, act in the order in which they were typed."""

import asyncio
from contextlib import suppress

from textual import events
from textual.app import App

PATIENCE_SECONDS = 1.0  # for a widget to finish with one key


class OrderedKeysApp(App[None]):
    """Textual hands a whole burst to the focused widget, and runs each key's binding only when it has bubbled back.

    So Ctrl-U would act after the letters that follow it, and what is typed for a form would miss it. This app runs
    a binding at once, and lets its messages arrive before it takes the next key. `_check_bindings` is private.
    """

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key) or event.is_forwarded:
            await super().on_event(event)
            return
        if not (await self._check_bindings(event.key, priority=True) or await self._check_bindings(event.key)):
            await super().on_event(event)
        for node in (self.focused or self.screen).ancestors_with_self[:-1]:
            done = asyncio.Event()
            if node.call_later(done.set):
                with suppress(TimeoutError):
                    await asyncio.wait_for(done.wait(), PATIENCE_SECONDS)
