import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import neatscope
from neatscope import NeatscopeError
from neatscope.studies.study import Study
from support import COMMAND, METHODS, SMALL, STORED, outcome


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_run_of_format_1_opens_whole_and_goes_on(stored, method):
    expected = json.loads((STORED / "format-1.json").read_text())[method]
    run = neatscope.open_run(method)
    assert json.loads(json.dumps(run.status().data())) == expected["status"]
    assert (len(run.elites()), len(run.history()["reward"])) == (expected["elites"], expected["generations"])
    assert run.best().network.weights.sum() == pytest.approx(expected["weight_sum"])
    assert all(len(elite.network.wiring.edges) == elite.connections for elite in run.elites().values())
    before, total = outcome(run.path)[0], run.status().generation + 2
    assert neatscope.resume(run, generations=total).status().generation == total
    assert outcome(run.path)[0][:-2] == before


def test_a_stored_study_of_format_1_opens(stored):
    status = Study(stored / "study").status()
    assert (status.state, status.finished) == ("finished", 4)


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
