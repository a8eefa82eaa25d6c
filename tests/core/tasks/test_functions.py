"""Fitness functions as tasks, and the retina."""

import csv
import os
import random
import time
from pathlib import Path

import numpy as np
import pytest

import neatscope
from neatscope import NeatscopeError
from neatscope.tasks.retina import RETINA, inputs_and_targets
from support import DATA, METHODS, build, champion, cli, cli_json, outcome, random_network

XOR = {"task": f"{DATA}/habits.py:xor", "inputs": 2, "outputs": 1}
SEEDED = XOR | {"task": f"{DATA}/habits.py:slow_mean"}
EACH = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def test_xor_is_solved_and_shown_without_an_error():
    run = neatscope.run(**XOR, seed=1, stop_at=3.99, out="xor")
    best = run.best()
    assert [round(best.policy()(case)[0]) for case in ((0, 0), (0, 1), (1, 0), (1, 1))] == [0, 1, 1, 0]
    assert neatscope.verify(run).best == best.reward == max(elite.reward for elite in run.elites().values())
    assert (run.best().held_out, best.score.error, run.status().steps) == (None, None, run.status().evaluations)
    assert not any(word in cli("status", "xor").stdout for word in ("±", "episode", "held out"))


def test_the_retina_is_solved():
    assert neatscope.run("retina", seed=2, stop_at=0.999).best().summary() == "256 of 256 patterns right"


def test_the_retina_s_patterns():
    inputs, targets = inputs_and_targets()
    assert (len(np.unique(inputs, axis=0)), (targets > 0).sum()) == (256, 64)
    answer = dict(zip(map(tuple, inputs.tolist()), targets.tolist(), strict=True))
    assert (answer[1, -1, 1, -1, -1, 1, -1, 1], answer[-1, 1, -1, 1, 1, -1, 1, -1]) == (1, -1)
    always_no, undecided = (neatscope.Net(build(8, 1, {}, {0: bias})) for bias in (-1.0, 0.0))
    assert (RETINA.summary(always_no), RETINA.fitness(always_no)) == ("192 of 256 patterns right", 0.75)
    assert RETINA.summary(undecided) == "0 of 256 patterns right"


@EACH
@pytest.mark.parametrize("function", [XOR, SEEDED], ids=["plain", "seeded"])
def test_a_seed_decides_the_run_wherever_the_function_is_called(method, function):
    settings = {**function, **method, "population": 12, "seed": 4}
    if method == METHODS["tuned"]:
        settings["options"] = {"emitters": 1, "edits": 4, "blends": 2, "entrants": 2, "reevaluations": 1}
    whole = neatscope.run(**settings, generations=4, workers=1)
    broken = neatscope.resume(neatscope.run(**settings, generations=2, workers=2), generations=4)
    assert (outcome(whole.path), champion(whole.path)) == (outcome(broken.path), champion(broken.path))
    assert (whole.best().held_out is None) == (function is XOR)


def test_a_slow_closure_uses_all_the_workers_and_leaves_the_caller_s_random_numbers_alone(tmp_path):
    def fitness(net):
        time.sleep(0.02)
        (tmp_path / f"pid-{os.getpid()}").touch()
        return random.random() + np.random.uniform()

    states = random.getstate(), np.random.get_state()[1].tolist()
    neatscope.run(fitness, inputs=1, outputs=1, method="neat", population=60, generations=2, workers=2)
    assert len({path.name for path in tmp_path.glob("pid-*")} - {f"pid-{os.getpid()}"}) == 2
    assert (random.getstate(), np.random.get_state()[1].tolist()) == states


@pytest.mark.parametrize("recurrent", [False, True])
def test_a_batch_gives_what_activate_gives(recurrent):
    for seed in range(20):
        net = neatscope.Net(random_network(seed, recurrent=recurrent, activations=("tanh", "sigmoid", "relu")))
        rows = np.random.default_rng(seed).normal(size=(5, 6))
        assert net(rows) == pytest.approx(np.array([net.activate(row) for row in rows.tolist()]))
        assert net(rows[0]).tolist() == net(rows)[0].tolist()


def test_a_study_of_a_function(sessions):
    Path("study.toml").write_text(
        f'task = "{XOR["task"]}"\ninputs = ["a", "b"]\noutputs = 1\npopulation = 10\ngenerations = 3\nseeds = 2\n'
        '[[conditions]]\nmethod = "neat"\n[[conditions]]\nname = "few edits"\noptions = {edits = 2}\n'
    )
    cli("study", "study.toml")
    assert cli_json("status", "study")["finished"] == 4
    page = Path(cli("report", "study").stdout.strip())
    assert len(list(csv.DictReader(page.with_name("runs.csv").read_text().splitlines()))) == 4


@pytest.mark.parametrize(
    ("function", "settings", "words"),
    [
        (lambda net: 0, {"inputs": None}, "needs --inputs and --outputs"),
        (lambda net: 0, {"inputs": "a,a"}, "each name must be different"),
        (lambda net: 0, {"episodes": 5}, "takes no seed, so it is scored once"),
        (lambda net: 0, {"engine": "compiled"}, "use python"),
        (lambda genomes, config: 0, {}, r"must take \(net\) or \(net, seed\).*Reporter"),
        (lambda net: None, {}, "must return one number, and gave None"),
        (lambda net: net.activate([1.0]), {}, "Expected 2 inputs, got 1"),
        (lambda net: float("nan"), {}, "scored NaN"),
    ],
)
def test_mistakes_are_named(function, settings, words):
    with pytest.raises(NeatscopeError, match=words):
        neatscope.run(function, **{"inputs": 2, "outputs": 1, "population": 4} | settings)
