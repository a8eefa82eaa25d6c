"""The calls that the explorer hands to an assistant."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neatscope.runs import launch
from neatscope.runs.reader import Run
from neatscope.tasks.score import Score
from neatscope_tui.assistant import report_progress

if TYPE_CHECKING:
    from neatscope.analysis.replay import Replay
    from neatscope.exports.controller import Controller
    from neatscope.exports.formats import Files
    from neatscope.studies.summary import Groups

PICTURE_WIDTH = 240


def start_run(values: dict[str, Any], name: str | None) -> Path:
    from neatscope.settings import plan_run, validate_settings

    lease = launch.begin(plan_run(validate_settings(values)), name)
    launch.detach(lease)
    return lease.path


def verify_run(run: Run) -> str:
    from neatscope.analysis.verify import verify

    found = verify(run, progress=lambda stage, done, total: report_progress(f"{stage} {done / total:.0%}"))
    return (
        f"Best in Gymnasium: {Score.from_data(found.champion)}. Corrected coverage {found.coverage:.0%}; "
        f"optimism {found.optimism:.1f}." + ("" if found.stored else " The run is read-only, so this was not stored.")
    )


def export(plan: Callable[[], "Files"], overwrite: bool) -> list[Path]:
    from neatscope.exports.formats import write_files

    return write_files(
        plan(), overwrite=overwrite, progress=lambda done, total: report_progress(f"exporting {done}/{total}")
    )


def write_report(title: str, groups: "Groups", folder: Path) -> Path:
    from neatscope.exports.report import page

    return page.write_report(title, groups, folder)


def replay(controller: "Controller", seed: int, silenced: Collection[int]) -> "Replay":
    from neatscope.analysis.lesions import mean_activations, silence
    from neatscope.analysis.replay import record

    network, task = controller.network, controller.task
    if silenced:
        network = silence(network, silenced, mean_activations(network, task))
    return record(network, task, seed, picture_width=0 if task.family else PICTURE_WIDTH)
