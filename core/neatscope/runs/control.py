"""Who is working on a run or a study, and the requests left for them.

Both live in small files beside the run, so that they work while the database is held or the disk is full.
"""

import errno
import fcntl
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, Self

from neatscope.errors import NeatscopeError
from neatscope.writing import refuse_link

Request = Literal["pause", "stop"]

HEARTBEAT_SECONDS = 5
SILENCE_SECONDS = 120  # before a runner on another host counts as dead; its clock may be off
LOCK_TRIES = 10  # A reader holds the lock for an instant while it looks.
CONTROL_ENDINGS = ("lock", "pause", "stop")
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def _beside(path: Path, ending: str) -> Path:
    real = path.resolve()
    return real.with_name(f"{real.name}.{ending}")


def _read_lock(descriptor: int) -> tuple[str, str]:
    """The owner's host, and the reason for its crash if it left one."""
    host, _, words = os.pread(descriptor, 4096, 0).decode(errors="replace").partition("\n")
    return host.rpartition(" ")[0], words


def _alive_elsewhere(descriptor: int) -> bool:
    """File locks do not always reach across a network file system, so the lock file's age stands in."""
    host, words = _read_lock(descriptor)
    recent = time.time() - os.fstat(descriptor).st_mtime < SILENCE_SECONDS
    return recent and not words and host not in ("", socket.gethostname())


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_owned(path: Path) -> bool:
    try:
        with _beside(path, "lock").open("rb") as lock:
            return not _try_lock(lock.fileno(), fcntl.LOCK_SH) or _alive_elsewhere(lock.fileno())
    except OSError as error:
        if error.errno in (errno.ENOENT, *_NO_LOCKS):
            return False
        raise


def crash_reason(path: Path) -> str:
    with suppress(FileNotFoundError), _beside(path, "lock").open("rb") as lock:
        return _read_lock(lock.fileno())[1]
    return ""


def leave_request(path: Path, request: Request | None) -> None:
    """The request is in the name of an empty file, which needs no room. None takes a pause back."""
    if request:
        refuse_link(_beside(path, request))
        _beside(path, request).touch()
    else:
        _beside(path, "pause").unlink(missing_ok=True)


def pending_request(path: Path) -> Request | None:
    return "stop" if _beside(path, "stop").exists() else "pause" if _beside(path, "pause").exists() else None


class Lease:
    """The sole right to advance a run. The system frees it if its holder is killed."""

    def __init__(self, path: Path, descriptor: int) -> None:
        self.path, self.descriptor = path, descriptor
        self._released, self._keep_file = threading.Event(), False

    @staticmethod
    def acquire(path: Path) -> "Lease":
        lock = _beside(path, "lock")
        refuse_link(lock)
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            for _ in range(LOCK_TRIES):
                descriptor = os.open(lock, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
                held = _try_lock(descriptor, fcntl.LOCK_EX) and os.fstat(descriptor).st_nlink > 0
                if held and not _alive_elsewhere(descriptor):
                    lease = Lease(path, descriptor)
                    lease._clear_requests()
                    lease._sign()
                    return lease
                os.close(descriptor)
                time.sleep(0.02)
        except OSError as error:
            if error.errno in _NO_LOCKS:
                os.close(descriptor)
                lock.unlink(missing_ok=True)
                raise NeatscopeError(
                    f"the file system of {lock.parent} has no file locks, which runs need; keep them on another, "
                    "with --out or NEATSCOPE_SESSIONS, or mount it with locks (on Lustre, -o flock)"
                ) from error
            raise NeatscopeError(f"cannot write to {lock.parent}: {error.strerror}") from error
        raise NeatscopeError(f"{path} is already running; use `neatscope watch` to see it")

    def __enter__(self) -> Self:
        self._sign()
        threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._released.set()
        if self.is_held():  # Otherwise those files are someone else's by now.
            self._clear_requests()
            if not self._keep_file:
                _beside(self.path, "lock").unlink(missing_ok=True)
        os.close(self.descriptor)

    def is_held(self) -> bool:
        """False once the lock file has been removed or replaced, when no request can reach the holder any more."""
        try:
            return os.path.samestat(_beside(self.path, "lock").stat(), os.fstat(self.descriptor))
        except OSError:
            return False

    def leave_crash_reason(self, words: str) -> None:
        """For a cause that the database cannot take. The lock file already has its block on the disk."""
        self._sign(words)
        self._keep_file = True

    def _sign(self, words: str = "") -> None:
        text = f"{socket.gethostname()} {os.getpid()}\n{words}".encode()[:500]
        os.pwrite(self.descriptor, text, 0)
        os.ftruncate(self.descriptor, len(text))

    def _clear_requests(self) -> None:
        for request in ("pause", "stop"):
            _beside(self.path, request).unlink(missing_ok=True)

    def _beat(self) -> None:
        while not self._released.wait(HEARTBEAT_SECONDS):
            with suppress(OSError):
                os.utime(self.descriptor)


@contextmanager
def catching_signals() -> Iterator[list[int]]:
    """Turns Ctrl-C, SIGTERM and a hang-up into entries of a list, so that work can be saved first."""
    caught: list[int] = []
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # nohup means it
                previous[number] = signal.signal(number, lambda received, _: caught.append(received))
    try:
        yield caught
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
