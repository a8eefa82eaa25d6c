"""Whatever happens to its file or its process, a run is not lost, and one bad thing does not stop the others."""

import errno
import fcntl
import json
import os
import random
import shutil
import signal
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

import neatscope
from neatscope import NeatscopeError
from neatscope.engines.executors import available_cores
from neatscope.runs import database
from neatscope.runs.control import is_owned
from neatscope.sessions import resume_detached
from support import (
    DATA,
    SMALL,
    champion,
    cli,
    cli_json,
    edit_meta,
    flags,
    generation_of,
    outcome,
    refusal,
    spawn,
    wait_for,
    wait_until_gone,
)

ENDLESS = {**SMALL, "search": "paper", "generations": 10**9, "workers": 1}
FRAGILE = ["acrobot", f"--axes={DATA}/habits.py:fragile,modularity", *flags(**ENDLESS)]
STUDY = (
    'task = "acrobot"\nmethod = "neat"\npopulation = 10\nepisodes = 1\ngenerations = 3\nseeds = 2\ntest_episodes = 2\n'
)


def runner_of(path):
    return psutil.Process(int(Path(f"{path}.lock").read_text().split()[1]))


def test_a_run_is_known_by_its_content(monkeypatch):
    monkeypatch.setenv("NEATSCOPE_SESSIONS", "s")
    neatscope.run("acrobot", population=4, generations=1, out="s/exp1")
    before = Path("s/exp1").read_bytes()
    assert [one["name"] for one in cli_json("list")] == ["exp1"]
    assert "never overwritten" in refusal("export", "s/exp1", "--out", "s/exp1", "--force")
    assert Path("s/exp1").read_bytes() == before


@pytest.mark.parametrize("how", [shutil.move, shutil.copyfile])
def test_a_runner_does_not_write_into_a_file_that_was_swapped_under_it(stored, how):
    run = neatscope.start("acrobot", **ENDLESS)
    wait_for(lambda: generation_of(run.path) > 0)
    neatscope.pause(run)  # so that the swap falls between two saves, as nearly any would
    runner, other = runner_of(run.path), (stored / "paper.db").read_bytes()
    how(stored / "paper.db", run.path)
    Path(f"{run.path}.pause").unlink(missing_ok=True)
    wait_until_gone([runner])
    assert run.path.read_bytes() == other


@pytest.mark.parametrize("what", ["deleted", "renamed", "its folder renamed"])
def test_a_paused_runner_ends_when_its_file_is_gone(sessions, what):
    run = neatscope.start("acrobot", **ENDLESS, out="held")
    wait_for(lambda: generation_of(run.path) > 0)
    neatscope.pause(run)
    runner = runner_of(run.path)
    if what == "deleted":
        run.path.unlink()
    else:
        (run.path if what == "renamed" else sessions).rename("moved")
    wait_until_gone([runner])
    if what == "renamed":
        total = generation_of(Path("moved")) + 1
        assert neatscope.resume("./moved", generations=total).status().state == "finished"


@pytest.mark.parametrize("place", ["habits.py", "habits"])
def test_a_run_finds_its_code_from_another_folder(sessions, place):
    for folder in ("project", "elsewhere"):
        Path(folder).mkdir()
    shutil.copy(DATA / "habits.py", "project")
    cli("run", f"{place}:xor", "--inputs=2", "--outputs=1", "--generations=1", "--out=mine", cwd="project")
    cli("resume", "mine", "--generations=2", "--headless", cwd="elsewhere")

    Path("project/habits.py").rename("project/gone.py")
    before = (sessions / "mine.db").read_bytes()
    assert "cannot import" in refusal("resume", "mine", "--generations=3", cwd="elsewhere")
    assert (sessions / "mine.db").read_bytes() == before


