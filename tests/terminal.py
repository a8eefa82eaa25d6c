"""The real program on a pseudo-terminal."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

from support import COMMAND, PATIENCE


class Terminal:
    def __init__(self, *arguments, size=(80, 24), env=None, controlling=True):
        """Without `controlling`, closing the terminal sends no SIGHUP."""
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        inherited = {key: value for key, value in os.environ.items() if key not in ("COLORTERM", "COLUMNS", "LINES")}
        self.output, self.started = b"", time.monotonic()
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=inherited | {"TERM": "xterm-256color"} | (env or {}),
            start_new_session=True,
            preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if controlling else None,
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
            self.master = None

    def send(self, keys):
        self.output = b""
        os.write(self.master, keys)

    def read_some(self, seconds):
        data = os.read(self.master, 1 << 16) if select.select([self.master], [], [], seconds)[0] else b""
        self.output += data
        return data

    def read_for(self, seconds):
        start, deadline = len(self.output), time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.read_some(left)
        return self.output[start:]

    def expect(self, words, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while words.encode() not in self.output:
            assert time.monotonic() < deadline, self.output[-2000:]
            self.read_some(0.1)

    def settle(self, seconds=1.0):
        while self.read_some(seconds):
            pass
