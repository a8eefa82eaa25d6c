"""The explorer on a pseudo-terminal: `python benchmarks/explorer.py RUN`, for a finished run of 30,000 generations.

It is also timed on a copy that is made ten times longer by repeating its history.
"""

import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

import neatscope
from common import support
from neatscope.runs import database
from terminal import Terminal

RIGHT, LEFT, UP, DOWN = (b"\x1b[" + letter for letter in (b"C", b"D", b"A", b"B"))
SIZES = (80, 24), (200, 60)
TRUE_COLOUR = {"COLORTERM": "truecolor"}  # the most bytes


def lengthen(run, path):
    database.snapshot(run.path, path)
    span = run.status().generation + 1
    with closing(sqlite3.connect(path)) as file, file:
        for table in ("generations", "changes"):
            file.execute(f"CREATE TEMP TABLE once_{table} AS SELECT * FROM {table}")
            for _ in range(9):
                file.execute(f"UPDATE once_{table} SET generation = generation + {span}")
                file.execute(f"INSERT INTO {table} SELECT * FROM once_{table}")
    return path


def family(terminal):
    """The explorer and its assistants."""
    process = psutil.Process(terminal.process.pid)
    return [process, *process.children()]


def latency(terminal, keys):
    """The 95th percentile, in ms, from a key to the last byte of its frame."""
    times = []
    for key in keys:
        terminal.settle(0.15)
        started = time.monotonic()
        terminal.send(key)
        terminal.read_some(1.0)
        ended = time.monotonic()
        while terminal.read_some(0.025):
            ended = time.monotonic()
        times.append(ended - started)
    return 1000 * np.percentile(times, 95)


def browse(path, size):
    with Terminal("watch", path, size=size, env=TRUE_COLOUR) as terminal:
        terminal.expect("filled")
        first = time.monotonic() - terminal.started
        terminal.settle()
        cursor, history = latency(terminal, [UP, LEFT, RIGHT, DOWN] * 8), latency(terminal, [b"["] * 32)
        terminal.send(b"1")
        terminal.settle()
        table = latency(terminal, [b"\x1b[5~"] * 20)
        memory = sum(member.memory_info().rss for member in family(terminal)) / 1e6
        terminal.settle()
        idle = len(terminal.read_for(3))
    print(
        f"{path.stem} {size}: first frame {first:.2f} s; cursor {cursor:.0f} ms, history {history:.0f} ms, "
        f"table {table:.0f} ms; {memory:.0f} MB; {idle} bytes when idle",
        flush=True,
    )


def watch(path, size, tab, seconds=12):
    with Terminal("watch", path, size=size, env=TRUE_COLOUR) as terminal:
        terminal.expect("filled")
        terminal.send(tab)
        terminal.read_for(2)
        members = family(terminal)
        for member in members:
            member.cpu_percent()
        sent = len(terminal.read_for(seconds))
        load = sum(member.cpu_percent() for member in members)
        print(f"live {size} tab {tab.decode()}: {load:.1f}% of a core, {sent / seconds / 1e3:.1f} kB/s", flush=True)


run = neatscope.open_run(sys.argv[1])
with tempfile.TemporaryDirectory() as scratch:
    for path in (run.path, lengthen(run, Path(scratch) / "tenfold.db")):
        for size in SIZES:
            browse(path, size)
    live = neatscope.start("walker", out=Path(scratch) / "live.db", workers=1, seed=0)
    try:
        support.wait_for(lambda: live.status().generation > 10)
        for size in SIZES:
            for tab in (b"1", b"2"):
                watch(live.path, size, tab)
    finally:
        support.cli("stop", live.path)
