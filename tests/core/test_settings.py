import configparser
from pathlib import Path
from types import SimpleNamespace

import pytest

import neatscope
from neatscope import NeatscopeError
from neatscope.runs.planning import plan_run
from neatscope.settings import read_settings, validate_settings


def planned(task="walker", **values):
    plan = plan_run(validate_settings({"task": task, **values}))
    return SimpleNamespace(settings=validate_settings(plan.settings), neat=plan.neat)


def test_defaults_are_the_paper_s_for_its_methods():
    paper = planned(search="paper").settings
    neat = planned("lander", method="neat")
    tuned = planned().settings
    assert (paper.axes, paper.generations, paper.episodes, paper.population) == (
        ("torque", "modularity"),
        30_000,
        6,
        400,
    )
    assert (neat.settings.generations, neat.settings.stop_at, neat.settings.episodes) == (400, 280, 10)
    assert (neat.neat["DefaultStagnation"]["max_stagnation"], neat.neat["DefaultReproduction"]["elitism"]) == (
        "15",
        "2",
    )
    assert (tuned.search, tuned.axes, tuned.engine, tuned.generations) == (
        "tuned",
        ("torque", "live-modularity"),
        "compiled",
        None,
    )
    assert planned(method="neat", drift=True).settings.stop_at is None


def test_values_as_people_type_them():
    found = planned(
        method="MAP_Elites", axes="Contact, LIVE_modularity", grid="30 X 10", generations="30,000", steps="1.5G"
    ).settings
    assert (found.axes, found.grid, found.generations, found.steps) == (
        ("contact", "live-modularity"),
        (30, 10),
        30_000,
        1_500_000_000,
    )


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"generatons": 3}, "did you mean 'generations'"),
        ({"method": "net"}, "did you mean 'neat'"),
        ({"axes": "torque,torque"}, "both axes"),
        ({"axes": "Torque,torque"}, "both axes"),
        ({"axes": "throttle,modularity"}, "describes the lander"),
        ({"axes": "torque"}, "give two values"),
        ({"grid": "501x2"}, "less than or equal to 500"),
        ({"population": 1}, "greater than or equal to 2"),
        ({"population": 10**6}, "less than or equal to 20000"),
        ({"population": 20_000, "episodes": 1000}, "over the limit"),
        ({"generations": "30.000"}, "without a point"),
        ({"generations": True}, "give a number"),
        ({"q_importance": "nan"}, "finite"),
        ({"reward_bounds": "3,1"}, "low to high"),
        ({"x_range": "3,1"}, "low to high"),
        ({"options": {"emiters": 2}}, "did you mean 'emitters'"),
        ({"options": {"edits": -1}}, "greater than or equal to 0"),
        ({"method": "neat", "options": {"edits": 1}}, "NEAT has no options"),
        ({"drift": True}, "drift control needs"),
        ({"task": "CartPole-v1", "engine": "compiled"}, "cannot play CartPole-v1; use gymnasium"),
        ({"task": "CartPole-v1", "q_importance": 0.1}, "--reward-bounds"),
    ],
)
def test_mistakes_are_named(values, words):
    with pytest.raises(NeatscopeError, match=words):
        planned(**values)


def test_a_toml_file_under_flags():
    Path("run.toml").write_text(
        'task = "lander"\nQ-Importance = 0.1\ngrid = [5, 6]\nsteps = 1e6\nseed = 3\n', "utf-8-sig", newline="\r\n"
    )
    settings = read_settings(Path("run.toml"), {"seed": "4", "generations": "7"})
    assert (settings.q_importance, settings.grid, settings.seed, settings.steps, settings.generations) == (
        0.1,
        (5, 6),
        4,
        None,
        7,
    )


def old_config(task="acrobot", **changes):
    """As written for 0.92: without no_fitness_termination."""
    parser = configparser.ConfigParser()
    parser.read_dict(planned(task).neat)
    parser["NEAT"] = {
        "fitness_criterion": "max",
        "fitness_threshold": "-70",
        "pop_size": "12  # small",
        "reset_on_extinction": "False",
    }
    parser["DefaultGenome"].update(changes)
    with Path("config.txt").open("w") as file:
        parser.write(file)
    return "config.txt"


def test_a_misspelt_value_of_the_neat_section_is_not_ignored():
    path = Path(old_config())
    path.write_text(path.read_text().replace("criterion = max", "criterion = max."))
    with pytest.raises(NeatscopeError, match="did you mean 'max'"):
        planned("acrobot", neat_config=path)


def test_a_neat_python_configuration_shapes_the_run_and_is_kept_in_it():
    config = old_config(activation_default="tanh", activation_options="tanh  relu", num_hidden="2", feed_forward="True")
    assert planned("acrobot", method="neat", neat_config=config).settings.stop_at == -70
    run = neatscope.run("acrobot", method="neat", neat_config=config, generations=1)
    Path(config).unlink()
    wiring = run.best().network.wiring
    assert (set(wiring.activations), len(wiring.hidden), wiring.recurrent) == ({"tanh"}, 2, False)
    assert neatscope.resume(run, generations=3).status().evaluations == 36


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"num_inputs": "24", "num_outputs": "4"}, "24 inputs and 4 outputs, but acrobot needs 6 and 3"),
        ({"conn_add_porb": "0.1"}, "did you mean 'conn_add_prob'"),
        ({"conn_add_prob": "0,5"}, "conn_add_prob.*0,5"),
        ({"conn_add_prob": "50"}, "between 0 and 1"),
        ({"activation_options": "clamped tahn"}, "did you mean 'tanh'"),
        ({"initial_connection": "ful"}, "did you mean 'full'"),
        ({"num_hidden": "5000"}, "limit"),
    ],
)
def test_mistakes_in_a_neat_python_configuration(changes, words):
    with pytest.raises(NeatscopeError, match=rf"config\.txt: .*{words}"):
        planned("acrobot", neat_config=old_config(**changes))
