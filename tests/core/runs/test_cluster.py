import socket
from pathlib import Path

import psutil

from dask_cluster import cluster
from support import DATA, SMALL, cli, cli_json, flags, generation_of, outcome, refusal, spawn, wait_for

STUDY = 'task = "acrobot"\nmethod = "neat"\npopulation = 10\ngenerations = 3\nseeds = 3\ntest_episodes = 3\n'


def test_a_cluster_gives_the_local_result_even_if_a_worker_is_killed(sessions):
    Path("study.toml").write_text(STUDY)
    settings = ["lander", *flags(**SMALL, generations=25)]
    function = [
        f"{DATA}/habits.py:slow_mean",
        "--inputs=2",
        "--outputs=1",
        *flags(**SMALL, method="neat", generations=2),
    ]
    with cluster() as (address, processes):
        cli("run", *function, "--scheduler", address, "--out", "far-function")
        cli("study", "study.toml", "--scheduler", address, "--out", "far-study")
        process = spawn("run", *settings, "--scheduler", address, "--out", "far")
        wait_for(lambda: generation_of(sessions / "far.db") >= 1)
        assert process.poll() is None
        processes[1].kill()
        errors = process.communicate(timeout=120)[1]
        assert process.returncode == 0, errors
        verified = cli_json("verify", "far", "--episodes=3", "--scheduler", address)
    cli("run", *settings, "--out", "near")
    cli("study", "study.toml", "--out", "near-study")
    cli("run", *function, "--out", "near-function")
    assert outcome(sessions / "far-function.db") == outcome(sessions / "near-function.db")
    assert verified == cli_json("verify", "near", "--episodes=3")
    assert outcome(sessions / "far.db") == outcome(sessions / "near.db")
    assert outcome(sessions / "far-study" / "all-seed3.db") == outcome(sessions / "near-study" / "all-seed3.db")


def test_a_lost_scheduler_stops_the_run_with_its_cause_and_it_resumes_at_home(sessions):
    with cluster(1) as (address, processes):
        process = spawn("run", "lander", *flags(**SMALL), "--scheduler", address, "--out", "far")
        wait_for(lambda: generation_of(sessions / "far.db") >= 1)
        processes[0].kill()
        errors = process.communicate(timeout=60)[1]
    assert "lost the Dask scheduler" in errors.splitlines()[-1]
    assert "Traceback" not in errors
    total = generation_of(sessions / "far.db") + 1
    cli("resume", "far", "--scheduler=none", "--headless", "--generations", total)
    assert generation_of(sessions / "far.db") == total


def test_an_unreachable_scheduler_is_an_error_before_any_run_is_made(sessions):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "no Dask scheduler answers" in refusal(
            "run", "acrobot", "--scheduler", "{}:{}".format(*unused.getsockname())
        )
    assert not sessions.exists()


def test_nothing_listens_without_a_cluster(sessions):
    process = spawn("run", "CartPole-v1", "--population=10", "--out", "local")
    wait_for(lambda: generation_of(sessions / "local.db") >= 0 and len(psutil.Process(process.pid).children()) > 1)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    connections = [connection for member in family for connection in member.net_connections("inet")]
    process.terminate()
    process.communicate()
    assert connections == []
