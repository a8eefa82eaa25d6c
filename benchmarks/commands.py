"""Seconds for whole commands: `python benchmarks/commands.py [RUN]`, where RUN is a walker with a full map.

Without one, it times only the large inputs.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import neatscope
from common import support
from neatscope.genomes.controller_file import controller_json
from terminal import Terminal


def timed(label, *arguments, repeats=1, **options):
    times = []
    for _ in range(repeats):
        started = time.monotonic()
        support.cli(*arguments, **options)
        times.append(time.monotonic() - started)
    print(f"{sorted(times)[repeats // 2]:7.2f} s  {label}", flush=True)


def until(label, words, *arguments):
    with Terminal(*arguments, size=(200, 60)) as terminal:
        terminal.expect(words)
        print(f"{time.monotonic() - terminal.started:7.2f} s  {label}", flush=True)


def everyday(source):
    shutil.copy(source, "map.db")
    tiny = ["run", "walker", "--search=paper", "--population=2", "--episodes=1", "--generations=1"]
    timed("a tiny walker run with nothing compiled", *tiny, env=os.environ | {"NUMBA_CACHE_DIR": f"{Path.cwd()}/cache"})
    timed("the same with a warm cache", *tiny, repeats=3)
    for command in ("--help", "list", "status"):
        timed(command, command, repeats=5)
    for name, method in support.METHODS.items():
        until(f"the first generation of {name}", "coverage", "run", "walker", "--headless", *support.flags(**method))
    cells = len(neatscope.open_run("map").elites())
    timed(f"verify, {cells} cells", "verify", "map")
    timed("analyse the champion", "analyse", "map")
    for kind in ("json", "python", "graphml", "svg", "csv"):
        timed(f"export --all as {kind}", "export", "map", "--all", "--format", kind, "--out", kind)
    timed("export a GIF", "export", "map", "--format", "gif")


def large():
    Path("large.json").write_text(controller_json(support.random_network(1, 24, 4, False, ("clamped",), hidden=300)))
    timed("300 neurons: modularity", "modularity", "large.json")
    timed("300 neurons: score 100 episodes", "score", "large.json")
    timed("300 neurons: analyse", "analyse", "large.json")
    until("300 neurons: open the inspector", "drives", "inspect", "large.json")
    timed(
        "100 × 100 grid: 100 Acrobot generations", "run", "acrobot", "--grid=100x100", "--generations=100", "--out=fine"
    )
    until("100 × 100 grid: open", "filled", "watch", "fine")
    timed(
        "population 4,000: 3 lander generations",
        "run",
        "lander",
        "--method=neat",
        "--population=4000",
        "--generations=3",
    )

    conditions = "".join(f"[[conditions]]\nq_importance = {i / 10}\n" for i in range(6))
    head = 'seeds = 20\ntest_episodes = 1\ntask = "acrobot"\nmethod = "neat"\n'
    head += "population = 4\nepisodes = 1\ngenerations = 100\n"
    Path("many.toml").write_text(head + conditions)
    timed("a study of 120 small runs", "study", "many.toml")
    timed("120 runs: status", "status", "many")
    until("120 runs: open", "told apart", "watch", "many")
    timed("120 runs: report", "report", "many")


source = neatscope.open_run(sys.argv[1]).path.absolute() if len(sys.argv) > 1 else None
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    os.environ["NEATSCOPE_SESSIONS"] = scratch
    if source:
        everyday(source)
    large()
