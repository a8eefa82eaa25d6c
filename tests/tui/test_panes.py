"""The tabs of a run, by real keys and clicks."""

import filecmp
import itertools
import re
import shutil

import numpy as np
import pytest

import neatscope
from explorer_user import explorer, in_loop
from neatscope.analysis.controller import Controller
from neatscope.tasks.retina import RETINA
from neatscope.tasks.task import unknown_task
from neatscope.tasks.walker import WALKER
from support import CONTROLLERS, ROOT, build, cli_json, random_network, refusal

SIZES = pytest.mark.parametrize("size", [(80, 24), (200, 60)], ids=["80x24", "200x60"])
EXAMPLES = ROOT / "sessions" / "examples"


@SIZES
@in_loop
async def test_the_tabs_of_a_run(stored, size):
    async with explorer(stored / "paper.db", size) as user:
        await user.presses("up up up r space", r"marked[\s\S]*(chance|rewir)")
        await user.matches("map")
        await user.presses("5", "They share")
        if size == (80, 24):
            await user.matches("compare")
        await user.presses("tab", "less those of champion")
        await user.presses("1 up up", "Last quarter")
        await user.matches("monitor")


@in_loop
async def test_a_newcomer_s_questions_are_answered_on_the_example_which_stays_unchanged(sessions):
    examples = shutil.copytree(EXAMPLES, sessions / "examples")
    async with explorer(size=(120, 34)) as user:
        await user.sees(r"An example run")
        await user.sees(r"cell 14,7[\s\S]*315\.6[\s\S]*z \+4\.\d, beyond chance")
        await user.presses("enter", "A → left hip, right hip  B → left knee, right knee")
        await user.sees("Its 2 modules need each other")
        await user.presses("down down down", r"left knee \(node 1[\s\S]*from +left knee angle")
        await user.presses("escape tab tab", r"left hip angle +B +-4\d\d.* needed")
        await user.presses("tab", r"cut the modules apart +-4\d\d")
        await user.presses("tab tab down down enter", r"born in gen 652 +reward 313\.3")
        await user.presses("2 m 5", r"cell 14,7.*champion, cell 15,0")
        await user.presses("4", r"return 315\.\d in[\s\S]*left foot")
        await user.presses("left")
        await user.clicks("━|●─")
        await user.presses("right right", "step 3 ")
        await user.presses("m", r"return -\d+.* module A off")
        await user.presses("m m c right enter", "hardcore=True")
        await user.presses("f enter", r"walker-tuned.*\[2 Map\]")
        await user.presses("s escape escape escape", "stopped|running")
    started, elite = neatscope.open_run(), neatscope.open_run("best-walkers").elite(14, 7)
    assert [network.weights.tolist() for network in started.starts()] == [elite.network.weights.tolist()]
    assert "read-only" in refusal("resume", "best-walkers", "--steps=9G", "--headless")
    assert not cli_json("verify", "neat-acrobot", "--episodes=2", "--champion-episodes=2")["stored"]
    compared = filecmp.dircmp(EXAMPLES, examples)
    assert compared.diff_files == compared.right_only == []


@in_loop
async def test_the_map_by_mouse_and_through_history(stored):
    run = neatscope.open_run("paper")
    async with explorer(run.path, (120, 40)) as user:
        await user.sees("champion, cell {},{}".format(*run.best().cell))
        await user.presses("left_square_bracket left_square_bracket comma", "gen 191: ")
        await user.sees(f"{len(run.elites(191)) / 400:.0%} filled")
        await user.clicks("━")
        await user.sees("gen 0: ")
        await user.presses("escape", "latest: ")
        await user.pilot.click("#heatmap", offset=(14, 18))
        x, y = map(int, (await user.sees(r"cell (\d+),(\d+)")).groups())
        await user.presses("l k", f"cell {x + 1},{y + 1}")
        await user.presses("b", "champion, cell")
        await user.clicks(r"\[★?\]", times=2)
        await user.sees(r"\[3 Inspect\]")
        await user.clicks("Network")
        await user.clicks("hull angle")
        await user.sees(r"hull angle \(node -1\)")
        await user.clicks("1 Monitor")
        await user.sees("generations")
        await user.clicks("help")
        await user.sees(r"held out +The reward[\s\S]*live Q +Q of only[\s\S]*z +Standard deviations")


