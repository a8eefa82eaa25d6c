import csv
import json
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import neatscope
from neatscope.analysis.controller import Controller
from neatscope.exports.formats import FORMATS
from neatscope.tasks.acrobot import ACROBOT
from neatscope.tasks.actions import BoxActions, PlainActions
from support import CONTROLLERS, cli, random_network, refusal

AWKWARD = 'run[b] "x" \'\'\' """ <b>&{0}\\ 走る\u3000👩\u200d💻'


@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize(
    "actions", [ACROBOT.actions, PlainActions(), BoxActions(((0.0, 2.0), (None, None), (-5.0, 1.0)), (3,), "float64")]
)
def test_the_python_policy_gives_exactly_neat_python_s_actions(recurrent, actions):
    task = replace(ACROBOT, actions=actions)
    for seed in range(80):
        network, module = random_network(seed, recurrent=recurrent), {}
        exec(FORMATS["python"].render(Controller("any", network, task)), module)
        exported, reference = module["Policy"](), neatscope.Policy(network, task)
        for step, observation in enumerate(np.random.default_rng(seed).normal(size=(5, 6)).astype(np.float32)):
            if step == 3:
                exported.reset(), reference.reset()
            try:
                expected = reference(observation)
            except OverflowError:
                break
            np.testing.assert_equal(exported(observation), expected)


def test_networkx_reads_the_graphml_back_to_the_same_q():
    networks = [neatscope.load_controller(CONTROLLERS / "acrobot" / "acrobot-01.json")]
    for network in networks + [random_network(seed, recurrent=True, hidden=6) for seed in range(1, 20)]:
        graph = nx.parse_graphml(FORMATS["graphml"].render(Controller("any", network, ACROBOT)))
        modules = nx.utils.groups({node: module for node, module in graph.nodes(data="module") if module >= 0}).values()
        assert graph.graph["q"] == neatscope.partition(network).q
        assert not graph.size() or nx.community.modularity(nx.MultiGraph(list(graph.edges)), modules) == pytest.approx(
            graph.graph["q"]
        )


def test_an_awkward_name_stays_text_in_every_format(stored):
    name = AWKWARD
    (stored / "neat.db").rename(stored / f"{name}.db")
    best = neatscope.open_run(name).best()
    paths = {kind: Path(cli("export", name, "--best", "--format", kind).stdout.rstrip("\n")) for kind in FORMATS}
    origin = json.loads(paths["json"].read_text())["metadata"]["origin"]
    assert (origin["run"], origin["cell"], origin["q"], origin["reward"]) == (
        name,
        list(best.cell),
        best.q,
        best.reward,
    )
    assert origin["versions"]["neat-python"] == "2.0.0"
    assert origin["modules"] == [list(module) for module in neatscope.partition(best.network).modules]
    assert runpy.run_path(str(paths["python"]))["ORIGIN"]["run"] == name
    subprocess.run([sys.executable, "-I", "-S", paths["python"]], check=True)  # the standard library alone
    assert name in "".join(ElementTree.parse(paths["svg"]).getroot().itertext())
    assert name in nx.read_graphml(paths["graphml"]).graph["name"]
    with Image.open(paths["gif"]) as animation:
        assert animation.n_frames > 10


def test_all_elites_and_the_tables(stored):
    run = neatscope.open_run("paper")
    cli("export", "paper", "--all", "--out", "elites")
    for (x, y), elite in run.elites().items():
        assert neatscope.load_controller(f"elites/cell-{x}-{y}.json").weights.tolist() == elite.network.weights.tolist()
    cli("export", "paper", "--all", "--out", "archive.csv")
    cli("export", "paper", "--history", "--out", "history.csv")
    archive, history = (
        list(csv.DictReader(Path(name).read_text().splitlines())) for name in ("archive.csv", "history.csv")
    )
    assert {(int(row["x"]), int(row["y"])): float(row["reward"]) for row in archive} == {
        c: e.reward for c, e in run.elites().items()
    }
    assert [float(row["coverage"]) for row in history] == run.history()["coverage"].tolist()


def test_nothing_is_overwritten_unasked_and_a_run_never(stored):
    Path("mine.json").write_text("precious")
    assert "--force" in refusal("export", "neat", "--out", "mine.json")
    assert Path("mine.json").read_text() == "precious"
    cli("export", "neat", "--generation", 2, "--out", "mine.json", "--force")
    assert neatscope.load_controller("mine.json").wiring == neatscope.open_run("neat").leader(2).network.wiring
    assert "never overwritten" in refusal("export", "neat", "--out", stored / "neat.db", "--force")


def test_the_name_of_the_output_decides_its_format_and_place(stored, monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    assert "no format ends in .jpg" in refusal("export", "neat", "--out", "picture.jpg")
    assert "end its name in .json" in refusal("export", "neat", "--format=json", "--out", "picture.svg")
    cli("export", "neat", "--out", "exports/")
    cli("export", "neat", "--out=~/best.json")
    Path("home/run.toml").write_text('task = "acrobot"\npopulation = 4\ngenerations = 1\n')
    cli("run", "--config=~/run.toml", "--out=~/mine.db")
    assert [path.suffix for path in Path("exports").iterdir()] == [".json"]
    assert {"best.json", "mine.db"} < {path.name for path in Path("home").iterdir()}


def test_control_characters_in_a_name_reach_neither_the_terminal_nor_xml(stored):
    name = "bell\x07\x1b[31m"
    (stored / "neat.db").rename(stored / f"{name}.db")
    commands = [["export", "--out=a.svg"], ["export", "--out=a.graphml"], ["export"], ["snapshot"], ["report"]]
    assert not any("\x1b" in cli(*command, name).stdout for command in commands)
    assert all(ElementTree.parse(path).getroot() is not None for path in ("a.svg", "a.graphml"))
