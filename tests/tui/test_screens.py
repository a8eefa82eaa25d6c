"""Presses real keys. `UPDATE_SNAPSHOTS=1` rewrites the stored screens; read the difference before you keep it."""

import asyncio
import filecmp
import os
import re
import shutil
import time
from contextlib import asynccontextmanager
from functools import wraps
from pathlib import Path

import pytest

import neatscope
from neatscope.analysis.controller import Controller
from neatscope.tasks.task import WALKER
from neatscope_tui.app import Explorer
from neatscope_tui.widgets.plot import Plot, Series
from support import CONTROLLERS, DATA, PATIENCE, ROOT, cli, cli_json, random_network, refusal, with_user_code

SNAPSHOTS = Path(__file__).parent / "snapshots"
SIZES = pytest.mark.parametrize("size", [(80, 24), (200, 60)], ids=["80x24", "200x60"])


def in_loop(test):
    return wraps(test)(lambda *args, **kwargs: asyncio.run(test(*args, **kwargs)))


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()) + "\n"

    async def sees(self, words):
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(words, self.screen())):
            assert time.monotonic() < deadline, self.screen()
            await self.pilot.pause(0.05)
        return found

    async def presses(self, keys, then=""):
        await self.pilot.press(*keys.split())
        return await self.sees(then)

    async def clicks(self, words, times=1):
        found = await self.sees(words)
        before = self.screen()[: found.start()].split("\n")
        await self.pilot.click(offset=(len(before[-1]), len(before) - 1), times=times)

    async def matches(self, name):
        def steady():
            # The folder differs by machine, and so, by rounding, do the results of lesions.
            text = re.sub(r" in /\S*|(?<=module A  ).*; silenced.*", "", self.screen())
            return re.sub(r" +[-+]\d+ ± \d+ +[-+]\d+ ± \d+(?= )", lambda found: "(lesions)".rjust(len(found[0])), text)

        path = SNAPSHOTS / "{}-{}x{}.txt".format(name, *self.app.size)
        if os.environ.get("UPDATE_SNAPSHOTS"):
            await self.pilot.pause(1.0)
            path.write_text(steady(), encoding="utf-8")
        deadline = time.monotonic() + 10
        while steady() != path.read_text(encoding="utf-8") and time.monotonic() < deadline:
            await self.pilot.pause(0.05)
        assert steady() == path.read_text(encoding="utf-8")


@asynccontextmanager
async def explorer(subject=None, size=(80, 24)):
    async with Explorer(subject, few_colours=True).run_test(size=size, notifications=True) as pilot:
        yield User(pilot)


@SIZES
@in_loop
async def test_the_four_tabs_of_a_run(stored, size):
    async with explorer(stored / "paper.db", size) as user:
        await user.presses("up up up r space c c c", "marked[\\s\\S]*chance 0")
        await user.matches("map")
        await user.presses("enter m", "; silenced")
        await user.matches("inspect")
        if size == (80, 24):
            await user.presses("escape down down tab")
            await user.matches("weights")
            await user.presses("tab")
            await user.matches("modules")
        await user.presses("4", r"return .* steps")
        await user.presses("left")
        await user.clicks("━|●─")
        await user.presses("right right", "step 3 ")
        await user.presses("m", "module A off")
        await user.presses("1 up up")
        await user.matches("monitor")


@SIZES
@in_loop
async def test_runs_and_a_study(stored, size):
    for age, name in enumerate(["study", "neat.db", "paper.db", "tuned.db"]):
        os.utime(stored / name, (1e9 - age,) * 2)
    async with explorer(size=size) as user:
        await user.sees("tuned")
        await user.presses("down space down space")
        await user.matches("runs")
        await user.presses("c", "comparison")
        await user.presses("escape slash s t u d y enter enter", "selection")
        await user.matches("study")
        await user.presses("r", "Report written")
        assert (stored / "study" / "report" / "curves.png").exists()
        await user.presses("down enter", "runs of drift")
        await user.presses("enter", r"drift-seed1 .*\[1 Monitor\]")


@in_loop
async def test_the_map_by_mouse_and_through_history(stored):
    run = neatscope.open_run("paper")
    async with explorer(run.path, (120, 40)) as user:
        await user.sees("cell {},{} · champion".format(*run.best().cell))
        await user.presses("left_square_bracket left_square_bracket comma", "gen 191: ")
        await user.sees(f"{len(run.elites(191)) / 400:.0%} filled")
        await user.clicks("━")
        await user.sees("gen 0: ")
        await user.presses("escape", "latest: ")
        await user.pilot.click("#heatmap", offset=(9, 20))
        x, y = map(int, (await user.sees(r"cell (\d+),(\d+)")).groups())
        await user.presses("l k", f"cell {x + 1},{y + 1}")
        await user.presses("b", "champion")
        await user.clicks(r"\[.?\]", times=2)
        await user.sees(r"\[3 Inspect\]")
        await user.clicks("hull angle")
        await user.sees(r"hull angle \(node -1\)")
        await user.clicks("1 Monitor")
        await user.sees("generations")


