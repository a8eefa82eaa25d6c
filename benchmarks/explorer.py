"""The explorer on a pseudo-terminal: `python benchmarks/explorer.py [long] [dense] [folder] [live] [replay]`.

Each part takes under a minute, and with no names all of them run.
"""

import itertools
import shutil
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
from neatscope.genomes.packing import pack
from neatscope.runs import database
from terminal import Terminal

RIGHT, LEFT, UP, DOWN = (b"\x1b[" + letter for letter in (b"C", b"D", b"A", b"B"))
PAGE_UP = b"\x1b[5~"
SIZES = (80, 24), (200, 60)
TRUE_COLOUR = {"COLORTERM": "truecolor"}  # the most bytes
EXAMPLES = support.ROOT / "sessions" / "examples"


def family(terminal):
    """The explorer and its background processes."""
    process = psutil.Process(terminal.process.pid)
    return [process, *process.children(recursive=True)]


def latency(terminal, keys):
    """The 95th percentile, in ms, from a key to the last byte of its frame."""
    times = []
    for key in keys:
        terminal.settle(0.2)
        started = time.monotonic()
        terminal.send(key)
        terminal.read_some(1.0)
        ended = time.monotonic()
        while terminal.read_some(0.025):
            ended = time.monotonic()
        times.append(ended - started)
    return f"{1000 * np.percentile(times, 95):.0f} ms"


def first_frame(terminal, words):
    terminal.expect(words)
    return f"first frame {time.monotonic() - terminal.started:.2f} s"


def load(terminal, seconds):
    members = family(terminal)
    for member in members:
        member.cpu_percent()
    sent = len(terminal.read_for(seconds))
    return f"{sum(member.cpu_percent() for member in members):.1f}% of a core, {sent / seconds / 1e3:.1f} kB/s"


def until_at_rest(terminal):
    """Until its background processes have finished their work."""

    def cpu_seconds():
        return sum(sum(member.cpu_times()[:2]) for member in family(terminal))

    before = -1.0
    while (now := cpu_seconds()) - before > 0.1:
        before = now
        terminal.read_for(1)


def long(scratch):
    """The example, with its history repeated to 300,000 generations."""
    path = scratch / "long.db"
    database.snapshot(EXAMPLES / "paper-lander.db", path)
    span = neatscope.Run(path).status().generation + 1
    with closing(sqlite3.connect(path)) as file, file:
        for table in ("generations", "changes"):
            file.execute(f"CREATE TEMP TABLE once_{table} AS SELECT * FROM {table}")
            for _ in range(300_000 // span):
                file.execute(f"UPDATE once_{table} SET generation = generation + {span}")
                file.execute(f"INSERT INTO {table} SELECT * FROM once_{table}")
    for size in SIZES:
        with Terminal("watch", path, size=size, env=TRUE_COLOUR) as terminal:
            first = first_frame(terminal, "filled")
            until_at_rest(terminal)
            cursor, history = latency(terminal, [UP, LEFT, RIGHT, DOWN] * 4), latency(terminal, [b"["] * 16)
            terminal.send(b"1")
            until_at_rest(terminal)
            table = latency(terminal, [PAGE_UP] * 16)
            terminal.settle()
            memory = sum(member.memory_info().rss for member in family(terminal)) / 1e6
            print(f"long {size}: {first}; cursor {cursor}, history {history}, table {table}; {memory:.0f} MB")
            print(f"  idle: {load(terminal, 2)}")


def dense(scratch):
    """The example, with a 24-40-40-4 network of 2,804 weights and biases in every cell."""
    layers = [range(-1, -25, -1), range(4, 44), range(44, 84), range(4)]
    links = [(a, b) for before, after in itertools.pairwise(layers) for a in before for b in after]
    network = support.build(24, 4, dict(zip(links, np.random.default_rng(0).normal(0, 0.3, len(links)), strict=True)))
    path = scratch / "dense.db"
    database.snapshot(EXAMPLES / "paper-walker.db", path)
    with closing(sqlite3.connect(path)) as file, file:
        file.execute("UPDATE genomes SET network = ?, connections = ?, hidden = 80", (pack(network), len(links)))
    for size in SIZES:
        with Terminal("watch", path, size=size, env=TRUE_COLOUR) as terminal:
            first = first_frame(terminal, "filled")
            until_at_rest(terminal)
            cursor = latency(terminal, [UP, DOWN] * 6)
            terminal.send(b"3")
            terminal.expect("effective")
            until_at_rest(terminal)
            print(f"dense {size}: {first}; cursor {cursor}, neuron {latency(terminal, [DOWN, RIGHT] * 8)}")


def folder(scratch):
    """A thousand runs."""
    sessions = scratch / "sessions"
    sessions.mkdir()
    neatscope.run("acrobot", out=scratch / "one.db", generations=2, population=10, workers=1, seed=0)
    for number in range(1000):
        shutil.copy(scratch / "one.db", sessions / f"run-{number}.db")
    with Terminal(env=TRUE_COLOUR | {"NEATSCOPE_SESSIONS": str(sessions)}) as terminal:
        first = first_frame(terminal, "finished")
        while_reading = latency(terminal, [DOWN] * 8)
        until_at_rest(terminal)
        print(f"1,000 runs: {first}; cursor {while_reading} at first, {latency(terminal, [DOWN] * 16)} later")
        terminal.settle()
        print(f"  idle: {load(terminal, 5)}")


def live(scratch):
    run = neatscope.start("walker", out=scratch / "live.db", workers=1, seed=0)
    try:
        support.wait_for(lambda: run.status().generation > 10)
        for size in SIZES:
            with Terminal("watch", run.path, size=size, env=TRUE_COLOUR) as terminal:
                terminal.expect("filled")
                for tab in (b"2", b"1"):
                    terminal.send(tab)
                    terminal.read_for(2)
                    print(f"live {size} tab {tab.decode()}: {load(terminal, 9)}")
    finally:
        support.cli("stop", run.path)


def replay(scratch):
    for size in SIZES:
        with Terminal("inspect", support.controllers("walker")[1], size=size, env=TRUE_COLOUR) as terminal:
            terminal.expect("live Q")
            until_at_rest(terminal)
            terminal.send(b"4")
            terminal.expect("return")
            print(f"replay {size}: {load(terminal, 8)}")


PARTS = {part.__name__: part for part in (long, dense, folder, live, replay)}
sys.stdout.reconfigure(line_buffering=True)
for name in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory() as scratch:
        PARTS[name](Path(scratch))
