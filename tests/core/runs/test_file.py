import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import neatscope
from neatscope import NeatscopeError
from neatscope.runs.control import Lease
from neatscope.studies.study import Study
from support import COMMAND, METHODS, SMALL, STORED, cli, edit_meta, generation_of, outcome


def assert_holds(data, expected):
    """It may hold more."""
    for key, value in expected.items():
        if isinstance(value, dict):
            assert_holds(data[key], value)
        else:
            assert data[key] == value, key


def format_of(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_run_of_format_1_opens_whole_and_goes_on(stored, method):
    expected = json.loads((STORED / "format-1.json").read_text())[method]
    run = neatscope.open_run(method)
    untouched, status = run.path.read_bytes(), json.loads(json.dumps(run.status().data()))
    assert_holds(status, expected["status"])
    assert (len(run.elites()), len(run.history()["reward"])) == (expected["elites"], expected["generations"])
    assert run.best().network.weights.sum() == pytest.approx(expected["weight_sum"])
    assert all(len(elite.network.wiring.edges) == elite.connections for elite in run.elites().values())
    assert run.path.read_bytes() == untouched

    neatscope.note(run, "Any write migrates it.")
    migrated = neatscope.open_run(method)
    assert (format_of(run.path), migrated.id, migrated.fingerprint) == (2, run.id, run.fingerprint)
    assert json.loads(json.dumps(migrated.status().data())) == status
    before, total = outcome(run.path)[0], run.status().generation + 2
    assert neatscope.resume(run, generations=total).status().generation == total
    assert outcome(run.path)[0][:-2] == before
    assert neatscope.run(like=run, generations=1).fingerprint == run.fingerprint


def test_the_stored_runs_and_study_of_format_2_open_whole_and_go_on(sessions):
    shutil.copytree(STORED / "format-2", sessions)
    for name, expected in json.loads((STORED / "format-2.json").read_text()).items():
        run = neatscope.open_run(name)
        assert_holds(json.loads(json.dumps(run.status().data())), expected["status"])
        assert (len(run.elites()), len(run.history()["reward"])) == (expected["elites"], expected["generations"])
        assert run.best().network.weights.sum() == pytest.approx(expected["weight_sum"])
        total = run.status().generation + 1
        assert neatscope.resume(run, generations=total).status().generation == total
    study = Study(sessions / "study")
    assert (study.status().finished, len(study.comparisons), neatscope.note("neat")) == (4, 1, "A note.")


def test_only_a_write_that_is_asked_for_migrates_and_never_under_an_older_runner(stored):
    path, before = stored / "neat.db", (stored / "neat.db").read_bytes()
    cli("export", "neat", "--all", "--format=csv")
    cli("report", "neat")
    assert neatscope.fill_chances("neat")
    with Lease.acquire(path):
        with pytest.raises(NeatscopeError, match="an older neatscope is running"):
            neatscope.note("neat", "too soon")
        assert not neatscope.verify("neat", episodes=1, champion_episodes=1).stored
    assert path.read_bytes() == before


def test_a_migration_that_is_killed_halfway_leaves_format_1_whole(stored):
    path, before = stored / "tuned.db", (stored / "tuned.db").read_bytes()
    dying = (
        "import os, sqlite3, sys; from neatscope.runs import format_1;"
        "db = sqlite3.connect(sys.argv[1], isolation_level=None); db.execute('PRAGMA cache_size = 1');"
        "db.execute('BEGIN'); format_1.migrate(db); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", dying, path]).returncode == 9
    assert path.read_bytes() != before
    total = neatscope.Run(path).status().generation + 1
    assert path.read_bytes() == before
    assert neatscope.resume(path, generations=total).status().generation == total


def test_a_stored_run_keeps_the_actions_that_it_was_scored_with(stored):
    box = {"family": "", "compiled": False, "choices": [], "action_ranges": [[-2, 2], None, [0, 1]]}
    edit_meta(stored / "neat.db", "task", lambda task: task.update(box))
    assert neatscope.open_run("neat").task.actions([0.0, -7.0, 1.0]).tolist() == [0, -7, 1]


def test_a_stored_study_of_format_1_opens_and_goes_on(stored):
    status = Study(stored / "study").status()
    assert (status.state, status.finished) == ("finished", 4)
    assert json.loads((stored / "study" / "study.json").read_text())["format"] == 1
    cli("resume", "study", "--generations=11", "--headless")
    assert (Study(stored / "study").status().finished, generation_of(stored / "study" / "drift-seed2.db")) == (4, 11)


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_the_map_of_any_earlier_generation_can_be_read_back(method):
    short, long = (neatscope.run("lander", **method, **SMALL, generations=count) for count in (6, 12))
    np.testing.assert_equal(
        *({k: v for k, v in a.items() if k != "held_out"} for a in (short.archive(), long.archive(6)))
    )
    rewards, status = long.archive()["reward"], long.status()
    assert status.coverage == np.isfinite(rewards).mean()
    assert status.qd_score == pytest.approx(np.nansum(np.maximum(rewards + 200, 0)))
    for elite in long.elites().values():
        line = long.ancestry(elite.id)
        assert long.method.name == "neat" or line[-1].origin in ("random", "CMA")
        assert [one.born for one in line] == sorted((one.born for one in line), reverse=True)


def spoil(path, how):
    if how == "cut short":
        os.truncate(path, path.stat().st_size // 2 // 4096 * 4096)
    elif how == "cut by a byte":
        os.truncate(path, path.stat().st_size - 1)
    elif how == "text":
        path.write_text("reward,q\n" * 100)
    elif how == "empty":
        path.write_bytes(b"")
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 99" if how == "newer" else "PRAGMA application_id = 0")


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("cut short", "cut short"),
        ("cut by a byte", "cut short"),
        ("text", "not a neatscope run"),
        ("empty", "not a neatscope run"),
        ("foreign", "not a neatscope run"),
        ("newer", "format 99.*upgrade"),
    ],
)
def test_a_file_that_is_no_run_is_refused_and_untouched(stored, how, words):
    spoil(path := stored / "neat.db", how)
    before, neighbours = path.read_bytes(), set(stored.iterdir())
    for action in (neatscope.open_run, lambda name: neatscope.resume(name, generations=99)):
        with pytest.raises(NeatscopeError, match=words):
            action("neat")
    assert (path.read_bytes(), set(stored.iterdir())) == (before, neighbours)


def test_a_run_copied_alone_to_a_read_only_folder_opens_and_verifies():
    (folder := Path("shelf")).mkdir()
    path = Path(shutil.copy(STORED / "format-1" / "neat.db", folder))
    before = path.read_bytes()
    path.chmod(0o444)
    folder.chmod(0o555)
    # Root may write anywhere, unless it gives that power up.
    plain_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)

    def command(*arguments):
        return subprocess.run([*plain_user, *COMMAND, *arguments, path], capture_output=True, text=True)

    try:
        assert json.loads(command("status", "--json").stdout)["state"] == "finished"
        assert (
            json.loads(command("verify", "--json", "--episodes=2", "--champion-episodes=2").stdout)["stored"] is False
        )
        assert "cannot write" in command("resume", "--generations=99").stderr
        assert (path.read_bytes(), list(folder.iterdir())) == (before, [path])
    finally:
        folder.chmod(0o755)