@in_loop
async def test_export_shows_its_path_and_asks_before_overwriting(stored):
    best = neatscope.open_run("paper").best()
    path = Path("paper-cell-{}-{}.py".format(*best.cell))
    path.write_text("mine")
    async with explorer(stored / "paper.db") as user:
        await user.presses("e right", re.escape(path.name))
        await user.presses("enter", "Overwrite")
        await user.presses("enter", "Relative to")
        assert path.read_text() == "mine"
        await user.presses("enter", "Overwrite")
        await user.presses("y", "Exported 1 file")
        assert path.read_text() == Path(cli("export", "paper", "--out", "same.py").stdout.strip()).read_text()
        await user.presses("space up up r space e enter", "Exported 2 files")
        assert len(list(Path("paper-elites").glob("cell-*.py"))) == 2


@in_loop
async def test_a_run_is_started_paused_extended_and_verified_without_the_shell(sessions):
    async with explorer() as user:
        await user.sees("Welcome")
        await user.presses("n left left down right down down down 0", "grid: give two values")
        await user.presses("backspace 6 x 6 down 9 9 9 9 9 9 9 down down down 2 0 " + "down " * 5 + "r [ b ]")
        await user.matches("form")
        await user.presses("enter", r"r\[b\] +● running[\s\S]*champion")
        await user.presses("p", "paused")
        await user.presses("p", "running")
        await user.presses("s", "stopped")
        total = neatscope.open_run().status().generation + 2
        await user.presses("x " + " ".join(str(total)) + " enter", "finished")
        await user.presses("v", "Best in Gymnasium")
    run = neatscope.open_run("r[b]")
    assert (run.task.name, run.algorithm, run.grid, run.status().generation) == ("acrobot", "paper", (6, 6), total)
    assert run.verification()["generation"] == total


@in_loop
async def test_with_no_runs_one_key_starts_a_walker(sessions):
    async with explorer() as user:
        await user.sees("Welcome")
        await user.presses("enter", r"walker-tuned.*\[2 Map\]")
    assert neatscope.open_run().settings["axes"] == ["torque", "live-modularity"]


@in_loop
async def test_a_run_in_any_read_only_folder_is_not_offered_for_extension(stored):
    async with explorer(stored / "paper.db") as user:
        await user.sees("history x extend e export")
        (stored / ".read-only").touch()
        await user.sees("history e export")


@in_loop
async def test_a_fresh_checkout_opens_on_an_example_and_leaves_it_unchanged(sessions):
    examples = shutil.copytree(ROOT / "sessions" / "examples", sessions / "examples")
    async with explorer() as user:
        await user.sees(r"best-walkers[\s\S]*champion")
        await user.presses("e enter", "Exported 1 file")
        await user.presses("4", r"return 3\d\d\.\d in")
        await user.presses("escape escape", "w first run.*q quit")
        await user.presses("w", r"walker-tuned.*\[2 Map\]")
    assert "read-only" in refusal("resume", "best-walkers", "--steps=9G", "--headless")
    assert not cli_json("verify", "neat-acrobot", "--episodes=2", "--champion-episodes=2")["stored"]
    assert {row["state"] for row in cli_json("list")[1:]} == {"finished"}
    compared = filecmp.dircmp(ROOT / "sessions" / "examples", examples)
    assert compared.diff_files == compared.right_only == []


@in_loop
async def test_it_asks_before_running_code_that_a_run_names(sessions, monkeypatch):
    cli("run", "user_code:Reach-v0", "--generations=1", "--population=4", "--out=own", env=with_user_code())
    monkeypatch.setenv("PYTHONPATH", str(DATA))
    Path("imported").unlink()
    async with explorer(sessions / "own.db", (200, 60)) as user:
        await user.presses("3", "press a to allow")
        for key in "4vx":
            await user.presses(key, "Run this code")
            await user.presses("n")
        assert not Path("imported").exists()
        await user.presses("space", "Run this code")
        await user.presses("y", "cannot draw itself[\\s\\S]*action 0")
        assert Path("imported").exists()


@in_loop
async def test_bad_files_crashes_and_odd_names_are_shown_as_text(stored):
    (stored / "[red]broken[x].db").write_text("nonsense")
    async with explorer(size=(120, 30)) as user:
        await user.sees(r"\[red\]broken\[x\] +! invalid[\s\S]*─ \[red\]broken\[x\].db is not a neatscope run")
        await user.presses("enter", "[▌│] .*neatscope run")
        plot = user.app.screen.query(Plot).first()
        plot.show([Series("odd", 0, [1, 2, 3, 4], [1.0, float("nan"), float("inf"), 2.0])])
        await user.sees("[⠁-⣿]")
        await user.presses("t ctrl+p", "Search for commands")
        await user.presses("n e w space r u n", r"key: n")
        await user.presses("enter", "Q importance")


@pytest.mark.parametrize("recurrent", [False, True])
@SIZES
@in_loop
async def test_every_neuron_of_a_large_network_can_be_reached(size, recurrent):
    network = random_network(5, 24, 4, recurrent, ("clamped",), hidden=30)
    async with explorer(Controller("large", network, WALKER), size) as user:
        reached = set()
        for _ in range(58):
            reached.add(int((await user.presses("down", r"\(node (-?\d+)"))[1]))
        assert reached == {*network.wiring.inputs, *network.wiring.neurons}


@in_loop
async def test_a_controller_file_opens_in_the_inspector():
    async with explorer(Controller.of_file(CONTROLLERS / "walker" / "walker-09.json")) as user:
        await user.sees(r"Q 0.47 \(chance")
        await user.presses("d", r"live Q 0.00 \(chance")
        await user.presses("e enter", "Exported 1 file")
    assert neatscope.partition(neatscope.load_controller("walker-09.json")).q == pytest.approx(0.47, abs=0.005)