@in_loop
async def test_the_table_of_elites_sorts_and_filters(stored):
    elites = neatscope.open_run("paper").elites().values()
    kept = [elite for elite in elites if elite.hidden >= 2 and elite.q > 0.2]
    async with explorer(stored / "paper.db", (200, 60)) as user:
        await user.presses("slash")
        await user.types("size<3", "unknown column 'size'")
        await user.presses("ctrl+u")
        await user.types("hid>=2 q>0.2", f"{len(kept)} of {len(elites)} elites")
        await user.presses(
            "enter", "╭─ (champion, )?cell {},{}".format(*max(kept, key=lambda elite: elite.reward).cell)
        )
        await user.clicks("born")
        await user.sees(f"born +in generation {max(elite.born for elite in kept)} ")
        await user.presses("O", f"born +in generation {min(elite.born for elite in kept)} ")
        await user.presses("escape escape c", "z: ↑Q")


@in_loop
async def test_an_event_opens_its_network(stored):
    async with explorer(stored / "neat.db") as user:
        await user.presses("tab home", r"events[\s\S]*new leader")
        await user.presses("enter", r"\[3 Inspect\][\s\S]*reward")


@pytest.mark.parametrize("recurrent", [False, True])
@in_loop
async def test_every_neuron_of_a_tangled_network_can_be_reached(recurrent):
    network = random_network(0, 24, 4, recurrent, ("clamped",), hidden=12)
    async with explorer(Controller("tangled", network, unknown_task(24, 4))) as user:
        assert "Replay" not in user.screen()
        await user.clicks("Weights")
        await user.sees(r"\[Weights\] +Network +tab")
        reached = {int((await user.presses("down", r"\(node (-?\d+)"))[1]) for _ in range(40)}
        assert reached == {*network.wiring.inputs, *network.wiring.neurons}


@SIZES
@in_loop
async def test_a_dense_network_opens_on_its_weights_layer_by_layer(size):
    layers = [range(-1, -25, -1), range(4, 44), range(44, 84), range(4)]
    links = [(a, b) for before, after in itertools.pairwise(layers) for a in before for b in after]
    network = build(24, 4, dict(zip(links, np.sin(np.arange(len(links))), strict=True)))
    async with explorer(Controller("dense", network, unknown_task(WALKER.inputs, WALKER.outputs)), size) as user:
        await user.sees("every rewiring|if rewired")
        await user.matches("dense")
        await user.presses("right right right", r"h41 \(node 44[\s\S]*to +(left|right)")
        assert re.search(r"│.* h41 ", user.screen())


@in_loop
async def test_a_controller_file_opens_in_the_inspector():
    async with explorer(Controller.of_file(CONTROLLERS / "walker" / "walker-09.json")) as user:
        await user.sees(r"live Q 0.00 .* Q 0.47")
        await user.presses("d tab", "modules, with the dead links")
        await user.presses("e enter", "1 file: ")
    assert neatscope.partition(neatscope.load_controller("walker-09.json")).q == pytest.approx(0.47, abs=0.005)


@in_loop
async def test_the_retina_shows_which_patterns_are_wrong():
    always_no = build(8, 1, {(-1, 0): 0.01}, {0: -1.0})
    async with explorer(Controller("never", always_no, RETINA)) as user:
        await user.presses("4", "192 of 256 patterns right")
        assert (len(re.findall("NO", user.screen())), len(re.findall(r" no\b", user.screen()))) == (64, 192)


@in_loop
async def test_a_fitness_function_shows_its_cases_and_offers_nothing_in_vain(tmp_path):
    (tmp_path / "sums.py").write_text(
        "def f(net):\n    return -sum((net.activate([a])[0] - a) ** 2 for a in (0.25, 0.5))"
    )
    run = neatscope.run(
        "sums.py:f", inputs=["x"], outputs=["copy"], method="neat", generations=2, population=8, workers=1
    )
    answer = run.best().policy()([0.5])[0]
    async with explorer(run.path) as user:
        await user.presses("2", "fitness")
        assert not re.search("held out|verify|episode", user.screen())
        await user.presses("4", rf"2 cases[\s\S]*→ copy[\s\S]*0\.5 +{answer:.4g}")
