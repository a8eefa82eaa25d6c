"""Breaks into code that does not return, such as a user's descriptor that hangs."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

POLL_SECONDS = 0.5
WAKE = signal.SIGURG  # Nothing else uses it, and it is harmless if it comes late.


@contextmanager
def breaking_in(when: Callable[[], bool], error: type[BaseException]) -> Iterator[None]:
    """Raises `error` inside the block as soon as `when()` holds. Only Python's main thread can be broken into."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    over, main_thread = threading.Event(), threading.get_ident()

    def watch() -> None:
        while not over.wait(POLL_SECONDS):
            if when():
                signal.pthread_kill(main_thread, WAKE)

    def break_in(*_: object) -> None:
        if not over.is_set() and when():
            raise error

    previous = signal.signal(WAKE, break_in)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        over.set()
        signal.signal(WAKE, previous)
