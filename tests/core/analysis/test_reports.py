import csv
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import colormaps
from PIL import Image
from scipy import stats

import neatscope
from neatscope import NeatscopeError
from neatscope.exports.map_figure import map_picture
from neatscope.studies.curves import mean_curves
from neatscope.studies.evidence import Evidence
from neatscope.studies.grouping import differences, group_runs
from support import cli, refusal

TINY = {"method": "neat", "population": 12, "episodes": 1, "generations": 3, "workers": 1}
STUDY = """
seeds = 3
test_episodes = 3
[settings]
task = "acrobot"
method = "neat"
population = 12
episodes = 1
generations = 6
[[conditions]]
name = "<b>x</b> \\u001b[31m | `$a^$` ![i](//h)"
[[conditions]]
name = "larger"
population = 30
[[conditions]]
name = "control"
drift = true
[[comparisons]]
first = "control"
second = "larger"
[[comparisons]]
first = "control"
second = "larger"
measure = "connections"
"""


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def tiny(name, task="acrobot", **settings):
    return neatscope.run(task, out=name, **(TINY | settings))


def names(groups):
    return [[run.name for run in runs] for runs in groups.values()]


def test_a_study_s_report_holds_its_champions_its_planned_tests_and_what_repeats_it(sessions):
    Path("study.toml").write_text(STUDY)
    cli("study", "study.toml")
    folder = neatscope.write_report("study").parent
    rows = table(folder / "runs.csv")
    for row in rows[3:]:
        champion = neatscope.open_run(f"study/{row['condition']}-seed{row['seed']}").best()
        assert [float(row[key]) for key in ("genome", "reward", "q")] == [champion.id, champion.reward, champion.q]
        assert row["held_out"] == ("" if row["condition"] == "control" else str(champion.held_out.reward))

    tests = table(folder / "tests.csv")
    assert [test["measure"] for test in tests] == ["late_q", "connections"]
    control, larger = ([float(row["late_q"]) for row in part] for part in (rows[6:], rows[3:6]))
    assert float(tests[0]["p"]) == pytest.approx(stats.ttest_ind(larger, control, equal_var=False).pvalue)
    assert float(tests[0]["rank_p"]) == pytest.approx(stats.mannwhitneyu(larger, control).pvalue)
    least = min(tests, key=lambda test: float(test["p"]))
    assert float(least["corrected_p"]) == pytest.approx(min(2 * float(least["p"]), 1))

    page, html = (folder / "report.md").read_text(), (folder / "report.html").read_text()
    for fact in ("| population | 12 | 30 | 12 |", "1 to 3", "neatscope study study.toml", f"numpy {np.__version__}"):
        assert fact in page
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)"', html))
    assert html.count("<img") == page.count("\n![") > 0
    assert "<b>" not in html
    assert "<td>&lt;b&gt;x&lt;/b&gt; ?[31m | `$a^$` ![i](//h)</td>" in html
    assert not [file.name for file in folder.iterdir() if file.suffix != ".png" and "\x1b" in file.read_text()]
    for drawing in folder.glob("*.svg"):
        assert "$a^$" in "".join(ElementTree.parse(drawing).getroot().itertext())

    cli("study", folder / "repeat.toml")
    again = neatscope.write_report("repeat").parent
    for name in ("runs.csv", "tests.csv", "settings.csv"):
        assert table(again / name) == table(folder / name)


def test_replicates_are_runs_of_one_fingerprint_with_different_seeds():
    runs = [tiny("a", seed=1), tiny("b", "Acrobot-v1", seed=2), tiny("c", seed=1, population=14)]
    cli("snapshot", "a", "--out", "copy.db")
    runs += [neatscope.Run("copy.db"), tiny("shorter", seed=2, generations=2)]
    assert names(group_runs(runs)) == [["a", "b"], ["c"]]
    assert differences(group_runs(runs)) == {"population": {"a": 12, "c": 14}}
    assert [run.name for run in Evidence(runs).copies] == ["copy", "shorter"]


def test_runs_with_other_limits_or_test_episodes_are_not_pooled():
    runs = [tiny(f"run{seed}", seed=seed, generations=5 if seed == 2 else 3) for seed in range(4)]
    for run, episodes in zip(runs, (2, 2, 2, 3), strict=True):
        neatscope.verify(run, episodes=episodes, champion_episodes=2, workers=1)
    assert names(group_runs(runs)) == [["run0", "run1"], ["run2"], ["run3"]]
    assert "not pooled with it, but shown as “run2”, “run3”" in neatscope.write_report(runs).read_text()


def test_a_study_s_member_that_was_extended_alone_is_set_apart(stored):
    neatscope.resume("study/selection-seed2", generations=12)
    groups = Evidence([neatscope.sessions.open_session(stored / "study")]).groups
    assert names({name: groups[name] for name in groups if name.startswith("selection")}) == [
        ["selection-seed1"],
        ["selection-seed2"],
    ]


