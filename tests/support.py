"""What several test files need."""

import configparser
import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from neatscope.genomes.network import ACTIVATIONS, AGGREGATIONS, Network, Wiring

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
CONTROLLERS, STORED = DATA / "controllers", DATA / "runs"
COMMAND = [sys.executable, "-m", "neatscope_tui"]
PATIENCE = float(os.environ.get("TEST_PATIENCE", 120))  # seconds; enough for a first compilation on a busy machine

# Small runs of each method, as keywords.
METHODS = {"neat": {"method": "neat"}, "paper": {"search": "paper"}, "tuned": {"search": "tuned"}}
SMALL = {"population": 24, "episodes": 2, "seed": 5}


def controllers(task):
    return sorted((CONTROLLERS / task).glob("*.json"))


def flags(**settings):
    return [f"--{key.replace('_', '-')}={value}" for key, value in settings.items()]


def cli(*arguments, ok=True, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stderr
    return done


def cli_json(*arguments):
    return json.loads(cli(*arguments, "--json").stdout)


def refusal(*arguments, **options):
    """The one line with which a command fails."""
    (line,) = cli(*arguments, ok=False, **options).stderr.splitlines()
    return line


def spawn(*arguments, **options):
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **(streams | options))


def wait_for(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def generation_of(path):
    import neatscope

    return neatscope.Run(path).status().generation if path.exists() else -1


def wait_until_gone(processes, seconds=10):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_for(lambda: not any(map(alive, processes)), seconds)


def outcome(path):
    """All that a seed must decide: every generation but for its time, every change of the map, every genome."""
    with closing(sqlite3.connect(path)) as database:
        return (
            [(row[0], *row[2:]) for row in database.execute("SELECT * FROM generations")],
            database.execute("SELECT * FROM changes").fetchall(),
            database.execute("SELECT * FROM genomes WHERE q IS NOT NULL").fetchall(),
        )


def champion(path):
    import neatscope

    best = neatscope.Run(path).best()
    return best.id, best.held_out, best.held_out_engine


def edit_meta(path, key, change):
    """As someone else might alter a run file. `change` is given the value, and changes it in place."""
    with closing(sqlite3.connect(path)) as database, database:
        value = json.loads(database.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()[0])
        change(value)
        database.execute("UPDATE meta SET value = ? WHERE key = ?", (json.dumps(value), key))


def write_config(name="neat.cfg", fitness_threshold="inf", **genome_keys):
    """The paper's neat-python configuration, for any task, with changes."""
    from neatscope.genomes.neat_config import paper_sections

    parser = configparser.ConfigParser()
    parser.read_dict(paper_sections({}))
    genome = parser["DefaultGenome"]
    del genome["num_inputs"], genome["num_outputs"]
    genome.update(genome_keys)
    genome["activation_options"] = genome["activation_default"]
    parser["NEAT"]["fitness_threshold"] = fitness_threshold
    with Path(name).open("w") as file:
        parser.write(file)
    return name


def with_user_code():
    return os.environ | {"PYTHONPATH": str(DATA)}


def build(inputs, outputs, weights, biases=None, recurrent=False, activation="clamped"):
    """A network from {(source, target): weight}."""
    hidden = tuple(sorted({node for link in weights for node in link if node >= outputs}))
    count = outputs + len(hidden)
    wiring = Wiring(
        tuple(range(-1, -inputs - 1, -1)), tuple(range(outputs)), hidden, (activation,) * count, ("sum",) * count,
        tuple(weights), (True,) * len(weights), recurrent,
    )  # fmt: skip
    bias = np.array([(biases or {}).get(node, 0.0) for node in wiring.neurons])
    return Network(wiring, np.array(list(weights.values()), float), bias, np.ones(count))


def random_network(seed, inputs=6, outputs=3, recurrent=False, activations=ACTIVATIONS, hidden=None):
    """With every kind of neuron, disabled links, dead ends and neurons without inputs."""
    rng = random.Random(seed)
    extra = tuple(rng.sample(range(outputs, 1000), rng.randint(0, 8) if hidden is None else hidden))
    sources, order = tuple(range(-1, -inputs - 1, -1)), [*extra, *range(outputs)]
    possible = [(a, b) for i, b in enumerate(order) for a in (*sources, *(order if recurrent else order[:i]))]
    links = tuple(rng.sample(possible, rng.randint(0, min(len(possible), 5 * len(order)))))
    wiring = Wiring(
        sources, tuple(range(outputs)), extra, tuple(rng.choices(activations, k=len(order))),
        tuple(rng.choices(AGGREGATIONS, k=len(order))), links, tuple(rng.random() < 0.85 for _ in links), recurrent,
    )  # fmt: skip
    numbers = np.random.default_rng(seed).normal
    return Network(wiring, numbers(0, 0.7, len(links)), numbers(0, 0.7, len(order)), numbers(1, 0.2, len(order)))
