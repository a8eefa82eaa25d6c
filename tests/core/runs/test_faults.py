"""Real processes, and what happens to them."""

import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

import kills
import neatscope
from support import (
    METHODS,
    SMALL,
    champion,
    cli,
    cli_json,
    flags,
    generation_of,
    outcome,
    refusal,
    spawn,
    wait_for,
    wait_until_gone,
    with_user_code,
)

ENDLESS = flags(**SMALL, search="paper", generations=10**9)
OWN = ["user_code:Reach-v0", "--axes=user_code:density,modularity", *flags(**SMALL, method="neat", workers=2)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


def state(path):
    return neatscope.Run(path).status().state


def advances(path):
    start = max(generation_of(path), 0)
    wait_for(lambda: generation_of(path) > start)


def same_as_uninterrupted(path, *arguments, **options):
    total = generation_of(path) + 3
    cli("resume", path, "--headless", "--generations", total, **options)
    cli("run", *arguments, "--generations", total, "--out", path.with_name("calm.db"), **options)
    calm = path.with_name("calm.db")
    return (outcome(path), champion(path)) == (outcome(calm), champion(calm))


@pytest.mark.parametrize("method", METHODS)
def test_killed_runs_resume_to_the_same_result(method, tmp_path):
    assert kills.kill_and_compare(method, 2, tmp_path, random.Random(0)) >= 3


def test_detach_pause_resume_and_stop(path):
    cli("run", "acrobot", *ENDLESS, "--detach", "--out", path)
    advances(path)
    assert "already running" in refusal("resume", path)
    assert "paused" in cli("pause", path).stdout
    held = generation_of(path)
    time.sleep(1.2)
    assert (state(path), generation_of(path)) == ("paused", held)
    cli("resume", path)
    advances(path)
    assert "stopped" in cli("stop", path).stdout
    assert "not running" in refusal("stop", path)
    assert [file.name for file in path.parent.iterdir()] == ["run.db"]
    assert same_as_uninterrupted(path, "acrobot", *ENDLESS)
    assert "has finished" in refusal("resume", path)
    assert "never overwritten" in refusal("run", "acrobot", "--out", path)


@pytest.mark.parametrize(
    ("number", "expected"), [(signal.SIGINT, "stopped"), (signal.SIGTERM, "stopped"), (signal.SIGKILL, "crashed")]
)
def test_a_signal_in_a_long_generation_ends_the_runner_and_its_workers(path, number, expected):
    process = spawn(
        "run", "walker", "--engine=gymnasium", "--episodes=500", "--workers=2", "--out", path, start_new_session=True
    )
    runner = psutil.Process(process.pid)
    wait_for(lambda: sum(child.cpu_times().user > 1 for child in runner.children()) >= 2)
    workers = runner.children(recursive=True)
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)  # Ctrl-C reaches the whole group.
    errors = process.communicate(timeout=20)[1]
    wait_until_gone(workers)
    assert state(path) == expected
    assert expected == "crashed" or (process.returncode == 128 + number and "Traceback" not in errors)


def test_of_two_resumes_at_once_one_is_refused(path):
    neatscope.run("acrobot", search="paper", generations=1, out=path, **SMALL)
    rivals = [spawn("resume", path, "--detach", "--generations", 10**9) for _ in range(2)]
    results = sorted((rival.wait(), "already running" in rival.communicate()[1]) for rival in rivals)
    assert results == [(0, False), (1, True)]


def test_a_stalled_reader_does_not_end_a_run(path):
    cli("run", "acrobot", *ENDLESS, "--detach", "--out", path)
    advances(path)
    with closing(sqlite3.connect(path, timeout=30)) as reader:
        reader.execute("BEGIN")
        (frozen,) = reader.execute("SELECT max(generation) FROM generations").fetchone()
        time.sleep(3)
        status = cli_json("status", path)
        assert (status["state"], status["generation"]) == ("running", frozen)
    advances(path)
    cli("stop", path)
    assert same_as_uninterrupted(path, "acrobot", *ENDLESS)


def test_a_kill_in_mid_save_is_rolled_back_by_the_next_reader(path):
    neatscope.run("acrobot", search="paper", generations=30, out=path, **SMALL)
    before = outcome(path)
    half_done = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA cache_size = 1');"
        "db.execute('UPDATE genomes SET network = randomblob(9000)');"
        "db.execute('DELETE FROM generations'); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", half_done, path])
    assert Path(f"{path}-journal").stat().st_size > 0
    assert (generation_of(path), outcome(path)) == (30, before)


def test_a_snapshot_of_a_live_run_is_a_whole_stopped_run(path):
    cli("run", "acrobot", *ENDLESS, "--detach", "--out", live := path.with_name("live.db"))
    advances(live)
    cli("snapshot", live, "--out", path)
    assert (state(path), state(live)) == ("stopped", "running")
    cli("stop", live)
    assert same_as_uninterrupted(path, "acrobot", *ENDLESS)


def test_a_run_on_another_host_is_alive_while_its_heart_beats(path):
    process = spawn("run", "acrobot", *ENDLESS, "--out", path)
    advances(path)
    process.kill()
    process.communicate()
    (lock := Path(f"{path}.lock")).write_text("another-host 4242\n")
    assert state(path) == "running"
    assert "already running" in refusal("resume", path)
    os.utime(lock, (time.time() - 600,) * 2)
    assert state(path) == "crashed"


@pytest.mark.parametrize(("fault", "words"), [("raise", "the arm fell off"), ("bad-descriptor", "density gave nan")])
def test_a_fault_in_the_user_s_code_stops_the_run_with_its_cause(path, fault, words):
    process = spawn("run", *OWN, "--generations", 10**9, "--out", path, env=with_user_code())
    advances(path)
    Path(fault).touch()
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert words in errors.splitlines()[-1]
    assert "Traceback" not in errors
    assert (state(path), words in neatscope.Run(path).status().error) == ("crashed", True)
    Path(fault).unlink()
    assert same_as_uninterrupted(path, *OWN, env=with_user_code())


def test_a_worker_that_dies_is_replaced(path):
    cli("run", *OWN, "--generations=1", "--out", path, env=with_user_code())
    Path("die").touch()
    cli("resume", path, "--generations=3", "--headless", env=with_user_code())
    assert not Path("die").exists()
    assert same_as_uninterrupted(path, *OWN, env=with_user_code())


def test_nan_from_an_environment_stays_out_of_the_run(path):
    Path("nan").touch()
    cli("run", *OWN, "--generations=8", "--out", path, env=with_user_code())
    run = neatscope.Run(path)
    assert np.isfinite([run.history()["mean_reward"], run.history()["reward"]]).all()
    assert np.isfinite([elite.reward for elite in run.elites().values()]).all()


def test_a_disk_that_fills_stops_the_run_with_its_cause(path):
    neatscope.run("acrobot", search="paper", generations=1, out=path, **SMALL)
    limit = path.stat().st_size + 60_000
    done = cli(
        "resume", path, "--headless", "--generations", 10**9, ok=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )  # fmt: skip
    assert "free some disk space" in done.stderr.splitlines()[-1]
    assert (state(path), "disk" in neatscope.Run(path).status().error) == ("crashed", True)
    assert same_as_uninterrupted(path, "acrobot", *ENDLESS)