def test_a_report_says_when_its_study_is_incomplete(stored):
    (stored / "study" / "drift-seed2.db").unlink()
    page = neatscope.write_report("study").read_text()
    assert "has yet to begin 1 of its 4 runs" in page
    assert "are not tested, since that needs it from two finished runs of each" in page


def test_with_no_plan_the_lander_with_and_without_wind_gets_one_test():
    calm = [tiny(f"calm{seed}", "lander", seed=seed) for seed in (1, 2)]
    windy = [tiny(f"wind{seed}", "lander", seed=seed, env_args={"enable_wind": True}) for seed in (1, 2)]
    (test,) = Evidence([*calm, *windy, tiny("other task", seed=1)]).comparisons
    assert (test.measure, test.first, test.second) == ("held_out", "calm1", "wind1")
    means = [np.mean([run.best().held_out.reward for run in runs]) for runs in (calm, windy)]
    assert test.effect.size.mean == pytest.approx(means[1] - means[0])


def test_curves_go_as_far_as_the_furthest_run_against_generations_or_steps():
    runs = [tiny("short", seed=1), tiny("long", seed=2, generations=6)]
    short, long = (run.history() for run in runs)
    curves = mean_curves(runs, 100)
    assert (curves.at.tolist(), curves.counts.tolist()) == ([1, 2, 3, 4, 5, 6], [2, 2, 2, 1, 1, 1])
    assert curves.means["q"] == pytest.approx([*(short["q"] + long["q"][:3]) / 2, *long["q"][3:]])
    curves = mean_curves(runs, 50, "steps")
    for steps, mean in zip(curves.at, curves.means["reward"], strict=True):
        going = [one for one in (short, long) if one["steps"][-1] >= steps]
        assert mean == pytest.approx(np.mean([one["reward"][one["steps"] <= steps][-1] for one in going]))


def test_a_report_writes_nothing_through_a_symbolic_link(stored, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "runs.csv").write_text("mine")
    (stored / "study" / "report").symlink_to(outside)
    assert "symbolic link" in refusal("report", "study", "--force")
    (stored / "study" / "report").unlink()
    (stored / "study" / "report").mkdir()
    (stored / "study" / "report" / "runs.csv").symlink_to(outside / "runs.csv")
    neatscope.write_report("study", overwrite=True)
    assert ([file.name for file in outside.iterdir()], (outside / "runs.csv").read_text()) == (["runs.csv"], "mine")


def planted(net):
    """0.1 more live Q is worth 2, beside some noise from the weights."""
    return size_alone(net) + 20 * neatscope.live_partition(net.network).q + np.sin(1000 * net.network.weights.sum())


def size_alone(net):
    """With a step that no straight line through a column of the map would follow."""
    links = len(net.network.wiring.live_edges)
    return 0.3 * links + 20 * (links > 9)


def test_the_effect_at_equal_wiring_is_found_where_it_was_planted_and_not_elsewhere():
    shape = {"inputs": 4, "outputs": 3, "axes": ("connections", "live-modularity"), "search": "paper", "grid": (20, 10)}
    runs = [
        neatscope.run(
            fitness, out=f"{fitness.__name__}{seed}", seed=seed, population=20, generations=30, workers=1, **shape
        )
        for fitness in (planted, size_alone)
        for seed in range(4)
    ]
    page = neatscope.write_report(runs)
    found, absent = table(page.with_name("equal-wiring.csv"))
    assert 1 < float(found["low"]) < 2 < float(found["high"]) < 3
    assert (float(absent["effect"]), absent["p"]) == (pytest.approx(0), "")
    assert re.findall("wiring in “(.*)”.*Reward rises with Q", page.read_text()) == ["planted0"]
    assert "live Q by chance" in map_picture(runs[0], "svg").decode()


def test_a_map_s_figure_has_its_marks_and_its_colour_range(stored):
    run = neatscope.open_run("paper")
    x, y = run.best().cell
    text = "".join(ElementTree.fromstring(map_picture(run, "svg", marks=[(x, y)], colour="z")).itertext())
    assert all(words in text for words in (f"a: cell {x},{y}", run.axes[0].label, "z of live Q"))

    def brightest(colour_range):
        Path("map.png").write_bytes(map_picture(run, "png", colour_range=colour_range))
        pixels = np.asarray(Image.open("map.png").convert("RGB"), int)
        return (np.abs(pixels - colormaps["viridis"](1.0, bytes=True)[:3]).sum(axis=2) < 4).sum()

    assert brightest("-2000,-1000") > 10 * brightest((1000, 2000))
    for mistake in ({"colour_range": "3,1"}, {"colour_range": "a"}, {"colour": "zed"}, {"marks": [(99, 0)]}):
        with pytest.raises(NeatscopeError):
            map_picture(run, "png", **mistake)
