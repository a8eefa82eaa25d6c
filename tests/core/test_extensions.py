"""A task and a method from outside the package go through everything that the built-in ones do."""

import ast
import asyncio
import csv
from pathlib import Path

import neatscope
from neatscope_tui.app import Explorer
from support import DATA, champion, cli, cli_json, generation_of, outcome, spawn, wait_for

TOY = [f"{DATA}/toy_task.py:LARGER", "--method", f"{DATA}/toy_method.py:Guessing", "--option=guesses=5", "--seed=1"]


def test_a_toy_task_and_a_toy_method(sessions):
    path = sessions / "toy.db"
    process = spawn("run", *TOY, "--generations", 10**9, "--out=toy")
    wait_for(lambda: generation_of(path) > 0)
    process.kill()
    process.communicate()
    assert cli_json("status", "toy")["state"] == "crashed"

    total = generation_of(path) + 3
    cli("resume", "toy", "--headless", "--generations", total)
    cli("run", *TOY, "--generations", total, "--out=calm")
    assert (outcome(path), champion(path)) == (outcome(sessions / "calm.db"), champion(sessions / "calm.db"))

    verified, run = cli_json("verify", "toy"), neatscope.open_run("toy")
    assert verified["best"] == run.best().held_out.reward > 8
    assert (run.settings["options"], run.status().evaluations) == ({"guesses": 5}, 5 * (total + 1))

    async def browse():
        explorer, seen = Explorer(path), ""
        async with explorer.run_test(size=(120, 34)) as pilot:
            for key in "1234":
                await pilot.press(key)
                await pilot.pause(0.2)
                seen += explorer.export_screenshot()
        return seen.replace("&#160;", " ")

    screens = asyncio.run(browse())
    assert all(words in screens for words in ("guessing", "larger", "first is larger"))

    page = Path(cli("report", "toy").stdout.strip())
    (row,) = csv.DictReader(page.with_name("runs.csv").read_text().splitlines())
    assert float(row["held_out"]) == verified["best"]


def test_every_public_name_loads_and_is_known_to_type_checkers():
    stub = ast.parse(Path(neatscope.__file__).with_suffix(".pyi").read_text())
    assert sorted(alias.name for line in stub.body for alias in line.names) == neatscope.__all__
    assert all(getattr(neatscope, name).__name__ == name for name in neatscope.__all__)