def test_changed_code_is_noticed_before_scores_are_mixed():
    Path("game.py").write_text("PRIZE = 1\n")
    Path("mine.py").write_text(source := "import game\ndef fitness(net):\n    return game.PRIZE\n")
    cli("run", "mine.py:fitness", "--inputs=1", "--outputs=1", "--generations=1", "--out=mine")
    Path("mine.py").write_text(f"# A comment changes nothing.\n{source}")
    cli("resume", "mine", "--generations=2", "--headless")
    Path("game.py").write_text("PRIZE = 100\n")
    for command in (["resume", "--generations=3"], ["verify"]):
        assert "has changed since the run began" in refusal(*command, "mine")
    cli("resume", "mine", "--generations=3", "--headless", "--accept-changes")
    assert cli_json("status", "mine")["notices"] == ["its code was changed after generation 2"]


def test_sigterm_to_every_process_of_a_study_stops_it(sessions):
    Path("study.toml").write_text(STUDY.replace("acrobot", "CartPole-v1"))
    process = spawn("study", "study.toml", "--generations", 10**9, "--workers=2", start_new_session=True)
    wait_for(lambda: generation_of(sessions / "study" / "all-seed2.db") > 0)
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGTERM)
    errors = process.communicate(timeout=30)[1]
    wait_until_gone(family)
    assert (process.returncode, "Traceback" in errors) == (128 + signal.SIGTERM, False)
    assert cli_json("status", "study")["state"] == "stopped"
    assert {neatscope.Run(path).status().state for path in sessions.glob("study/*.db")} == {"stopped"}


def test_a_study_goes_on_past_an_extended_member_and_verifies_all_alike(sessions):
    Path("study.toml").write_text(STUDY)
    cli("study", "study.toml", "--test-episodes=21")
    neatscope.resume(sessions / "study" / "all-seed1.db", generations=6)
    cli("study", "study.toml", "--generations=4", "--seeds=3", "--test-episodes=20")
    runs = [neatscope.Run(sessions / "study" / f"all-seed{seed}.db") for seed in (1, 2, 3)]
    assert cli_json("status", "study")["state"] == "finished"
    assert [run.status().generation for run in runs] == [6, 4, 4]
    assert {(run.verification()["episodes"], run.best().held_out.episodes) for run in runs} == {(20, 20)}


def test_sys_exit_in_a_descriptor_or_an_environment_is_a_failure_with_its_cause():
    Path("quit").touch()
    for name, task in (("descriptor", FRAGILE), ("environment", [f"{DATA}/habits.py:Quitter-v0", "--workers=1"])):
        assert "sys.exit" in cli("run", *task, "--out", name, ok=False).stderr.splitlines()[-1]
        status = neatscope.open_run(name).status()
        assert (status.state, "sys.exit" in status.error) == ("crashed", True)


def test_a_descriptor_that_hangs_can_be_stopped(sessions):
    cli("run", *FRAGILE, "--detach", "--out=stuck")
    wait_for(lambda: generation_of(sessions / "stuck.db") > 0)
    Path("hang").touch()
    wait_for(Path("hanging").exists)
    runner = runner_of(sessions / "stuck.db")
    assert neatscope.stop("stuck") == "stopped"
    wait_until_gone([runner])


def test_sigterm_ends_a_gif_export(stored):
    process = spawn("export", "paper", "--all", "--format=gif", "--out=gifs")
    wait_for(lambda: any(Path("gifs").glob("*.gif")))
    process.terminate()
    process.communicate(timeout=5)
    assert process.returncode == -signal.SIGTERM


def test_a_damaged_session_is_listed_as_such_and_hides_no_other(stored):
    neatscope.note("paper", "now of format 2")
    edit_meta(stored / "neat.db", "task", lambda task: task.pop("inputs"))
    edit_meta(stored / "paper.db", "axes", lambda axes: axes[0].update(colour="red"))
    study = stored / "study" / "study.json"
    study.write_text(json.dumps(json.loads(study.read_text()) | {"seeds": []}))
    states = {one["name"]: one["state"] for one in cli_json("list")}
    assert states == {"neat": "damaged", "paper": "damaged", "study": "damaged", "tuned": "finished"}
    assert "neat.db is damaged" in refusal("status", "neat")


