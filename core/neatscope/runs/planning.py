"""Turns a user's settings into a plan: checks them against the task and method, and fills in every default."""

import hashlib
import secrets
from collections.abc import Mapping, Sequence
from configparser import ConfigParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from neatscope.engines.engine import choose_engine
from neatscope.errors import NeatscopeError
from neatscope.genomes.neat_config import ConfigFile, Sections, build_config, paper_sections, read_config
from neatscope.genomes.packing import pack
from neatscope.plan import LIMITS, MethodInfo, Plan
from neatscope.reading import blaming, explain
from neatscope.runs.sources import Source, read_source
from neatscope.search.method import Method
from neatscope.search.registry import find_method, name_method, spell_method
from neatscope.search.starts import renumbered
from neatscope.settings import MAX_BATCH, Settings, validate_settings
from neatscope.tasks.actions import output_range_of
from neatscope.tasks.axis import Axis
from neatscope.tasks.code_digest import digest, home_folder
from neatscope.tasks.descriptors import find_descriptor
from neatscope.tasks.environment import EnvironmentTask
from neatscope.tasks.fitting import fit_task
from neatscope.tasks.registry import built_in, find_task
from neatscope.tasks.task import Task
from neatscope.tasks.user_code import Origin

DRAWN_SEEDS = 10**6  # short enough to type


def plan_run(settings: Settings) -> Plan:
    """This imports any code that the settings name, which are therefore this user's own, and never a file's."""
    origin = Origin(str(settings.code_folder.expanduser().absolute()) if settings.code_folder else None)
    method_name = name_method(settings.method, settings.search)
    method = find_method(method_name, origin)
    config = _read_config(settings.neat_config)
    sources = [source for name in settings.start_from for source in read_source(name)]

    task = _find_task(settings, origin)
    if config:
        with blaming(settings.neat_config if isinstance(settings.neat_config, Path) else "neat_config"):
            task, sections = _fit_to_config(task, config.sections)
        task = _fit_to_sources(task, sources, recurrent=not build_config(sections).genome_config.feed_forward)
    else:
        recurrent = sources[0].network.wiring.recurrent if sources else task.recurrent
        task = _fit_to_sources(task, sources, recurrent=recurrent)
        sections = default_sections(method, task, recurrent=recurrent)
        with blaming(task.name):
            build_config(sections)

    filled = _fill_defaults(settings, task, method, config.sections.get("NEAT", {}) if config else {})
    axes = _find_axes(filled, task, origin)
    hidden_ids: dict[int, int] = {}
    starts = tuple(pack(renumbered(source.network, hidden_ids)) for source in sources[: filled.population])
    resolved = {
        "task": task.name if built_in(settings.task) == task else settings.task,
        "options": _validate_options(method, settings.options),
        "axes": [axis.name for axis in axes],
        "engine": choose_engine(task, settings.engine),
        "neat_config": None,
        "code_folder": origin.folder,
    }
    plan = Plan(
        settings=validate_settings(filled.model_dump() | spell_method(method_name) | resolved).model_dump(mode="json"),
        task=task,
        method=MethodInfo(method_name, method.label, method.first_generation, method.measures, method.keeps_map),
        axes=axes,
        neat=sections,
        starts_digest=hashlib.sha256(b"".join(starts)).hexdigest()[:16] if starts else "",
        notices=(*(config.notices if config else ()), *([] if settings.engine else task.notices)),
        starts=starts,
    )
    method(plan)  # so that it can refuse its settings before any run is made
    return _with_code_pinned(plan)


def default_sections(method: type[Method], task: Task, *, recurrent: bool) -> Sections:
    """The neat-python configuration of a run that is given none."""
    shape = {"num_inputs": len(task.inputs), "num_outputs": len(task.outputs), "feed_forward": not recurrent}
    return paper_sections({**method.genome_defaults(task), **shape})


def _read_config(given: Path | Sections | None) -> ConfigFile | None:
    if isinstance(given, Path):
        return read_config(given.expanduser())
    if given is None:
        return None
    if missing := [name for name in paper_sections({}) if name != "NEAT" and name not in given]:
        raise NeatscopeError(f"neat_config lacks the table [neat_config.{missing[0]}]")
    return ConfigFile({"NEAT": {}} | given, notices=[])


def _find_task(settings: Settings, origin: Origin) -> Task:
    task = find_task(settings.task, settings.env_args, inputs=settings.inputs, outputs=settings.outputs, origin=origin)
    task = replace(task, reward_bounds=settings.reward_bounds or task.reward_bounds)
    if settings.q_importance and not task.reward_bounds:
        raise NeatscopeError(
            f"the modularity reward needs the range of {task.name}'s rewards; give --reward-bounds A,B"
        )
    if settings.reuse_env and not isinstance(task, EnvironmentTask):
        raise NeatscopeError(f"{task.name} is not a Gymnasium environment, so it takes no --reuse-env")
    return replace(task, reuse_env=settings.reuse_env) if isinstance(task, EnvironmentTask) else task


