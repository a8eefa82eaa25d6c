import pickle
import random
import subprocess
import sys
from pathlib import Path

import neat
import numpy as np
import pytest

import neatscope
from neatscope import NeatscopeError, Reporter
from neatscope.genomes.controller_file import check_runnable
from neatscope.genomes.neat_adapter import reference_network
from support import DATA, PATIENCE, cli, refusal, wait_for

CONFIG = DATA / "imports" / "config"
CLASSES = (neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation)
OBSERVATION = [0.3, -0.8, 0.5, 0.1]


def noisy(genomes, config):
    for _, genome in genomes:
        output = neat.nn.FeedForwardNetwork.create(genome, config).activate(OBSERVATION)[0]
        genome.fitness = output + random.random() + np.random.random()
        genome.height = 10 * output


def population_with(*reporters, config=None):
    np.random.seed(1)
    population = neat.Population(config or neat.Config(*CLASSES, str(CONFIG)), seed=1)
    for reporter in reporters:
        population.add_reporter(reporter)
    return population


def recorded(generations=6, fitness=noisy, config=None, **arguments):
    population_with(reporter := Reporter("mine", **arguments), config=config).run(fitness, generations)
    return neatscope.open_run(reporter.path)


def test_it_records_what_neat_python_saw_and_changes_nothing():
    def outcome(*reporters):
        winner = population_with(*reporters).run(noisy, 8)
        return str(winner), random.getstate(), np.random.get_state()[1].tolist()

    statistics = neat.StatisticsReporter()
    reporter = Reporter(
        "mine", inputs=list("abcd"), outputs=["left", "right"], axes=("neurons", "optimised-modularity")
    )
    assert outcome(statistics, reporter) == outcome()
    run = neatscope.open_run("mine")
    rows = run.all_rows()
    assert [row.generation for row in rows] == list(range(8))
    assert [(row.genome, row.reward) for row in rows] == [(one.key, one.fitness) for one in statistics.most_fit_genomes]
    assert [row.mean_reward for row in rows] == pytest.approx(statistics.get_fitness_mean())
    assert [row.species for row in rows] == [len(species) for species in statistics.generation_statistics]
    best, winner = run.best(), statistics.best_genome()
    assert (best.id, best.reward, best.held_out) == (winner.key, winner.fitness, None)
    theirs = neat.nn.FeedForwardNetwork.create(winner, neat.Config(*CLASSES, str(CONFIG)))
    assert reference_network(best.network).activate(OBSERVATION) == theirs.activate(OBSERVATION)
    assert (run.task.outputs, run.task.reward_name) == (("left", "right"), "script's fitness")
    assert run.status().state == "finished"


def test_a_script_may_run_one_generation_at_a_time():
    population = population_with(reporter := Reporter("mine"))
    for generation in range(3):
        population.run(noisy, 1)
        run = neatscope.open_run("mine")
        assert run.status().generation == generation
    wait_for(lambda: run.status().state == "finished")  # with the script still alive
    population.run(noisy, 1)
    reporter.close()
    assert (run.status().state, run.status().generation) == ("finished", 3)


def test_the_map_holds_the_best_of_all_that_was_tried_on_the_script_s_own_axis():
    tried = {}

    def watched(genomes, config):
        noisy(genomes, config)
        for _, genome in genomes:
            column = min(int((genome.height + 10) / 5), 3)
            tried[column, 0] = max(tried.get((column, 0), -9), genome.fitness)

    run = recorded(fitness=watched, axes=("height", "modularity"), x_range=(-10, 10), grid=(4, 1))
    assert {cell: elite.reward for cell, elite in run.elites().items()} == tried and len(tried) > 1
    assert not run.status().notices


def test_doubtful_input_is_recorded_with_a_notice(capsys):
    def careless(genomes, config):
        noisy(genomes, config)
        genomes[-1][1].fitness = -np.inf

    status = recorded(fitness=careless, axes=("height", "hieght"), inputs=["a"]).status()
    for words in ("names are ignored", "give x_range", "genome.hieght", "infinite"):
        assert words in " ".join(status.notices)
    assert (status.generation, capsys.readouterr().err.count("give x_range")) == (5, 1)


def test_a_script_s_own_function_is_measured_but_never_evaluated():
    config = neat.Config(*CLASSES, str(CONFIG))
    config.genome_config.add_activation("tanh", lambda z: z / 2)
    with pytest.raises(NeatscopeError, match="custom"):
        check_runnable(recorded(config=config).best().network)
    cli("export", "mine", "--best", "--out", "best.svg")
    assert "custom" in refusal("export", "mine", "--best", "--out", "best.py")
    assert "cannot be played" in refusal("verify", "mine")
    assert "script" in refusal("resume", "mine")


