"""The list of runs, studies, the forms, and what the explorer does with files that are foreign, damaged or gone."""

import json
import os
import re
import select
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import neatscope
from explorer_user import explorer, in_loop
from neatscope import sessions as library
from neatscope.exports.formats import FORMATS
from support import cli, with_user_code


@pytest.mark.parametrize("size", [(80, 24), (200, 60)], ids=["80x24", "200x60"])
@in_loop
async def test_runs_and_a_study(stored, size):
    for age, name in enumerate(["study", "neat.db", "paper.db", "tuned.db"]):
        os.utime(stored / name, (1e9 - age,) * 2)
    async with explorer(size=size) as user:
        await user.sees("tuned")
        await user.presses("down space down space", r"B +paper")
        await user.presses("c", rf"comparison[\s\S]*paper +1 of 1 +{neatscope.open_run('paper').best().held_out.brief}")
        await user.presses("tab tab", r"method +neat +paper")
        await user.presses("escape escape slash s t u d y enter enter", r"selection +2 of 2")
        await user.matches("study")
        await user.presses("down enter", "runs of drift")
        await user.presses("enter", r"drift-seed1 .*\[1 Monitor\]")
        if size == (80, 24):
            await user.presses("escape r", "Report written")
            assert (stored / "study" / "report" / "curves.png").exists()


@in_loop
async def test_a_run_is_renamed_noted_and_deleted(stored):
    async with explorer(size=(120, 30)) as user:
        await user.presses("slash n e a t enter i", r"run --like[\s\S]*method = \"neat\"")
        await user.presses("escape r ctrl+u")
        await user.types("paper")
        await user.presses("enter", "already exists")
        await user.types("[b]")
        await user.presses("enter", r"paper\[b\] +✓ finished")
        await user.presses("o")
        await user.types("keep [/it]")
        await user.presses("enter", r"NEAT.*keep \[/it\]")
        assert neatscope.open_run("paper[b]").note == "keep [/it]"
        await user.presses("d enter")
        assert (stored / "paper[b].db").exists()
        await user.presses("d y", "nothing matches")
    assert sorted(path.name for path in stored.iterdir()) == ["paper.db", "study", "tuned.db"]


@in_loop
async def test_export_shows_its_path_and_asks_before_overwriting(stored):
    path = Path("paper-cell-{}-{}.py".format(*neatscope.open_run("paper").best().cell))
    path.write_text("mine")
    async with explorer(stored / "paper.db") as user:
        await user.presses("e right", re.escape(path.name))
        await user.presses("enter", "Overwrite")
        await user.presses("enter", "champion")
        assert path.read_text() == "mine"
        await user.presses("e enter", "Overwrite")
        await user.presses("y", "1 file: ")
        assert path.read_text() == Path(cli("export", "paper", "--out", "same.py").stdout.strip()).read_text()
        await user.presses("space up up r space e enter", "2 files: ")
        assert len(list(Path("paper-elites").glob("cell-*.py"))) == 2
        await user.presses("e up left left", "figure of the map")
        await user.presses("enter", "1 file: ")
        assert Path("paper-map.png").read_bytes().startswith(b"\x89PNG")


@in_loop
async def test_a_run_is_started_paused_extended_verified_and_repeated_without_the_shell(sessions):
    async with explorer() as user:
        await user.sees("Welcome")
        await user.presses("n right right down down right down down down 0", "grid: give two values")
        await user.presses("backspace 6 x 6 down 9 9 9 9 9 9 9 down down down 2 0 " + "down " * 5 + "r [ b ]")
        await user.matches("form")
        await user.presses("enter", r"r\[b\] +● running[\s\S]*champion")
        await user.presses("p", "paused")
        await user.presses("p", "running")
        await user.presses("s", "stopped")
        total = neatscope.open_run().status().generation + 2
        await user.presses("x " + " ".join(str(total)) + " enter", "finished")
        await user.presses("v", "The champion scores")
        await user.presses("a " + "down " * 5 + "1 up 5 x 5 enter", r"acrobot-paper.*finished")
    first, second = neatscope.open_run("r[b]"), neatscope.open_run()
    assert (first.task.name, first.method.name, first.grid) == ("acrobot", "paper", (6, 6))
    assert first.status().generation == first.verification()["generation"] == total
    assert {key for key, value in first.settings.items() if second.settings[key] != value} == {
        "grid",
        "generations",
        "seed",
    }


@in_loop
async def test_with_no_runs_one_key_starts_a_walker(sessions):
    async with explorer() as user:
        await user.sees("Welcome")
        await user.presses("enter", r"walker-tuned.*\[2 Map\]")
    assert neatscope.open_run().task.name == "walker"