def test_a_file_system_without_locks_is_named_and_left_clean(sessions, monkeypatch):
    def no_locks(descriptor, mode):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr(fcntl, "flock", no_locks)
    with pytest.raises(NeatscopeError, match=r"has no file locks.*NEATSCOPE_SESSIONS"):
        neatscope.run("acrobot")
    assert list(sessions.iterdir()) == []


def test_no_statement_needs_a_recent_sqlite(stored, monkeypatch):
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(lambda statement: statements.append(statement[:200].lower()))
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    run = neatscope.resume("neat", generations=neatscope.open_run("neat").status().generation + 1)
    run.archive(), run.history()
    assert len(statements) > 50
    assert not [
        one for one in statements if any(word in one for word in ("sqlite_schema", "returning", " strict", "iif("))
    ]


def test_a_limit_on_cores_is_kept(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # The same call of loky's reads a container's quota.
    assert available_cores() == 1


class Commands:
    """What a user may do to one run. Each is tried whatever the run's state, and may be refused."""

    def __init__(self, folder):
        self.folder, self.runners, self.made = folder, [], 0
        self.run()

    def fresh(self, suffix):
        self.made += 1
        return self.folder / f"{self.made}{suffix}"

    def run(self):
        self.path, self.reached = neatscope.start("acrobot", **ENDLESS, out=self.fresh(".db")).path, 0
        wait_for(lambda: generation_of(self.path) > 0)

    def pause(self):
        neatscope.pause(self.path)

    def stop(self):
        neatscope.stop(self.path)

    def kill(self):
        if is_owned(self.path):
            runner_of(self.path).kill()
            wait_for(lambda: not is_owned(self.path))

    def resume(self):
        resume_detached(self.path, {})
        wait_for(lambda: neatscope.Run(self.path).status().phase != "starting")

    def verify(self):
        neatscope.verify(self.path, episodes=1, champion_episodes=1, workers=1)

    def snapshot(self):
        database.snapshot(self.path, copy := self.fresh(".db"))
        assert_consistent(copy)

    def export(self):
        cli("export", self.path, "--out", self.fresh(".json"))

    def move(self):
        self.path = neatscope.rename(self.path, self.fresh("").name)

    def delete(self):
        neatscope.delete(self.path)
        assert not list(self.folder.glob(f"{self.path.name}*"))
        self.run()


def assert_consistent(path):
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    run = neatscope.Run(path)
    status = run.status()
    assert [row.generation for row in run.rows(range(status.generation + 1))] == list(range(status.generation + 1))
    assert len(run.elites(status.generation)) == round(status.coverage * 400)
    assert len(status.best.network.wiring.edges) == status.best.connections
    return status


@pytest.mark.parametrize("seed", [1, 2])
def test_no_sequence_of_commands_loses_a_run_or_leaves_a_process(sessions, seed):
    rng, commands = random.Random(seed), Commands(sessions)
    names = ["pause", "stop", "kill", "resume", "resume", "verify", "snapshot", "export", "move", "move", "delete"]
    for name in rng.sample(names, len(names)) + rng.choices(names, k=4):
        if is_owned(commands.path):
            commands.runners.append(runner_of(commands.path))
        with suppress(NeatscopeError):
            getattr(commands, name)()
        status = assert_consistent(commands.path)
        assert status.generation >= commands.reached, name
        assert (status.state in ("running", "paused")) == is_owned(commands.path), name
        commands.reached = status.generation

    with suppress(NeatscopeError):
        commands.stop()
    wait_until_gone(commands.runners)
    total = generation_of(commands.path) + 1
    neatscope.resume(commands.path, generations=total)
    calm = neatscope.run("acrobot", **ENDLESS | {"generations": total})
    assert outcome(commands.path) == outcome(calm.path)
    assert neatscope.Run(commands.path).verification() or champion(commands.path) == champion(calm.path)
