import copy
import gzip
import json
import os
import pickle
import random
from collections import OrderedDict
from pathlib import Path

import neat
import numpy as np
import pytest

from neatscope import NeatscopeError, load_controller
from neatscope.genomes.controller_file import check_runnable
from neatscope.genomes.neat_adapter import reference_network
from neatscope.importers.files import import_networks
from support import DATA, cli, refusal

IMPORTS = DATA / "imports"
CONFIG = IMPORTS / "config"
OBSERVATION = [0.3, -0.8, 0.5, 0.1]


def evolved(recurrent=False):
    classes = (neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation)
    config = neat.Config(*classes, str(CONFIG))
    config.genome_config.feed_forward = not recurrent
    population = neat.Population(config, seed=2)
    population.add_reporter(neat.StatisticsReporter())
    population.add_reporter(neat.Checkpointer(12, filename_prefix="checkpoint-"))

    def grow(genomes, config):
        for _, genome in genomes:
            genome.fitness = np.float64(genome.size()[1] + random.random())

    return population.run(grow, 12), population


def saved(value, protocol=None):
    Path("saved.pkl").write_bytes(pickle.dumps(value, protocol))
    return "saved.pkl"


def answers(net):
    return [net.activate(OBSERVATION) for _ in range(4)]


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickled_winner_is_the_whole_genome(protocol):
    winner, population = evolved()
    winner.connections = OrderedDict(winner.connections)
    for gene in winner.connections.values():
        gene.weight = np.float64(gene.weight)
    (found,) = import_networks(saved(winner, protocol), CONFIG).networks
    assert found.origin == {"genome": winner.key, "fitness": winner.fitness}
    assert found.network.wiring.links == tuple(winner.connections)
    theirs = neat.nn.FeedForwardNetwork.create(winner, population.config)
    assert answers(reference_network(found.network)) == answers(theirs)


@pytest.mark.parametrize("recurrent", [False, True])
def test_checkpoints_and_pickled_networks_need_no_configuration(recurrent):
    _, population = evolved(recurrent)
    kind = neat.nn.RecurrentNetwork if recurrent else neat.nn.FeedForwardNetwork
    networks = {found.origin["genome"]: found.network for found in import_networks("checkpoint-12").networks}
    assert networks.keys() == population.population.keys()
    for key, genome in population.population.items():
        (alone,) = import_networks(saved(kind.create(genome, population.config))).networks
        expected = answers(kind.create(genome, population.config))
        assert answers(reference_network(networks[key])) == answers(reference_network(alone.network)) == expected


def test_genomes_of_0_92_compute_what_they_did_there():
    imported = import_networks(IMPORTS / "checkpoint-0.92-19")
    ours = {
        str(one.origin["genome"]): reference_network(one.network).activate(OBSERVATION) for one in imported.networks
    }
    theirs = json.loads((IMPORTS / "outputs-0.92.json").read_text())
    assert ours.keys() == theirs.keys() and all(ours[key] == pytest.approx(theirs[key]) for key in theirs)
    assert "never evaluated" in imported.notices[0]


def test_genomes_in_containers_come_fittest_first():
    winner, population = evolved()
    weaker = copy.deepcopy(winner)
    weaker.fitness = -1
    imported = import_networks(saved({"genomes": [weaker, winner], "config": population.config}))
    assert [found.origin["fitness"] for found in imported.networks] == [winner.fitness, -1]
    assert len({found.name for found in imported.networks}) == 2


def test_a_script_s_function_under_a_built_in_name_is_custom():
    winner, population = evolved()
    population.config.genome_config.add_activation("tanh", neat.math_util.mean)  # any function that pickles
    path = saved((winner, population.config))
    with pytest.raises(NeatscopeError, match="custom"):
        check_runnable(import_networks(path).networks[0].network)


class Command:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_nothing_that_a_pickle_names_is_imported_or_run(monkeypatch):
    winner, _ = evolved()
    winner.extra = Command()
    assert import_networks(saved(winner), CONFIG).networks
    Path("planted.py").write_text("import os; os.mkdir('ran')")
    monkeypatch.syspath_prepend(Path.cwd())
    Path("other.pkl").write_bytes(b"cplanted\nanything\n(tR.")
    with pytest.raises(NeatscopeError, match="holds no neat-python genome"):
        import_networks("other.pkl")
    assert not Path("ran").exists()


def test_a_damaged_pickle_is_read_or_refused_in_one_line():
    whole, rng, refused = pickle.dumps(evolved()[0]), random.Random(0), 0
    for _ in range(300):
        place = rng.randrange(2, len(whole))
        Path("bad.pkl").write_bytes(whole[:place] + whole[place + rng.choice([1, 2, 10**6]) :])
        try:
            import_networks("bad.pkl", CONFIG)
        except NeatscopeError as error:
            refused += "\n" not in str(error)
    assert refused > 200


def test_refusals_name_the_cure():
    winner, _ = evolved()
    Path("small.cfg").write_text(CONFIG.read_text().replace("num_inputs = 4", "num_inputs = 1"))
    Path("cut").write_bytes(gzip.compress(pickle.dumps(winner))[:-30])
    Path("model.zip").write_bytes(b"PK\x03\x04")
    for arguments, words in [
        ((saved(winner),), "--neat-config"),
        ((saved(winner), "small.cfg"), "that it was evolved with"),
        (("cut",), "cut short"),
        (("model.zip",), "torch.onnx.export"),
        ((CONFIG,), "not a pickle"),
    ]:
        with pytest.raises(NeatscopeError, match=words):
            import_networks(*arguments)


def test_the_command_writes_a_folder_or_the_fittest():
    _, population = evolved()
    assert len(cli("import", "checkpoint-12", "--out", "all").stdout.split()) == len(population.population)
    assert "the fittest of 20" in cli("import", "checkpoint-12", "--out", "best.json").stderr
    best = max(population.population.values(), key=lambda genome: genome.fitness or 0)
    assert Path("best.json").read_text() == Path(f"all/genome-{best.key}.json").read_text()
    assert load_controller("best.json").wiring.links == tuple(best.connections)
    assert "--force" in refusal("import", "checkpoint-12", "--out", "best.json")
    assert "neatscope import checkpoint-12" in refusal("modularity", "checkpoint-12")
