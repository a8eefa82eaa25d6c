import subprocess
import sys
from pathlib import Path

import neat.export
import pytest

import neatscope
from neatscope.genomes.neat_adapter import reference_network
from support import CONTROLLERS, ROOT, cli, cli_json, random_network, refusal

WALKER = CONTROLLERS / "walker" / "walker-13.json"


def test_status_and_list_give_the_keys_that_scripts_depend_on(stored):
    status, best = cli_json("status", "paper"), neatscope.open_run("paper").best()
    assert (status["state"], status["generation"], status["evaluations"]) == ("finished", 200, 40 + 200 * 12)
    assert status["steps"] > status["evaluations"]
    assert 0 < status["coverage"] < 1 < status["qd_score"]
    assert [status["best"][key] for key in ("reward", "q", "live_q", "hidden")] == [
        best.reward,
        best.q,
        best.live_q,
        best.hidden,
    ]
    assert {one["name"]: one["state"] for one in cli_json("list")} == dict.fromkeys(
        ["neat", "paper", "tuned", "study"], "finished"
    )
    assert str(best.score) in cli("status", "paper").stdout


def test_score_plays_episode_k_from_seed_s_plus_k():
    (early,), (late,) = (
        cli_json("score", WALKER, "--task", "walker", "--episodes", 3, "--seed", seed) for seed in (5, 6)
    )
    assert (early["file"], early["returns"][1:], early["steps"][1:]) == (
        str(WALKER),
        late["returns"][:2],
        late["steps"][:2],
    )
    assert {"torque", "torque-share", "contact", "velocity", "neurons", "modularity", "live-modularity"} < set(
        early["descriptors"]
    )


def test_modularity_and_analyse():
    file = CONTROLLERS / "lander" / "lander-01.json"
    (found,), analysis = cli_json("modularity", file), cli_json("analyse", file, "--episodes=4")
    whole = neatscope.partition(neatscope.load_controller(file))
    assert (found["q"], found["modules"]) == (whole.q, [list(module) for module in whole.modules])
    assert (analysis["q"], analysis["live_q"], len(analysis["lesions"])) == (
        whole.q,
        found["live_q"],
        len(whole.modules),
    )
    assert "silenced" in cli("analyse", file, "--episodes=4").stdout


def test_runs_live_in_sessions_and_the_newest_is_the_default(sessions, monkeypatch):
    monkeypatch.delenv("NEATSCOPE_SESSIONS")
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("data").absolute()))
    Path("settings.toml").write_text('task = "acrobot"\nsearch = "paper"\npopulation = 4\ngenerations = 1\n')
    done = cli("run", "--config", "settings.toml", "--out", "first")
    assert "\x1b" not in done.stdout + done.stderr
    assert sys.platform != "linux" or Path("data/neatscope/sessions/first.db").exists()
    sessions.mkdir()
    cli("run", "--config", "settings.toml")
    cli("run", "--config", "settings.toml", "--generations=2")
    assert (len(list(sessions.glob("acrobot-paper-*.db"))), cli_json("status")["generation"]) == (2, 2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run"], "say which task"),
        (["run", "walker", "--generatons=3"], "--generations"),
        (["run", "walker", "--env-arg", "hardcore"], "KEY=VALUE"),
        (["run", "walker", "--config", "missing.toml"], "cannot read missing.toml"),
        (["run", "walker", "--headless", "--detach"], "choose one"),
        (["stats"], "status"),
        (["status", "papr"], "did you mean 'paper'"),
        (["watch", "paper"], "needs a terminal"),
        (["export", "paper", "--cell", "20,3"], "off the grid"),
        (["export", "paper", "--cell", "0,19"], "is empty"),
        (["export", "paper", "--cell", "a"], "X,Y"),
        (["export", "paper", "--format", "jsn"], "did you mean 'json'"),
        (["export", "paper", "--best", "--all"], "choose one"),
        (["resume", "paper", "--generations=5"], "already done 200"),
        (["score", WALKER, "--task", "lander"], "24 inputs and 4 outputs, but lander needs 8 and 2"),
        (["score", WALKER, "--engine", "gymnasim"], "did you mean 'gymnasium'"),
        (["study", "experiment-4"], "did you mean"),
    ],
)
def test_a_mistake_gets_one_line(stored, arguments, words):
    assert words in refusal(*arguments)


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["status", "paper"]])
def test_quick_commands_load_nothing_heavy(stored, arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "neatscope_tui", *arguments], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "sqlite3" in loaded) == (0, True)
    assert not loaded & {"numpy", "numba", "textual", "rich", "gymnasium", "neat", "scipy", "matplotlib"}


def test_a_file_that_names_its_task_is_scored_on_it():
    lander = ROOT / "sessions" / "examples" / "controllers" / "lander.json"
    usual, light = (cli_json("score", lander, "--episodes=2", *more)[0] for more in ([], ["--env-arg=gravity=-5"]))
    assert usual["returns"] != light["returns"]
    both = cli_json("score", WALKER, lander, "--episodes=2")
    assert (both[1]["returns"], "torque" in both[0]["descriptors"]) == (usual["returns"], True)


def test_a_file_from_neat_python_s_exporter_needs_no_task_and_says_what_it_lacks():
    network = reference_network(random_network(3, 4, 2, activations=("tanh",)))
    neat.export.export_network_json(network, "winner.json")
    assert "leaves out connections" in cli("modularity", "winner.json").stderr
    assert cli_json("analyse", "winner.json")["live_q"] == cli_json("modularity", "winner.json")[0]["live_q"]
    assert "with --task" in refusal("score", "winner.json")


def test_python_takes_what_is_plainly_meant(stored):
    elite = neatscope.open_run("neat").best()
    assert (
        neatscope.score(elite, seeds=2).returns.tolist()
        == neatscope.score(elite.network, elite.run.task, [0, 1]).returns.tolist()
    )
    assert neatscope.verify("neat", episodes=1, champion_episodes=1).stored
    mistakes = (
        lambda: neatscope.score(elite, seeds=[]),
        lambda: neatscope.score(3, "walker"),
        lambda: neatscope.verify(elite),
    )
    for mistake in mistakes:
        with pytest.raises(neatscope.NeatscopeError):
            mistake()
