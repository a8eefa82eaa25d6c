"""neat-python's configuration: the paper's, or a user's file written for 0.92 or later."""

import configparser
import math
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

import neat

from neatscope.errors import NeatscopeError, one_line, unknown
from neatscope.genomes.neat_adapter import Genome, InnovationsByEnds
from neatscope.genomes.network import ACTIVATIONS, AGGREGATIONS
from neatscope.genomes.saved_files import read_bytes
from neatscope.reading import blaming, printable

Sections = dict[str, dict[str, str]]

MAX_STARTING_CONNECTIONS = 50_000
# How like a known key an unknown one must be, from 0 to 1, to count as its misspelling.
LIKE_A_MISSING_KEY = 0.8
LIKE_A_STATED_KEY = 0.9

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
# Keys that neat-python 2.1 added. Some are spelt much like older ones.
_LATER_KEYS = (
    "compatibility_excess_coefficient", "compatibility_include_node_genes", "compatibility_enable_penalty",
    "fitness_sharing", "spawn_method", "interspecies_crossover_prob",
    "target_num_species", "threshold_adjust_rate", "threshold_min", "threshold_max",
)  # fmt: skip
_DEFAULTS_OF_0_92 = {"activation_options": "sigmoid", "aggregation_options": "sum"}
# Only continuous-time networks use a time constant. With these values it stays at 1, and draws no random numbers.
_FIXED_TIME_CONSTANT = {
    "time_constant_init_mean": 1.0,
    "time_constant_init_stdev": 0.0,
    "time_constant_mutate_rate": 0.0,
    "time_constant_replace_rate": 0.0,
}
# What neat-python takes these short names for. It prints a warning for each genome unless they are spelt out.
_SPELT_OUT = {"full": "full_nodirect", "partial": "partial_nodirect", "fs_neat": "fs_neat_nohidden"}
_USE_THE_REPORTER = "add neatscope.Reporter to your script to watch it"


@dataclass(frozen=True)
class ConfigFile:
    """A user's file. `sections` has [NEAT] and the four default sections, with only the keys that act."""

    sections: Sections  # num_inputs and num_outputs may be absent
    notices: list[str]  # what was ignored or assumed, in a line each


@dataclass(frozen=True)
class Shape:
    """What a genome does not say about itself."""

    inputs: int
    outputs: int
    recurrent: bool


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


def read_config(path: Path) -> ConfigFile:
    """Reads and checks a file. What belongs to the user's own script is ignored, with a notice."""
    written = _read_ini(path)
    with blaming(path):
        found = _understand(written)
    return ConfigFile(found.sections, [printable(f"{path.name}: {notice}") for notice in found.notices])


def read_shape(path: Path) -> Shape:
    """From any configuration, even one whose networks cannot be run here."""
    written = _read_ini(path)
    with blaming(path):
        genome = written[_section_for("DefaultGenome", written)]
        try:
            feed_forward = configparser.ConfigParser.BOOLEAN_STATES[genome["feed_forward"].lower()]
            return Shape(int(genome["num_inputs"]), int(genome["num_outputs"]), not feed_forward)
        except (KeyError, ValueError) as error:
            raise NeatscopeError("num_inputs and num_outputs must be counts, and feed_forward True or False") from error


def _read_ini(path: Path) -> Sections:
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_file(text.splitlines(), source="the file")
    except configparser.Error as error:
        raise NeatscopeError(f"{path}: {' '.join(str(error).split()):.200}") from error
    return {name: {key: " ".join(value.split()) for key, value in parser.items(name)} for name in parser.sections()}


