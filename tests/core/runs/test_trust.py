"""Someone else's file imports nothing and connects nowhere until this user agrees."""

import json
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import neatscope
from neatscope.trust import NotTrustedError
from support import DATA, cli, cli_json, edit_meta, refusal
from terminal import Terminal

TINY = ["--method=neat", "--population=4", "--episodes=1", "--generations=1", "--workers=1"]
STUDY = 'task = "acrobot"\nmethod = "neat"\npopulation = 4\ngenerations = 1\nseeds = 1\ntest_episodes = 1\n'
IMPORTED = Path("imported")  # user_code.py leaves it behind


@pytest.fixture(autouse=True)
def code_in_the_working_folder(sessions):
    shutil.copy(DATA / "user_code.py", ".")


def become_another_user(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("another-home").absolute()))
    IMPORTED.unlink(missing_ok=True)


def test_another_user_s_run_is_read_freely_and_evaluated_only_with_consent(sessions, monkeypatch):
    cli("run", "user_code:Reach-v0", "--axes=user_code:density,modularity", *TINY, "--out=theirs")
    become_another_user(monkeypatch)
    before = (sessions / "theirs.db").read_bytes()
    assert "import user_code:density" in cli("status", "theirs").stdout
    for arguments in (
        ["report"],
        ["settings"],
        ["snapshot"],
        ["export", "--out=best.json"],
        ["export", "--format=python"],
    ):
        cli(*arguments, "theirs")
    assert "with --task" in refusal("score", "best.json")
    for arguments in (
        ["verify"],
        ["resume", "--generations=2"],
        ["analyse"],
        ["export", "--format=gif"],
        ["run", "--like"],
    ):
        assert "--trust" in refusal(*arguments, "theirs")
    run = neatscope.open_run("theirs")
    for attempt in (
        lambda: neatscope.score(run.best()),
        lambda: neatscope.lesion_modules(run.best().network, run.task),
    ):
        with pytest.raises(NotTrustedError):
            attempt()
    assert not IMPORTED.exists()
    assert (sessions / "theirs.db").read_bytes() == before

    with Terminal("verify", "theirs", "--episodes=1", "--champion-episodes=1") as terminal:
        terminal.expect("Do you trust it?")
        assert not IMPORTED.exists()
        terminal.send(b"y\n")
        terminal.expect("optimism")
    assert IMPORTED.exists()
    cli("resume", "theirs", "--generations=2", "--headless")  # The answer is remembered.


@pytest.mark.parametrize("place", ["axes", "method", "task"])
def test_an_altered_copy_of_a_trusted_run_is_not_trusted(sessions, place):
    run = neatscope.run("acrobot", method="neat", population=4, generations=1)
    alterations = {
        "axes": lambda axes: axes[0].update(name="user_code:density"),
        "method": lambda method: method.update(name="user_code:Reach"),
        "task": lambda task: task.update(kind="environment", env_id="user_code:Reach-v0"),
    }
    edit_meta(run.path, place, alterations[place])
    for attempt in (neatscope.verify, lambda path: neatscope.resume(path, generations=2), neatscope.settings_of):
        with pytest.raises(NotTrustedError, match="import user_code:"):
            attempt(run.path)
    assert not IMPORTED.exists()


def test_code_that_is_named_only_where_the_gate_does_not_look_is_never_used():
    run = neatscope.run("acrobot", method="neat", population=4, generations=1)
    named = {"task": "user_code:Reach-v0", "axes": ["user_code:density", "modularity"], "method": "user_code:Reach"}
    edit_meta(run.path, "settings", lambda settings: settings.update(named))
    neatscope.resume(run.path, generations=2)
    assert neatscope.run(like=run.path).fingerprint == run.fingerprint
    assert not IMPORTED.exists()


def test_a_study_s_member_may_name_code_that_the_study_does_not(sessions):
    Path("study.toml").write_text(STUDY)
    cli("study", "study.toml")
    edit_meta(sessions / "study" / "all-seed1.db", "axes", lambda axes: axes[0].update(name="user_code:density"))
    assert "--trust" in refusal("resume", "study", "--generations=2", "--headless")
    assert "--trust" in refusal("study", "study.toml", "--generations=2")
    assert not IMPORTED.exists()
    cli("resume", "study", "--generations=2", "--headless", "--trust")
    assert IMPORTED.exists()


def test_a_scheduler_is_shown_and_not_contacted(stored):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        address = "tcp://{}:{}".format(*listener.getsockname())
        edit_meta(stored / "neat.db", "settings", lambda settings: settings.update(scheduler=address))
        study = stored / "study" / "study.json"
        study.write_text(json.dumps(json.loads(study.read_text()) | {"scheduler": address}))
        for name in ("neat", "study"):
            assert address in cli("status", name).stdout
            assert address in refusal("resume", name, "--generations=99")
        total = cli_json("status", "neat")["generation"] + 1
        cli("resume", "neat", "--generations", total, "--scheduler=none", "--headless")
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("name", ["study.json.lock", "study.json.part", "study.json", "drift-seed1.db"])
def test_a_link_in_a_study_s_folder_harms_no_other_file(stored, name):
    link, precious = stored / "study" / name, Path("precious").absolute()
    precious.write_bytes(link.read_bytes() if link.exists() else b"mine")
    link.unlink(missing_ok=True)
    link.symlink_to(precious)
    before = precious.read_bytes()
    done = cli("resume", "study", "--generations=11", "--headless", ok=name.endswith(".part"))  # That name is not used.
    assert name.endswith(".part") or "symbolic link" in done.stderr
    assert precious.read_bytes() == before


def test_a_state_holds_only_what_is_meant():
    def state(run):
        with closing(sqlite3.connect(run.path)) as database:
            return database.execute("SELECT tree, arrays FROM state").fetchone()

    first, second = (neatscope.run("acrobot", population=10, generations=2, seed=1) for _ in range(2))
    assert state(first) == state(second)
    assert '"_' not in state(first)[0]


def test_a_home_folder_that_cannot_be_written_stops_no_run(monkeypatch):
    Path("a-file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("a-file").absolute()))
    assert "finished" in cli("run", "user_code:Reach-v0", *TINY).stdout
