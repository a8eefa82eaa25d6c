import configparser
import json
from pathlib import Path

import neat
import pytest

from neatscope import NeatscopeError
from neatscope.genomes.neat_adapter import Genome
from neatscope.genomes.neat_config import build_config, canonical, paper_sections, read_config

RUN = {
    "fitness_criterion": "max",
    "fitness_threshold": "400",
    "pop_size": "10",
    "reset_on_extinction": "False",
    "no_fitness_termination": "False",
}


def written(genome=None, rename=None, without=(), **more):
    """A configuration file, with keys added to its sections, a section renamed, or keys of the genome left out."""
    sections = paper_sections({"num_inputs": 4, "num_outputs": 2}) | {"NEAT": dict(RUN)}
    for name, keys in {"DefaultGenome": genome or {}, **more}.items():
        sections.setdefault(name, {}).update(keys)
    for key in without:
        del sections["DefaultGenome"][key]
    parser = configparser.ConfigParser()
    parser.read_dict({(rename or {}).get(name, name): keys for name, keys in sections.items()})
    with Path("my.cfg").open("w") as file:
        parser.write(file)
    return Path("my.cfg")


def meaning(path):
    return canonical(read_config(path).sections)


def test_what_neat_python_saves_means_what_it_read():
    original = written()
    classes = (neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation)
    neat.Config(*classes, str(original)).save("saved.cfg")
    saved = read_config(Path("saved.cfg"))
    assert "None" in Path("saved.cfg").read_text()
    assert (saved.notices, set(saved.sections["NEAT"])) == (
        [],
        {"pop_size", "fitness_threshold", "no_fitness_termination"},
    )
    assert json.loads(json.dumps(canonical(saved.sections))) == meaning(original)


@pytest.mark.parametrize(
    ("changes", "notice"),
    [
        ({"Experiment": {"episodes": "3"}}, "ignored [Experiment]"),
        ({"genome": {"my_note": "1", "gain_init_mean": "1"}}, "my_note in [DefaultGenome], gain_init_mean in"),
        ({"DefaultSpeciesSet": {"target_num_species": "5"}}, "ignored target_num_species"),
        ({"genome": {"compatibility_excess_coefficient": "auto"}}, "ignored compatibility_excess_coefficient"),
        ({"rename": {"DefaultGenome": "Lander"}}, "[Lander] is read as [DefaultGenome]"),
        ({"rename": {"DefaultStagnation": "Patient"}}, "[Patient] is read as [DefaultStagnation]"),
        ({"NEAT": {"fitness_criterion": "mean"}}, "ignored fitness_criterion = mean"),
    ],
)
def test_what_belongs_to_a_script_is_ignored_with_one_notice(changes, notice):
    plain = read_config(written()).sections
    found = read_config(written(**changes))
    assert found.sections == plain
    assert len(found.notices) == 1 and notice in found.notices[0]


def test_the_population_and_the_shape_may_be_left_open():
    assert "pop_size" not in read_config(written(NEAT={"pop_size": "0"})).sections["NEAT"]
    found = read_config(written(without=("num_inputs", "num_outputs")))
    assert "num_inputs" not in found.sections["DefaultGenome"] and not found.notices


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig"])
def test_a_file_from_windows(encoding):
    plain = meaning(path := written())
    path.write_text("# réglages\n" + path.read_text(), encoding, newline="\r\n")
    assert meaning(path) == plain


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"genome": {"conn_add_porb": "0.1"}}, "did you mean 'conn_add_prob'"),
        ({"genome": {"intial_conection": "full"}, "without": ["initial_connection"]}, "mean 'initial_connection'"),
        ({"DefaultReproduction": {"min_specie_size": "2"}}, "did you mean 'min_species_size'"),
        ({"genome": {"time_constant_init_stdev": "0.02"}}, "continuous-time"),
        ({"genome": {"a_init_mean": "0.02"}, "rename": {"DefaultGenome": "IZGenome"}}, "spiking"),
        ({"genome": {"activation_default": "my_sinc"}}, "'my_sinc'.*Reporter"),
        ({"genome": {"initial_connection": "partial_direct"}}, "as in partial_direct 0.5"),
        ({"genome": {"bias_init_type": "unifrom"}}, "did you mean 'uniform'"),
        ({"genome": {"bias_min_value": "40"}}, "min_value is above"),
        ({"without": ["num_hidden"]}, "Missing.*num_hidden"),
    ],
)
def test_mistakes_and_other_kinds_of_network_are_refused(changes, words):
    with pytest.raises(NeatscopeError, match=rf"my\.cfg: .*{words}"):
        read_config(written(**changes))


def newborn(path):
    genome = Genome(0)
    genome.configure_new(build_config(read_config(path).sections).genome_config)
    return genome


def test_a_short_name_for_the_first_connections_is_explained_once(capsys):
    path = written({"initial_connection": "full", "num_hidden": "1"})
    assert len(newborn(path).connections) == 4 + 2
    assert capsys.readouterr().err == ""
    assert read_config(path).notices == ["my.cfg: initial_connection = full means full_nodirect, as in neat-python"]


def test_functions_as_0_92_chose_them():
    node = newborn(written({"activation_default": "relu"}, without=["aggregation_options"])).nodes[0]
    assert (node.activation, node.aggregation) == ("relu", "sum")


@pytest.mark.parametrize(
    ("genome", "alike"),
    [
        ({"conn_add_prob": ".50", "enabled_default": "on", "feed_forward": "TRUE"}, True),
        ({"weight_init_type": "normal", "structural_mutation_surer": "no", "initial_connection": "full"}, True),
        ({"conn_add_prob": "0.51"}, False),
        ({"weight_init_type": "uniform"}, False),
        ({"initial_connection": "partial_direct 0.5"}, False),
    ],
)
def test_configurations_are_equal_when_they_act_alike(genome, alike):
    assert (meaning(written()) == meaning(written(genome))) == alike