def _understand(written: Sections) -> ConfigFile:
    names = {role: _section_for(role, written) for role in _known_keys()}
    _refuse_other_networks(written[names["DefaultGenome"]])
    notices = [f"[{name}] is read as [{role}]" for role, name in names.items() if name != role]
    ignored = [f"[{name}]" for name in written if name not in names.values()]
    sections: Sections = {}
    for role, name in names.items():
        stated, known = written[name], _known_keys()[role]
        extra = [key for key in stated if key not in known]
        for key in extra:
            _refuse_misspelling(key, name, known, stated)
        ignored += [f"{key} in [{name}]" for key in extra]
        sections[role] = {key: value for key, value in stated.items() if key in known and "time_constant" not in key}
    if ignored:
        notices.append(f"ignored {', '.join(ignored)}")
    notices += _keep_what_acts(sections["NEAT"])

    genes = build_config(_with_any_shape(sections)).genome_config
    start = sections["DefaultGenome"].get("initial_connection", "").partition(" ")[0]
    if genes.num_hidden and start in _SPELT_OUT:
        notices.append(f"initial_connection = {start} means {_SPELT_OUT[start]}, as in neat-python")
    return ConfigFile(sections, notices)


def _keep_what_acts(run: dict[str, str]) -> list[str]:
    """Checks the [NEAT] section, and removes the rest. Gives a notice for what its author may miss."""
    notices = []
    for key, choices in _RUN_CHOICES.items():
        if (value := run.get(key, choices[0])).lower() not in choices:
            raise unknown(key, value, choices)
    if (criterion := run.pop("fitness_criterion", "max")).lower() != "max":
        notices.append(f"ignored fitness_criterion = {criterion}: higher is better, and the best genome counts")
    run.pop("reset_on_extinction", None)  # a run always starts again after an extinction
    if run.get("seed", "").lower() in ("", "none"):
        run.pop("seed", None)
    if run.get("pop_size") == "0":  # left for a script to fill in
        notices.append(f"ignored pop_size = {run.pop('pop_size')}")
    return notices


def _section_for(role: str, written: Sections) -> str:
    """neat-python names a section after its class, so a user's subclass is known by its keys."""
    if role in written:
        return role
    known = set(_known_keys()[role])
    shared = {name: len(known & set(keys)) for name, keys in written.items() if name not in _known_keys()}
    if not any(shared.values()):
        raise NeatscopeError(f"the section [{role}] is missing")
    return max(shared, key=lambda name: shared[name])


def _refuse_other_networks(genome: Mapping[str, str]) -> None:
    if "a_init_mean" in genome:
        raise NeatscopeError(f"this is for spiking networks (IZGenome), which cannot be run; {_USE_THE_REPORTER}")
    for key, fixed in _FIXED_TIME_CONSTANT.items():
        try:
            is_fixed = float(genome.get(key, fixed)) == fixed
        except ValueError:
            is_fixed = False
        if not is_fixed:
            raise NeatscopeError(
                f"{key} is for continuous-time networks (CTRNN), which cannot be run; remove the time_constant keys "
                f"for a plain network, or {_USE_THE_REPORTER}"
            )


def _refuse_misspelling(key: str, section: str, known: list[str], stated: Mapping[str, str]) -> None:
    missing = [name for name in known if name not in stated]
    like = get_close_matches(key, known, cutoff=LIKE_A_STATED_KEY)
    like += get_close_matches(key, missing, cutoff=LIKE_A_MISSING_KEY)
    if like and key not in _LATER_KEYS:
        raise unknown(f"key in [{section}]", key, like)


@cache
def _known_keys() -> dict[str, list[str]]:
    keys = {name: [parameter.name for parameter in _parse(name, paper_sections({}))._params] for name in _SECTIONS}
    return {"NEAT": list(_RUN_KEYS), **keys}


def _with_any_shape(sections: Sections) -> Sections:
    return sections | {"DefaultGenome": {"num_inputs": "1", "num_outputs": "1"} | sections["DefaultGenome"]}


def _parse(name: str, sections: Sections) -> Any:
    if name != "DefaultGenome":
        return _SECTIONS[name].parse_config(dict(sections[name]))
    # 0.92 let nodes start with a function that mutation cannot choose. 2.0 refuses that, so it is not shown them.
    stated = _DEFAULTS_OF_0_92 | sections[name]
    defaults = {key: stated.pop(key) for key in ("activation_default", "aggregation_default") if key in stated}
    genes = neat.DefaultGenome.parse_config(stated)
    vars(genes).update({key: value for key, value in defaults.items() if value.lower() not in ("none", "random")})
    return genes


