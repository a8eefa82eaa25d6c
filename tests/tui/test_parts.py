"""The calculations behind the screens."""

import random

import numpy as np
import pytest
from rich.cells import cell_len
from rich.style import Style

import neatscope
from neatscope.analysis.anatomy import Anatomy
from neatscope.analysis.replay import record, under_conditions
from neatscope.runs.events import EventLog, lineage, recent_gain
from neatscope.runs.records import Row
from neatscope.tasks.lander import LANDER
from neatscope.tasks.task import unknown_task
from neatscope.tasks.walker import HARDCORE
from neatscope_tui.widgets.canvas import Canvas
from neatscope_tui.widgets.plot import Plot, Series
from neatscope_tui.widgets.scales import ColourScale
from neatscope_tui.widgets.text import listed
from support import build, controllers


def test_outliers_do_not_flatten_the_colours():
    bulk = np.random.default_rng(0).normal(310, 5, 300).tolist()
    scale = ColourScale.of([*bulk, *[-100.0] * 20])
    assert scale.share(315) - scale.share(305) > 0.5
    assert [scale.value_at(scale.share(value)) for value in bulk] == pytest.approx(bulk)
    assert scale.suits(bulk) and not scale.suits([value + 5 for value in bulk])


@pytest.mark.parametrize(
    "y", [[1.0, float("nan"), float("inf"), 2.0], [5e99, -5e99, 0, 1], [3.0] * 4, [0, 1e-300, None, 0]]
)
def test_a_plot_takes_any_numbers(y):
    plot = Plot()
    plot._series = [Series("odd", 0, [1, 2, 3, 4], y, [0.0, 1.0, float("nan"), 0.0])]
    for size in ((16, 3), (90, 20)):
        text = "".join(segment.text for line in plot.draw(*size) for segment in line)
        assert any("⠁" <= letter <= "⣿" for letter in text)


def test_names_of_any_script_keep_a_drawing_in_line():
    canvas = Canvas(20, 1)
    canvas.text(1, 0, "速度 e\u0301\x1b[1m", Style())
    (line,) = canvas.lines()
    text = "".join(segment.text for segment in line)
    assert cell_len(text) == 20 and "速" in text and "\x1b" not in text
    assert listed(["one", "two", "three", "four"], 13, 1) == ["one, +3 more"]


@pytest.mark.parametrize("name", ["neat", "paper", "tuned"])
def test_the_events_are_those_of_the_history_however_they_are_read(stored, name):
    run = neatscope.open_run(name)
    last, growing = run.status().generation, EventLog(run)
    events = EventLog(run).update(last)
    assert [growing.update(generation) for generation in (1, last // 2, last)][-1] == events
    first_filled = {}
    for generation in range(last + 1):
        first_filled = dict.fromkeys(run.elites(generation), generation) | first_filled
    assert {cell: event.generation for event in events for cell in event.cells} == first_filled
    assert all(run.leader(event.generation).id == event.genome for event in events if event.kind == "leader")
    assert [event.genome for event in events if event.kind == "champion"][-1] == run.best().id
    line = lineage(run, run.best())
    assert [elite.id for elite in line] == [ancestor.id for ancestor in run.ancestry(run.best().id)]


def test_an_output_s_senses_are_shared_out_along_its_paths():
    weights = {(-1, 0): 1.0, (1, 0): -3.0, (-1, 1): 1.0, (-2, 1): -2.0}
    anatomy = Anatomy(build(3, 1, weights), unknown_task(3, 1))
    assert anatomy.input_shares(0, weights) == pytest.approx({-1: 1 / 4 + 3 / 4 * 1 / 3, -2: 3 / 4 * 2 / 3})


def pace_of(values):
    blank = Row(*[None] * len(Row._fields))
    return recent_gain([blank._replace(steps=step, reward=value) for step, value in enumerate(values)], "reward").pace


def test_a_noisy_plateau_seldom_passes_for_progress_and_a_climb_does():
    rng = random.Random(0)

    def history(slope):
        return [min(step, 20) * 10 + slope * step + rng.gauss(0, 5) for step in range(160)]

    assert sum(pace_of(history(0)) != "level" for _ in range(400)) <= 0.06 * 400
    assert all(pace_of(history(0.5)) == "improving" for _ in range(50))
    assert pace_of([min(step, 20) * 10 + 0.01 * step for step in range(160)]) == "creeping"
    assert pace_of([min(step, 20) for step in range(159)] + [30]) == "improving"


def test_a_scene_agrees_with_what_the_network_senses():
    walker = record(neatscope.load_controller(controllers("walker")[1]), HARDCORE, 0)
    sensed = walker.activations[1:, [HARDCORE.inputs.index(f"{foot} contact") for foot in walker.scene.feet]]
    assert (walker.contacts[:-1] == sensed).all() and 0 < sensed.mean() < 1
    assert "obstacle" in {shape.material for shape in walker.scenery}

    network = neatscope.load_controller(controllers("lander")[0])
    lander = record(network, LANDER, 0)
    main, side = lander.activations[:, len(LANDER.inputs) :][:, :2].T
    flames = [sum(shape.material == "flame" for shape in shapes) for shapes in lander.bodies]
    assert flames == ((main > 0).astype(int) + (abs(side) > 0.5)).tolist()
    lighter, falling = (
        record(network, under_conditions(LANDER, {"gravity": -3.0}), 0),
        LANDER.inputs.index("y velocity"),
    )
    assert lighter.activations[1, falling] > lander.activations[1, falling]