@in_loop
async def test_a_run_in_any_read_only_folder_is_not_offered_for_extension(stored):
    async with explorer(stored / "paper.db") as user:
        await user.sees("table x extend f go on")
        (stored / ".read-only").touch()
        await user.sees("table f go on")


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def change_meta(path, key, change):
    with closing(sqlite3.connect(path)) as file, file:
        value = json.loads(file.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()[0])
        file.execute("UPDATE meta SET value = ? WHERE key = ?", (json.dumps(change(value)), key))


@in_loop
async def test_it_asks_before_running_the_code_of_someone_else_s_run(sessions, tmp_path, monkeypatch):
    as_another_user = with_user_code() | {"XDG_STATE_HOME": str(tmp_path / "theirs")}
    cli("run", "user_code:Reach-v0", "--generations=1", "--population=4", "--out=own", env=as_another_user)
    monkeypatch.setenv("PYTHONPATH", as_another_user["PYTHONPATH"])
    monkeypatch.syspath_prepend(as_another_user["PYTHONPATH"])
    Path("imported").unlink()
    async with explorer(sessions / "own.db", (200, 60)) as user:
        await user.presses("3", "Press y to see what it would run")
        await user.presses("5")
        for keys in ("y", "4", "v", "x", "a", "f", "e " + "right " * list(FORMATS).index("gif") + "enter"):
            await user.presses(keys, r"Run this code[\s\S]*import user_code:Reach-v0")
            await user.presses("n")
        assert neatscope.open_run("own").untrusted()
        assert not Path("imported").exists()
        await user.presses("space", "Run this code")
        await user.presses("y", r"in 5 steps[\s\S]*action 0")
    assert Path("imported").exists()
    assert not neatscope.open_run("own").untrusted()


@in_loop
async def test_it_asks_about_code_in_an_axis_or_a_study_s_run_and_about_a_scheduler(stored, listener):
    address = "tcp://{}:{}".format(*listener.getsockname())

    def with_code(axes):
        return [axes[0] | {"name": "user_code:density"}, axes[1]]

    member = stored / "study" / "drift-seed1.db"
    for path in (stored / "paper.db", member):
        change_meta(path, "axes", with_code)
    for path in (stored / "tuned.db", member):
        change_meta(path, "progress", lambda progress: progress | {"state": "stopped"})
    change_meta(stored / "tuned.db", "settings", lambda settings: settings | {"scheduler": address})
    cases = [("paper.db", "v", "user_code:density"), ("study", "p", "user_code:density"), ("tuned.db", "p", address)]
    for name, key, named in cases:
        async with explorer(stored / name) as user:
            await user.sees("finished|stopped")
            await user.presses(key, rf"Run this code[\s\S]*{named}")
            await user.presses("enter", "finished|stopped")
        assert library.open_session(stored / name).untrusted()
    assert not select.select([listener], [], [], 0)[0]


@in_loop
async def test_a_damaged_run_or_study_is_shown_as_such_and_hides_no_others(stored):
    (stored / "[red]broken[x].db").write_text("nonsense")
    change_meta(
        stored / "neat.db", "settings", lambda settings: {key: settings[key] for key in settings if key != "grid"}
    )
    study = json.loads((stored / "study" / "study.json").read_text())
    (stored / "study" / "study.json").write_text(json.dumps(study | {"seeds": []}))
    async with explorer(size=(120, 30)) as user:
        for line in (r"\[red\]broken\[x\] +! damaged", "neat +! damaged", "study +! damaged", "paper +✓ finished"):
            await user.sees(line)
        await user.presses("slash r e d enter", r"\[red\]broken\[x\].db is not a neatscope run")
        await user.presses("enter", "[▌│] .*neatscope run")
        await user.presses("t ctrl+p", "Search for commands")
        await user.presses("n e w space r u n", r"key: n")
        await user.presses("enter", "Q importance")


EVERY_READ = "up [ enter tab 5 1 up pageup enter tab enter 2 e escape i f escape v x escape".replace(
    "[", "left_square_bracket"
)


@in_loop
async def test_a_run_that_is_deleted_while_it_is_open_gives_a_notice(stored):
    async with explorer(stored / "paper.db", (120, 34)) as user:
        await user.sees("champion")
        kept = shutil.move(stored / "paper.db", "elsewhere")
        await user.sees(r"! unreadable[\s\S]*paper.db")
        await user.presses(EVERY_READ)
        assert user.app.is_running
        shutil.move(kept, stored / "paper.db")
        await user.sees("paper +✓ finished")


@in_loop
async def test_a_run_that_is_held_gives_a_notice_and_keys_go_on_working(stored):
    async with explorer(stored / "paper.db", (120, 34)) as user:
        await user.sees("champion")
        with closing(sqlite3.connect(stored / "paper.db")) as holder:
            holder.execute("BEGIN EXCLUSIVE")
            await user.presses("up r left_square_bracket enter 1", r"\[1 Monitor\]")
            await user.sees(r"! unreadable[\s\S]*another program is holding")
        await user.sees("paper +✓ finished")
