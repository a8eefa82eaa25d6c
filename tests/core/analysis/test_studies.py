import csv
from pathlib import Path

import psutil
import pytest

from neatscope import NeatscopeError
from neatscope.studies.definition import define_study
from neatscope.studies.opening import reopen_study
from neatscope.studies.study import Study
from support import cli, cli_json, refusal, spawn, wait_for, wait_until_gone

STUDY = """
seeds = 3
test_episodes = 3
[settings]
task = "lander"
method = "neat"
population = 30
generations = 25
[[conditions]]
name = "=plain [a] | $x^$"
[[conditions]]
drift = true
"""


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("name", "seeds", "figure"),
    [("experiment-1", 2, "curves"), ("experiment-2", 2, "importance"), ("experiment-3", 1, "maps")],
)
def test_each_of_the_paper_s_studies_runs_to_its_report(sessions, name, seeds, figure):
    cli("study", name, "--seeds", seeds, "--generations=2", "--population=3", "--episodes=1", "--test-episodes=1")
    page = Path(cli("report", name).stdout.strip())
    assert f"({figure}.png)" in page.read_text()
    assert page.with_name(f"{figure}.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in page.with_name(f"{figure}.svg").read_text()
    runs = table(page.with_name("runs.csv"))
    assert len(runs) == 6 * seeds
    assert all(row["generations"] == "2" and bool(row["held_out"]) != ("drift" in row["condition"]) for row in runs)
    assert page.with_name("trends.csv").exists() == (figure == "importance")


def test_the_named_studies_are_the_paper_s_at_full_size():
    _, study = define_study("experiment-2", {})
    settings = [plan["settings"] for plan in study["conditions"].values()]
    assert [one["q_importance"] for one in settings] == [0, 0.1, 0.125, 0.15, 0.175, 0.2]
    assert {(one["generations"], one["population"], one["episodes"], one["stop_at"]) for one in settings} == {
        (400, 400, 5, None)
    }
    assert len(study["seeds"]) == 20
    assert [len(define_study(f"experiment-{n}", {})[1]["comparisons"]) for n in (1, 2, 3)] == [3, 2, 4]


def test_a_study_killed_halfway_resumes_to_the_same_tables(sessions):
    Path("study.toml").write_text(STUDY)
    process = spawn("study", "study.toml", "--out", "killed")
    wait_for(lambda: len(list(sessions.glob("killed/*.db"))) >= 4)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate()
    wait_until_gone(workers)
    assert cli_json("status", "killed")["finished"] < 6
    cli("study", "study.toml", "--out", "killed")
    cli("study", "study.toml", "--out", "calm", "--generations=10", "--seeds=2", "--only", "drift True")
    cli("study", "study.toml", "--out", "calm", "--detach")  # extended, in the background
    wait_for(lambda: Study(sessions / "calm").status().state == "finished")
    killed, calm = (Path(cli("report", name).stdout.strip()).parent for name in ("killed", "calm"))
    for name in ("runs.csv", "summary.csv", "curves.csv", "tests.csv"):
        assert table(killed / name) == table(calm / name) != []
    assert table(calm / "runs.csv")[0]["condition"] == "'=plain [a] | $x^$"
    assert "holds another study: population" in refusal("study", "study.toml", "--out", "calm", "--population=31")


def test_an_extended_study_s_progress_is_toward_its_new_limit(stored):
    assert cli_json("status", "study")["progress"] == 1
    with reopen_study(stored / "study", {"generations": 40}):
        assert cli_json("status", "study")["progress"] == pytest.approx(10 / 40)


def test_a_detached_study_stops_and_resumes(sessions):
    Path("study.toml").write_text(STUDY)
    cli("study", "study.toml", "--generations=1000000", "--detach")
    study = Study(sessions / "study")
    wait_for(lambda: study.status().steps)
    assert "stopped" in cli("stop", "study").stdout
    assert {status.state for status in study.unfinished().values() if status} == {"stopped"}
    steps = study.status().steps
    cli("resume", "study")
    wait_for(lambda: study.status().steps > steps)
    cli("stop", "study")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("seeds = 3", "sedes = 3", "did you mean 'seeds'"),
        ("seeds = 3", "seeds = [1, 1]", "different whole numbers"),
        ("seeds = 3", "seeds = 100000000000", "the limit is 10,000"),
        ("drift = true", "drfit = true", "did you mean 'drift'"),
        ("drift = true", "seed = 4", "belongs to the study"),
        ("drift = true", 'name = "Plain a x"', "too like it"),
        ('"lander"', "lander", "not valid TOML.*line 5"),
    ],
)
def test_mistakes_in_a_study_file(old, new, words):
    Path("study.toml").write_text(STUDY.replace(old, new))
    with pytest.raises(NeatscopeError, match=words):
        define_study("study.toml", {})
