"""Whole walker runs against the bare simulator.

python benchmarks/whole_runs.py [RUN...]

Each method is timed over the same generations on one core and on two, from a warmed-up run: one that is given, or
else a short one that is made here. The bare rate is that of the genomes those generations try.
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import neatscope
from common import bare_compiled_rate, played_steps, support
from neatscope.engines.engine import Engine
from neatscope.runs import database
from neatscope.runs.writer import Writer
from neatscope.search.registry import find_method

WARM_UP = {"neat": 25, "paper": 1000, "tuned": 60}
TIMED = {"neat": 4, "paper": 250, "tuned": 24}


def next_networks(path):
    writer = Writer(path)
    search = find_method(writer.run.method.name, writer.run.plan.origin)(writer.run.plan)
    search.restore(writer.load_state())
    networks = []
    with Engine(search.task) as engine:
        while len(networks) < 1200:
            trials = search.ask(2)
            networks += [trial.network for trial in trials for _ in trial.seeds]
            search.tell(engine.evaluate(trials))
    return networks


def whole_rate(run, workers, folder):
    database.snapshot(run.path, copy := folder / f"{run.method.name}-{workers}.db")
    before, cores = run.status(), os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:workers])  # Otherwise one worker's runner would have a second core.
    after = neatscope.resume(copy, generations=before.generation + TIMED[run.method.name], workers=workers).status()
    os.sched_setaffinity(0, cores)
    return (after.steps - before.steps) / (after.seconds - before.seconds)


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    runs = [neatscope.open_run(name) for name in sys.argv[1:]] or [
        neatscope.run("walker", out=folder / f"{name}.db", generations=WARM_UP[name], seed=77, **method)
        for name, method in support.METHODS.items()
    ]
    for run in runs:
        database.snapshot(run.path, probe := folder / f"{run.method.name}.probe")
        networks = next_networks(probe)
        bare = bare_compiled_rate(run.task, networks, 1)
        with ThreadPoolExecutor(2) as pool:  # What this machine gives when nothing is shared.
            started = time.monotonic()
            steps = sum(pool.map(lambda _, run=run, own=networks: played_steps(run.task, own, 1), range(2)))
            ceiling = steps / (time.monotonic() - started) / bare
        one, two = (whole_rate(run, workers, folder) for workers in (1, 2))
        print(
            f"{run.method.name}: {one:,.0f} steps/s on one core, {one / bare:.0%} of bare; two cores {two / one:.2f} ×"
            f" (bare: {ceiling:.2f} ×)",
            flush=True,
        )
