"""Kills runs at random moments, and checks that they end as if nothing had happened.

python benchmarks/kills.py [KILLS]
"""

import random
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import neatscope
from support import METHODS, champion, cli, flags, generation_of, outcome, spawn, wait_for

SETTINGS = {"population": 60, "seed": 11}


def kill_and_compare(method, kills, folder, rng):
    """Each life lasts a random time, from before the first save to after a few."""
    path = folder / f"{method}.db"
    calm = folder / f"{method}-calm.db"
    settings = METHODS[method] | SETTINGS
    command, reached = ["run", "lander", *flags(**settings, generations=10**9, out=path)], 0
    for _ in range(kills):
        process = spawn(*command, "--headless")
        wait_for(lambda: path.exists() and neatscope.Run(path).status().state == "running")
        time.sleep(rng.uniform(0.0, 2.5))
        process.kill()
        process.communicate()
        status = neatscope.Run(path).status()
        assert status.state == "crashed", status
        assert status.generation >= reached
        command, reached = ["resume", path], status.generation
    cli("resume", path, "--headless", "--generations", reached + 3)
    cli("run", "lander", *flags(**settings, generations=reached + 3, out=calm))
    assert (outcome(path), champion(path)) == (outcome(calm), champion(calm))
    return generation_of(path)


if __name__ == "__main__":
    each = -(-int(sys.argv[1] if len(sys.argv) > 1 else 50) // len(METHODS))
    with tempfile.TemporaryDirectory() as scratch:
        for name in METHODS:
            generations = kill_and_compare(name, each, Path(scratch), random.Random())
            print(f"{name}: {each} kills in {generations} generations, and the same result", flush=True)
