"""neat-python's configuration: the paper's, or a user's file written for 0.92 or later."""

import configparser
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import neat

from neatscope.errors import NeatscopeError, one_line, unknown
from neatscope.genomes.neat_adapter import Genome, InnovationsByEnds
from neatscope.genomes.network import ACTIVATIONS, AGGREGATIONS

Sections = dict[str, dict[str, str]]

MAX_STARTING_CONNECTIONS = 50_000
_SECTIONS = {
    "DefaultGenome": neat.DefaultGenome,
    "DefaultSpeciesSet": neat.DefaultSpeciesSet,
    "DefaultStagnation": neat.DefaultStagnation,
    "DefaultReproduction": neat.DefaultReproduction,
}


def _float_gene(name: str, mean: float, deviation: float, rate: float) -> dict[str, float]:
    values = {
        "init_mean": mean,
        "init_stdev": deviation,
        "mutate_rate": rate,
        "mutate_power": 0.5 if rate else 0.0,
        "replace_rate": 0.1 if rate else 0.0,
        "min_value": -30.0,
        "max_value": 30.0,
    }
    return {f"{name}_{key}": value for key, value in values.items()}


_PAPER: dict[str, dict[str, Any]] = {
    "NEAT": {"pop_size": 400},
    "DefaultGenome": {
        "num_inputs": 1,
        "num_outputs": 1,
        "num_hidden": 0,
        "feed_forward": True,
        "initial_connection": "full_direct",
        "conn_add_prob": 0.5,
        "conn_delete_prob": 0.5,
        "node_add_prob": 0.2,
        "node_delete_prob": 0.2,
        "enabled_default": True,
        "enabled_mutate_rate": 0.01,
        "compatibility_disjoint_coefficient": 1.0,
        "compatibility_weight_coefficient": 0.5,
        **{"activation_default": "clamped", "activation_options": "clamped", "activation_mutate_rate": 0.0},
        **{"aggregation_default": "sum", "aggregation_options": "sum", "aggregation_mutate_rate": 0.0},
        **_float_gene("weight", 0.0, 1.0, 0.8),
        **_float_gene("bias", 0.0, 1.0, 0.7),
        **_float_gene("response", 1.0, 0.0, 0.0),
    },
    "DefaultSpeciesSet": {"compatibility_threshold": 3.0},
    "DefaultStagnation": {"species_fitness_func": "max", "max_stagnation": 20, "species_elitism": 2},
    "DefaultReproduction": {"elitism": 10, "survival_threshold": 0.2},
}
_RUN_KEYS = (
    "pop_size", "fitness_criterion", "fitness_threshold", "no_fitness_termination", "reset_on_extinction", "seed",
)  # fmt: skip
_BOOLEANS = tuple(configparser.ConfigParser.BOOLEAN_STATES)
_RUN_CHOICES = {
    "fitness_criterion": ("max", "min", "mean"),
    "no_fitness_termination": _BOOLEANS,
    "reset_on_extinction": _BOOLEANS,
}


@dataclass(frozen=True)
class NeatConfig:
    """The parts of `neat.Config` that reproduction and speciation use."""

    genome_config: Any
    species_set_config: Any
    stagnation_config: Any
    reproduction_config: Any
    genome_type: type = Genome


def paper_sections(options: Mapping[str, object]) -> Sections:
    """The paper's settings, with `options` in place of the keys they name."""
    return {
        name: {key: str(options.get(key, value)) for key, value in values.items()} for name, values in _PAPER.items()
    }


def parse_sections(text: str) -> Sections:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string(text, source="the file")
    except configparser.Error as error:
        raise NeatscopeError(" ".join(str(error).split())) from error
    sections = {name: {key: " ".join(value.split()) for key, value in parser.items(name)} for name in parser.sections()}
    for name in sections:
        if name not in _PAPER:
            raise unknown("section", name, _PAPER)
    for name, known in _known_keys().items():
        if name not in sections:
            raise NeatscopeError(f"the section [{name}] is missing")
        for key in sections[name]:
            if key not in known:
                raise unknown(f"key in [{name}]", key, known)
    for key, choices in _RUN_CHOICES.items():
        if (value := sections["NEAT"].get(key, choices[0])).lower() not in choices:
            raise unknown(key, value, choices)
    return sections


def _known_keys() -> dict[str, list[str]]:
    keys = {name: [p.name for p in _parse(name, paper_sections({}))._params] for name in _SECTIONS}
    return {"NEAT": list(_RUN_KEYS), **keys}


def _parse(name: str, sections: Sections) -> Any:
    return _SECTIONS[name].parse_config(dict(sections[name]))


def build_config(sections: Sections) -> NeatConfig:
    try:
        config = NeatConfig(*(_parse(name, sections) for name in _SECTIONS))
        neat.DefaultStagnation(config.stagnation_config, None)
    except AssertionError as error:
        connection = sections["DefaultGenome"].get("initial_connection", "")
        raise unknown("initial_connection", connection, neat.genome.DefaultGenomeConfig.allowed_connectivity) from error
    except (RuntimeError, ValueError) as error:
        raise NeatscopeError(one_line(error).partition(": ")[2]) from error
    genes = config.genome_config
    genes.innovation_tracker = InnovationsByEnds()
    genes.single_structural_mutation = genes.single_structural_mutation is True  # its default is the text "false"
    genes.time_constant_init_mean, genes.time_constant_init_stdev = (1.0, 0.0)  # only CTRNNs use it; it is not stored
    genes.time_constant_mutate_rate = genes.time_constant_replace_rate = 0.0
    _check(config)
    return config


def _check(config: NeatConfig) -> None:
    genes = config.genome_config
    for kind, names in (("activation", ACTIVATIONS), ("aggregation", AGGREGATIONS)):
        for name in getattr(genes, f"{kind}_options"):
            if name not in names:
                raise unknown(kind, name, names)
    for part in (genes, config.species_set_config, config.stagnation_config, config.reproduction_config):
        for key, value in vars(part).items():
            if isinstance(value, float) and not math.isfinite(value):
                raise NeatscopeError(f"{key} must be a finite number, not {value}")
            if key.endswith(("_prob", "_rate", "survival_threshold")) and not 0 <= value <= 1:
                raise NeatscopeError(f"{key} must be between 0 and 1, not {value}")
    if (genes.num_inputs + genes.num_hidden) * (genes.num_outputs + genes.num_hidden) > MAX_STARTING_CONNECTIONS:
        raise NeatscopeError(f"a starting network could pass the limit of {MAX_STARTING_CONNECTIONS:,} connections")
