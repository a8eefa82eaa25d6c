"""What a report says of how its runs were made, so that a reader can make them again."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import tomli_w

from neatscope.exports.report.document import Document, escaped
from neatscope.runs.reader import Run
from neatscope.runs.repeat import stated_settings
from neatscope.studies.evidence import Evidence
from neatscope.studies.grouping import differences, map_episodes, settings_of
from neatscope.studies.measures import held_out_score

LISTED_DIFFERENCES = 20  # the most settings in the table near the top
LISTED_SEEDS = 12
RECIPE = "repeat"  # the name of the study file that repeats the runs

_LIST_OF_VALUES = re.compile(r"\[((?:\n    [^ {\[].*,)+)\n\]")  # which tomli_w puts one on a line


def add_conditions(page: Document, evidence: Evidence) -> None:
    page.section(
        "Conditions",
        "A condition's runs differ only in their seed. *Test episodes* are the unseen ones on which each champion was "
        "scored, with the simulator that played them, and each elite of its map.",
    )
    rows = []
    for name, runs in evidence.groups.items():
        statuses = [evidence.statuses[run] for run in runs]
        champions = [status.best for status in statuses if status.best]
        episodes = _span(score.episodes for one in champions if (score := held_out_score(one)) and not score.exact)
        engines = " or ".join(sorted({one.held_out_engine for one in champions if one.held_out_engine}))
        rows.append(
            [
                name,
                runs[0].task.name,
                runs[0].method.label,
                _seeds(runs),
                f"{sum(status.state == 'finished' for status in statuses)} of {len(runs)}",
                _span(status.generation for status in statuses),
                _span(status.steps for status in statuses),
                episodes and f"{episodes} ({engines})",
                _span(filter(None, map(map_episodes, runs))),
            ]
        )
    header = ("condition", "task", "method", "seeds", "finished", "generations", "steps")
    page.table((*header, "test episodes: champion", "test episodes: elites"), rows)
    if len(evidence.groups) > 1:
        _add_differences(page, evidence)


def _add_differences(page: Document, evidence: Evidence) -> None:
    differing = differences(evidence.groups)
    if not differing:
        page.paragraph("No setting differs between the conditions.")
        return
    settings = [settings_of(runs[0]) for runs in evidence.groups.values()]
    # Two methods differ in dozens of options that only one of them has.
    shown = [key for key in differing if not key.startswith("options.") or all(key in own for own in settings)]
    shown = sorted(shown, key=lambda key: key.startswith("neat_config."))[:LISTED_DIFFERENCES]
    more = len(differing) - len(shown)
    page.paragraph(
        f"They differ in these settings, and in {more} more of their methods or genomes, which `settings.csv` lists:"
        if more
        else "They differ in these settings, and in no others:"
    )
    rows = [[key, *map(_spelt, differing[key].values())] for key in shown]
    page.table(("setting", *evidence.groups), rows)


def _spelt(value: Any) -> str:
    return value if isinstance(value, str) and value else "none" if value in (None, "") else json.dumps(value)


def _span(counts: Iterable[int]) -> str | None:
    ordered = sorted(set(counts))
    if not ordered:
        return None
    return f"{ordered[0]:,}" if len(ordered) == 1 else f"{ordered[0]:,} to {ordered[-1]:,}"


def _seeds(runs: Sequence[Run]) -> str | None:
    seeds = sorted(run.settings["seed"] for run in runs if run.settings["seed"] is not None)
    if len(seeds) > 2 and seeds[-1] - seeds[0] == len(seeds) - 1:
        return f"{seeds[0]} to {seeds[-1]}"
    listed = ", ".join(map(str, seeds[:LISTED_SEEDS]))
    return f"{listed}, and more in runs.csv" if len(seeds) > LISTED_SEEDS else listed or None


def add_recipe(page: Document, evidence: Evidence) -> None:
    page.section("To repeat it")
    for study in evidence.studies:
        if study.command:
            page.paragraph(f"The study {escaped(study.name)} was last started with:")
            page.code("sh", study.command)
    if text := _study_file(evidence):
        page.paragraph(
            f"This file, `{RECIPE}.toml`, states the conditions in full. On the same kind of processor, and with the "
            "same versions, it gives the same runs; elsewhere, it gives others from the same distribution. Any code or "
            "starting networks that it names must be at hand."
        )
        page.code("toml", text)
        page.code("sh", f"neatscope study {RECIPE}.toml\nneatscope report {RECIPE}")
        page.attach(f"{RECIPE}.toml", text)

    versions: dict[str, set[str]] = {}
    for run in evidence.statuses:
        for package, number in run.versions.items():
            versions.setdefault(package, set()).add(number)
    listed = ", ".join(f"{package} {' or '.join(sorted(numbers))}" for package, numbers in versions.items())
    page.paragraph(f"The runs used {escaped(listed)}. This report is by neatscope {version('neatscope')}.")

    settings = {name: settings_of(runs[0]) for name, runs in evidence.groups.items()}
    rows = [(name, key, _spelt(value)) for name, own in settings.items() for key, value in own.items()]
    page.csv("settings", ("condition", "setting", "value"), rows)
    page.paragraph("Every setting that the conditions share, defaults included:")
    page.code("text", "\n".join(f"{key} = {_spelt(value)}" for key, value in _shared(settings.values()).items()))


def _shared(tables: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    first, *others = tables
    return {key: value for key, value in first.items() if all(key in other and other[key] == value for other in others)}


def _study_file(evidence: Evidence) -> str:
    """Empty if only someone's own script can make the runs, or TOML cannot hold their settings."""
    groups = evidence.groups
    if not all(runs[0].task.can_play for runs in groups.values()):
        return ""
    settings = {name: stated_settings(runs[0]) for name, runs in groups.items()}
    for own in settings.values():
        del own["seed"]
    shared = _shared(settings.values())
    study: dict[str, Any] = {"seeds": sorted({run.settings["seed"] for run in evidence.statuses})}
    if asked := [count for run in evidence.statuses if (count := (run.verification() or {}).get("asked_episodes"))]:
        study["test_episodes"] = max(asked)
    study["settings"] = shared
    study["conditions"] = [
        {"name": name, **{key: value for key, value in own.items() if key not in shared}}
        for name, own in settings.items()
    ]
    if evidence.planned:
        study["comparisons"] = [question._asdict() for question in evidence.questions]
    try:
        text = tomli_w.dumps(study)
    except TypeError:  # an argument that is `none`
        return ""
    return _LIST_OF_VALUES.sub(lambda found: "[" + found[1].replace("\n    ", " ").strip(" ,") + "]", text)