def build_config(sections: Sections) -> NeatConfig:
    start = sections["DefaultGenome"].get("initial_connection", "")
    if "partial" in start and len(start.split()) != 2:
        raise NeatscopeError(f"initial_connection = {start} needs one share of connections, as in partial_direct 0.5")
    try:
        config = NeatConfig(*(_parse(name, sections) for name in _SECTIONS))
        neat.DefaultStagnation(config.stagnation_config, None)
    except AssertionError as error:
        raise unknown("initial_connection", start, neat.genome.DefaultGenomeConfig.allowed_connectivity) from error
    except (RuntimeError, ValueError) as error:
        raise NeatscopeError(_neat_python_s_complaint(error)) from error
    genes = config.genome_config
    genes.innovation_tracker = InnovationsByEnds()
    genes.single_structural_mutation = genes.single_structural_mutation is True  # its default is the text "false"
    genes.initial_connection = _SPELT_OUT.get(genes.initial_connection, genes.initial_connection)
    vars(genes).update(_FIXED_TIME_CONSTANT)
    _check(config)
    return config


def _neat_python_s_complaint(error: Exception) -> str:
    """Two of its messages leave the name unfilled."""
    text = one_line(error).partition(": ")[2]
    if text.startswith("Invalid min/max"):
        return "a min_value is above its max_value; look at those of weight, bias and response"
    if text.startswith("Invalid default value"):
        return "enabled_default must be True, False or random"
    return text


def canonical(sections: Sections) -> dict[str, Any]:
    """Each key's value as JSON data, equal for configurations that act alike however they are spelt.

    [NEAT] is left out, since it only gives defaults for a run's settings.
    """
    config = build_config(_with_any_shape(sections))
    genes, values = config.genome_config, _values(config)
    for key in values:
        if key.endswith("_init_type"):
            values[key] = "uniform" if "uniform" in values[key].lower() else "gaussian"
    values["enabled_default"] = configparser.ConfigParser.BOOLEAN_STATES.get(genes.enabled_default.lower(), "random")
    values["structural_mutation_surer"] = genes.check_structural_mutation_surer()
    values["connection_fraction"] = genes.connection_fraction
    if not genes.num_hidden:  # full_direct and full_nodirect, for one, differ only in how they join hidden nodes
        values["initial_connection"] = genes.initial_connection.rsplit("_", 1)[0]
    return values


def _values(config: NeatConfig) -> dict[str, Any]:
    """The keys that act, with their parsed values. No two sections share a key."""
    parts = (config.genome_config, config.species_set_config, config.stagnation_config, config.reproduction_config)
    return {
        parameter.name: getattr(part, parameter.name)
        for part in parts
        for parameter in part._params
        if "time_constant" not in parameter.name
    }


def _check(config: NeatConfig) -> None:
    genes = config.genome_config
    for kind, names in (("activation", ACTIVATIONS), ("aggregation", AGGREGATIONS)):
        default = getattr(genes, f"{kind}_default")
        for name in getattr(genes, f"{kind}_options") + ([] if default == "random" else [default]):
            if name not in names:
                raise NeatscopeError(f"{unknown(kind, name, names)} (with a function of your own, {_USE_THE_REPORTER})")
    for key, value in _values(config).items():
        if isinstance(value, float) and not math.isfinite(value):
            raise NeatscopeError(f"{key} must be a finite number, not {value}")
        if key.endswith(("_prob", "_rate", "survival_threshold")) and not 0 <= value <= 1:
            raise NeatscopeError(f"{key} must be between 0 and 1, not {value}")
        if key.endswith("_init_type") and not any(word in value.lower() for word in ("gauss", "normal", "uniform")):
            raise unknown(key, value, ("gaussian", "uniform"))
    if (genes.num_inputs + genes.num_hidden) * (genes.num_outputs + genes.num_hidden) > MAX_STARTING_CONNECTIONS:
        raise NeatscopeError(f"a starting network could pass the limit of {MAX_STARTING_CONNECTIONS:,} connections")