def _fit_to_config(task: Task, stated: Sections) -> tuple[Task, Sections]:
    """The range of the outputs' activation is to cover that of the actions."""
    shape = {"num_inputs": str(len(task.inputs)), "num_outputs": str(len(task.outputs))}
    sections = stated | {"DefaultGenome": shape | stated["DefaultGenome"]}
    genes = build_config(sections).genome_config
    can_vary = genes.activation_default == "random" or genes.activation_mutate_rate > 0
    activations = {genes.activation_default, *(genes.activation_options if can_vary else ())} - {"random"}
    task = task.fitted(genes.num_outputs, output_range_of(activations))
    task.check_fit(genes.num_inputs, genes.num_outputs, "the configuration")
    return task, sections


def _fit_to_sources(task: Task, sources: Sequence[Source], *, recurrent: bool) -> Task:
    """Their outputs keep the meaning that they had."""
    fitted = []
    for source in sources:
        with blaming(source.name):
            fitted.append(fit_task(task, source.network, source.metadata))
            if source.network.wiring.recurrent != recurrent:
                kinds = ("feed-forward", "recurrent")
                raise NeatscopeError(
                    f"it is {kinds[not recurrent]}, and the run's other networks are {kinds[recurrent]}"
                )
            if fitted[-1].actions != fitted[0].actions:
                raise NeatscopeError(f"its outputs have another range than those of {sources[0].name}; start from one")
    return fitted[0] if fitted else task


def _fill_defaults(settings: Settings, task: Task, method: type[Method], from_file: Mapping[str, str]) -> Settings:
    """`from_file` is the [NEAT] section of the user's neat-python configuration."""
    defaults = method.defaults(task, settings) | {"seed": from_file.get("seed", secrets.randbelow(DRAWN_SEEDS))}
    if any(getattr(settings, limit) for limit in LIMITS):
        defaults = {key: value for key, value in defaults.items() if key not in LIMITS}
    if "pop_size" in from_file:
        defaults["population"] = from_file["pop_size"]
    if "fitness_threshold" in from_file:
        threshold = from_file["fitness_threshold"]
        defaults["stop_at"] = None if threshold.lower() in ("inf", "+inf", "infinity") else threshold
    if settings.drift or ConfigParser.BOOLEAN_STATES.get(from_file.get("no_fitness_termination", "").lower()):
        defaults["stop_at"] = None
    if not task.noisy:
        if (settings.episodes or 1) > 1:
            raise NeatscopeError(f"{task.name} takes no seed, so it is scored once; leave --episodes out")
        defaults["episodes"] = 1
    filled = validate_settings(defaults | settings.model_dump(exclude_none=True))
    if (filled.population or 0) * (filled.episodes or 0) > MAX_BATCH:
        raise NeatscopeError(f"population × episodes is over the limit of {MAX_BATCH:,}; lower one of them")
    return filled


def _find_axes(settings: Settings, task: Task, origin: Origin) -> tuple[Axis, Axis]:
    axes = []
    for name, ends in zip(settings.axes or (), (settings.x_range, settings.y_range), strict=True):
        axis = find_descriptor(name, task, origin).axis
        if ends and axis.log and ends[0] <= 0:  # A logarithmic axis cannot reach 0.
            axis = replace(axis, log=False)
        axes.append(replace(axis, low=ends[0], high=ends[1]) if ends else axis)
    return axes[0], axes[1]


def _validate_options(method: type[Method], given: Mapping[str, Any]) -> dict[str, Any]:
    spelt = {key.strip().lower().replace("-", "_"): value for key, value in given.items()}
    if spelt and not method.Options.model_fields:
        raise NeatscopeError(f"{method.label} has no options; a neat-python configuration sets it, with --neat-config")
    try:
        return method.Options.model_validate(spelt).model_dump(mode="json")
    except ValidationError as error:
        raise NeatscopeError(f"options: {explain(error, method.Options.model_fields)}") from error


def _with_code_pinned(plan: Plan) -> Plan:
    """Records where the plan's code is, so that it can be resumed from anywhere, and what that code is now."""
    if not plan.code:
        return plan.with_settings(code_folder=None)
    by_path = any(code.place.endswith(".py") for code in plan.code)
    homes = [] if by_path else [home for code in plan.code if (home := home_folder(code))]
    pinned = plan.with_settings(code_folder=plan.origin.folder or str(homes[0] if homes else Path.cwd()))
    digests = {code.name: digest(code) for code in plan.code}
    return replace(Plan.from_data(pinned.data(), file_id=None), code_digests=digests, starts=plan.starts)
