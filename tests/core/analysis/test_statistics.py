import numpy as np
import pytest
from scipy import stats

import neatscope
from neatscope.studies import inference
from neatscope.studies.comparisons import TRENDS, Question, compare, trends
from neatscope.studies.entanglement import entanglement
from neatscope.studies.equal_wiring import Point, wiring_effect
from neatscope.studies.measures import all_measures, final_measures


def test_intervals_and_tests_are_scipy_s_and_holm_s():
    rng = np.random.default_rng(0)
    a, b = rng.normal(0, 1, 7).tolist(), rng.normal(1, 3, 12).tolist()
    found = inference.estimate(a)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())
    values = {"a": {"q": a, "reward": a}, "b": {"q": b, "reward": b}, "flat": {"q": [0.1] * 3}}
    tests = compare(values, [Question("q", "a", "b"), Question("reward", "a", "b"), Question("q", "flat", "flat")])
    effect, welch = tests[0].effect, stats.ttest_ind(b, a, equal_var=False)
    assert len(tests) == 2
    assert (effect.p, tests[0].corrected_p) == pytest.approx((welch.pvalue, min(2 * welch.pvalue, 1)))
    assert (effect.size.low, effect.size.high) == pytest.approx(welch.confidence_interval())
    assert inference.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_trend_is_scipy_s_regression_over_the_range_of_importances():
    rng, importances = np.random.default_rng(1), {"high": 0.3, "low": 0.1, "middle": 0.15}
    values = {name: dict.fromkeys(TRENDS, rng.normal(9 * x, 1, 5).tolist()) for name, x in importances.items()}
    found = trends(values, importances)["q"]
    line = stats.linregress(np.repeat(list(importances.values()), 5), np.ravel([row["q"] for row in values.values()]))
    assert (found.size.mean, found.p) == pytest.approx((0.2 * line.slope, line.pvalue))
    assert inference.trend([0, 1, 2], [5, 5, 5]) is None


def test_a_detectable_difference_is_found_in_four_studies_of_five():
    rng = np.random.default_rng(2)
    first, second = rng.normal(0, 3, (2, 1000, 10))
    size = np.mean([inference.difference(*pair).detectable for pair in zip(first, second, strict=True)])
    power = (stats.ttest_ind(first, second + size, axis=1, equal_var=False).pvalue < 0.05).mean()
    assert power == pytest.approx(0.8, abs=0.04)


def test_the_measures_of_elites_follow_from_the_archive_s_arrays():
    run = neatscope.run("acrobot", search="paper", generations=150, population=20, episodes=2, seed=1)
    assert "top_reward" not in all_measures(run)
    verified = neatscope.verify(run, episodes=4, champion_episodes=2)
    found, cells = all_measures(run), run.archive()
    assert found["engine_gap"] == verified.gymnasium_gap["reward"]
    top = np.nanargmax(cells["reward"])
    assert found["top_reward"] == cells["reward"].flat[top]
    assert found["top_optimism"] in (cells["reward"] - cells["verified"])[cells["reward"] == found["top_reward"]]
    assert found["dead_share"] == pytest.approx(1 - np.nansum(cells["live_q"]) / np.nansum(cells["q"]))
    columns = np.flatnonzero(np.isfinite(cells["reward"]).any(axis=1))
    rows = -1 - np.nanargmax(cells["verified"][columns, ::-1], axis=1)  # A tie goes to the higher row.
    line = stats.linregress(cells["hidden"][columns, rows], cells["q"][columns, rows])
    assert found["best_q_slope"] == pytest.approx(10 * line.slope)


def test_late_q_is_the_mean_of_the_last_tenth_of_the_leaders():
    run = neatscope.run("acrobot", method="neat", drift=True, generations=60, population=20, episodes=1, seed=1)
    found = final_measures(run)
    assert found["late_q"] == pytest.approx(run.history()["q"][-6:].mean())
    assert found["late_q"] != pytest.approx(found["final_q"])


def synthetic_maps(seed, interaction):
    rng, (x, y) = np.random.default_rng(seed), np.mgrid[0:1:20j, 0:1:20j]
    truth = 100 * np.sin(4 * x) - 150 * y**2 + interaction * np.exp(-((x - y) ** 2) / 0.03)
    maps = [truth + rng.normal(0, 25, truth.shape) + rng.normal(0, 40) for _ in range(5)]
    return [np.where((rng.random(truth.shape) < 0.2) | (x + y > 1.6), np.nan, one) for one in maps]


def test_entanglement_tells_interacting_maps_from_additive_ones():
    for seed in range(8):
        additive = entanglement(synthetic_maps(seed, 0))
        tangled = entanglement(synthetic_maps(seed, 120))
        assert additive.low < 0
        assert abs(additive.mean) < 0.06
        assert 0.4 < tangled.low < tangled.mean < tangled.high < 1
    assert entanglement(synthetic_maps(0, 120)[:2]) is None


def test_the_effect_size_is_unbiased_and_the_rank_check_counts_pairs():
    first, second = np.random.default_rng(3).normal(0, 2, (2, 4000, 5))
    assert np.mean([inference.hedges_g(a, b + 2) for a, b in zip(first, second, strict=True)]) == pytest.approx(
        1, abs=0.04
    )
    assert inference.rank_test([1, 2], [2, 3]).superiority == 3.5 / 4


def wiring_map(rng, effect):
    """Q falls with size, as it does in real maps, and reward is a rugged function of size."""
    links = np.exp(rng.uniform(2, 4.6, 80)).astype(int)
    q = 2 / np.sqrt(links) + rng.normal(0, 0.08, 80)
    reward = 60 * np.log(links) + 30 * (links % 7 > 3) + 10 * effect * q + rng.normal(0, 10, 80) + rng.normal(0, 40)
    return map(Point, links.tolist(), q.tolist(), reward.tolist())


@pytest.mark.parametrize(("effect", "least", "most"), [(0, 0.02, 0.08), (8, 0.95, 1)])
def test_equal_wiring_fires_at_its_stated_rate_unless_q_matters(effect, least, most):
    rng = np.random.default_rng(4)
    found = [inference.against_zero([wiring_effect(wiring_map(rng, effect)) for _ in range(5)]) for _ in range(400)]
    assert least <= np.mean([one.p < 0.05 for one in found]) <= most
    assert np.mean([one.size.low < effect < one.size.high for one in found]) == pytest.approx(0.95, abs=0.03)
