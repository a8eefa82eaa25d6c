"""Puts a report together. Its tables hold no times, so the same study gives the same tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from neatscope.errors import NeatscopeError
from neatscope.exports.formats import write_files
from neatscope.exports.report import design, maps, outcomes, verdicts
from neatscope.exports.report.document import MARK, PAGE, Document
from neatscope.runs.folder import find_session, is_study
from neatscope.runs.reader import Run
from neatscope.studies.evidence import Evidence
from neatscope.studies.study import Study
from neatscope.writing import refuse_link

SECTIONS = (
    verdicts.add_conclusions,
    design.add_conditions,
    outcomes.add_champions,
    verdicts.add_tests,
    verdicts.add_importances,
    outcomes.add_scatter,
    outcomes.add_curves,
    maps.add_maps,
    maps.add_equal_wiring,
    maps.add_elites,
    outcomes.add_runs,
    design.add_recipe,
)


Source: TypeAlias = Study | Run | str | Path  # or the name or path of one


def write_report(
    sources: Source | Sequence[Source], folder: str | Path | None = None, *, overwrite: bool = False
) -> Path:
    """Returns the Markdown page's path. An earlier report in `folder` is replaced, but nothing else is."""
    opened = [_open(source) for source in ([sources] if isinstance(sources, Source) else sources)]
    if not opened:
        raise NeatscopeError("a report needs a study, or at least one run")
    folder = _usual_folder(opened) if folder is None else Path(folder).expanduser()
    evidence = Evidence(opened)
    if not any(status.best for status in evidence.statuses.values()):
        raise NeatscopeError(f"{evidence.title} has no generations yet; there is nothing to report")
    document = Document(evidence.title)
    for add_section in SECTIONS:
        add_section(document, evidence)
    page = folder / PAGE
    ours = page.is_file() and page.read_bytes().startswith(MARK.encode())
    write_files({folder / name: make for name, make in document.files().items()}, overwrite=overwrite or ours)
    return page


def _open(source: Source) -> Study | Run:
    if isinstance(source, Study | Run):
        return source
    path = find_session(source, studies=None)
    return Study(path) if is_study(path) else Run(path)


def _usual_folder(sources: Sequence[Study | Run]) -> Path:
    first = sources[0]
    folder = first.path / "report" if isinstance(first, Study) and len(sources) == 1 else Path(f"{first.name}-report")
    refuse_link(folder)
    return folder
