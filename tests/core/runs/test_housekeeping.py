import json
import shutil
from pathlib import Path

import pytest

import neatscope
from neatscope import NeatscopeError
from neatscope.genomes.controller_file import controller_json
from support import CONTROLLERS, DATA, METHODS, SMALL, build, cli, cli_json, outcome, refusal, write_config

LANDER = CONTROLLERS / "lander" / "lander-01.json"


@pytest.mark.parametrize("case", ["plain", "configured", "own code", "from"])
def test_printed_settings_give_the_same_run(sessions, case):
    settings = {
        "plain": {"task": "lander", "options": {"edits": 3}, "env_args": {"gravity": -5}, "x_range": (0.1, 0.9)},
        "configured": {"task": "acrobot", "method": "neat", "neat_config": write_config(activation_default="sigmoid")},
        "own code": {"task": f"{DATA}/habits.py:xor", "inputs": ["a", 'b "quoted"'], "outputs": 1, "search": "paper"},
        "from": {"task": "lander", "start_from": shutil.copy(LANDER, "start.json")},
    }[case]
    first = neatscope.run(**settings, population=10, generations=3, out="first")
    Path("again.toml").write_text(cli("settings", "first").stdout)
    for used in ("neat.cfg", "start.json"):
        Path(used).unlink()
    cli("run", "--config", "again.toml", "--out=again")
    again, like = neatscope.open_run("again"), neatscope.run(like="first")
    assert outcome(first.path) == outcome(again.path) == outcome(like.path)
    assert first.fingerprint == again.fingerprint == like.fingerprint


def test_like_takes_changes(stored):
    cli("run", "--like", "tuned", "--method=neat", "--generations=1", "--population=6", "--out=changed")
    old, new = neatscope.open_run("tuned"), neatscope.open_run("changed")
    assert (new.method.name, new.settings["population"], new.settings["steps"]) == ("neat", 6, None)
    assert (new.task, new.axes, new.settings["seed"]) == (old.task, old.axes, old.settings["seed"])


@pytest.mark.parametrize("name", ["paper", "study"])
def test_note_rename_and_delete(stored, name):
    cli("note", name, "[b]first\nsecond \x1b[2J")
    assert "\x1b" not in cli("rename", name, "new name").stdout + cli("status", "new name").stdout
    assert neatscope.note("new name") == "[b]first\nsecond \x1b[2J"
    assert cli_json("status", "new name")["state"] == "finished"
    assert "already exists" in refusal("rename", "new name", "neat")
    assert "--yes" in refusal("delete", "new name")
    cli("delete", "new name", "--yes")
    assert {path.name for path in stored.iterdir()} == {"neat.db", "paper.db", "tuned.db", "study"} - {
        name,
        f"{name}.db",
    }


def test_what_is_not_a_session_at_rest_is_not_deleted(stored):
    Path("thesis.tex").write_text("years of work")
    (stored / "study" / "analysis.ipynb").write_text("{}")
    live = neatscope.start("acrobot", **SMALL, generations=10**9)
    for target, words in (("thesis.tex", "not a neatscope run"), (live, "stop it first")):
        with pytest.raises(NeatscopeError, match=words):
            neatscope.delete(target)
    neatscope.delete("study")
    assert [path.name for path in (stored / "study").iterdir()] == ["analysis.ipynb"]
    (stored / ".read-only").touch()
    for attempt in (neatscope.delete, lambda name: neatscope.rename(name, "x"), lambda name: neatscope.note(name, "x")):
        with pytest.raises(NeatscopeError, match="read-only"):
            attempt("neat")


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_a_run_starts_from_a_file_and_from_another_run_on_a_variant(method):
    given = neatscope.score(LANDER).returns.mean()
    first = neatscope.run("lander", **method, **SMALL, generations=2, start_from=LANDER)
    assert first.best().held_out.reward > given - 30
    second = neatscope.run("lander", **method, **SMALL, generations=1, start_from=first, env_args={"gravity": -9})
    assert second.starts()[0].weights.tolist() == first.best().network.weights.tolist()
    x, y = next(iter(first.elites()))
    assert (
        len(neatscope.run("lander", **method, **SMALL, generations=1, start_from=f"{first.path}@{x},{y}").starts()) == 1
    )


def test_a_starting_network_may_have_any_ids_but_must_fit():
    odd = json.loads(controller_json(build(6, 3, {(-6, 4): 5.0, (4, 2): 1.0, (-6, 5): -1.0, (5, 0): 1.0})))
    Path("odd.json").write_text(json.dumps(odd).replace("-6", "77"))
    run = neatscope.run("acrobot", method="neat", **SMALL, generations=6, start_from="odd.json")
    assert (
        neatscope.score(run.starts()[0], run.task, 5).returns.tolist()
        == neatscope.score("odd.json", seeds=5).returns.tolist()
    )
    with pytest.raises(NeatscopeError, match="6 inputs and 3 outputs, but lander needs 8 and 2"):
        neatscope.run("lander", start_from="odd.json")