@pytest.mark.parametrize("checkpoint", [4, 8])
def test_a_restored_checkpoint_goes_on_in_the_same_run(checkpoint, sessions):
    earlier = recorded()
    population_with(Reporter("mine"), neat.Checkpointer(4)).run(noisy, 8)
    run = neatscope.open_run("mine-2")
    rows, elites = run.all_rows(), run.elites()

    population = neat.Checkpointer.restore_checkpoint(f"neat-checkpoint-{checkpoint}")
    population.add_reporter(Reporter("mine"))
    winner = population.run(noisy, 3)
    assert sorted(path.name for path in sessions.iterdir()) == ["mine-2.db", "mine.db"]
    assert earlier.status().generation == 5
    assert [row.generation for row in run.all_rows()] == list(range(checkpoint + 3))
    assert run.all_rows()[:checkpoint] == rows[:checkpoint]
    assert run.status().evaluations == 20 * (checkpoint + 3)
    assert all(run.elite(*cell).reward >= elite.reward for cell, elite in elites.items())
    assert run.best().reward >= max(winner.fitness, *(row.reward for row in rows))


def test_a_pickled_population_keeps_its_reporter():
    (population := population_with(Reporter("mine"))).run(noisy, 2)
    pickle.loads(pickle.dumps(population)).run(noisy, 2)
    assert neatscope.open_run("mine").status().generation == 3


@pytest.mark.parametrize("arguments", [{"name": "file/run.db"}, {"name": "mine", "grid": "large"}])
def test_a_bad_folder_or_argument_is_one_line(arguments, capsys):
    Path("file").touch()
    assert population_with(Reporter(**arguments)).run(noisy, 3).fitness
    (line,) = capsys.readouterr().err.splitlines()
    assert "is not being recorded" in line


def test_a_run_that_is_deleted_does_not_stop_the_script(sessions, capsys):
    def deleting(genomes, config):
        noisy(genomes, config)
        (sessions / "mine.db").unlink(missing_ok=True)

    assert population_with(Reporter("mine")).run(deleting, 3).fitness
    assert "deleted" in capsys.readouterr().err and not list(sessions.iterdir())


SCRIPT = f"""
import multiprocessing, os, resource, sys, time
import neat, neatscope

def evaluate(genomes, config):
    for key, genome in genomes:
        genome.fitness = key / 1000
    if population.generation == 3:
        exec(sys.argv[1])

classes = (neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation)
population = neat.Population(neat.Config(*classes, {str(CONFIG)!r}))
population.add_reporter(neatscope.Reporter("mine"))
population.run(evaluate, 5)
"""
FULL_DISK = "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, -1))"
KILLED = "os.fork() or (os.close(2), sys.stdin.read(), os._exit(0)); os.kill(os.getpid(), 9)"  # leaving a worker


@pytest.mark.parametrize(
    ("deed", "exit_status", "state", "generation", "cause"),
    [
        ("pass", 0, "finished", 4, ""),
        ("1 / 0", 1, "crashed", 2, "ZeroDivisionError"),
        ("sys.exit(3)", 3, "stopped", 2, ""),
        ("raise KeyboardInterrupt", -2, "stopped", 2, ""),
        (KILLED, -9, "crashed", 2, "killed"),
        (FULL_DISK, 0, "crashed", 2, "disk"),
    ],
    ids=["ends", "raises", "exits", "interrupted", "killed", "full disk"],
)
def test_the_run_says_how_its_script_ended(deed, exit_status, state, generation, cause):
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT, deed], stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as script:
        assert script.wait(PATIENCE) == exit_status
        errors = script.stderr.read().decode()
        status = neatscope.open_run("mine").status()
    assert (status.state, status.generation) == (state, generation) and cause in status.error
    assert "reporter.py" not in errors


def test_it_is_watched_while_the_script_runs(sessions):
    with subprocess.Popen([sys.executable, "-c", SCRIPT, "sys.stdin.read()"], stdin=subprocess.PIPE):
        wait_for(lambda: (sessions / "mine.db").exists() and neatscope.open_run("mine").status().generation == 2)
        assert "running" in cli("status", "mine").stdout
        assert "script" in refusal("stop", "mine")
    assert neatscope.open_run("mine").status().state == "finished"
